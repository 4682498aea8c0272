"""The second paper's claims, checked on full-length runs of every built-in condition.

A claim holds only if it holds for every seed.
"""

import math
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gp_modulation.api.kinds import load_settings
from gp_modulation.backprop.experiment import Backprop
from gp_modulation.backprop.export import STEEPEST
from gp_modulation.runs.configuration import built_in_names
from gp_modulation.runs.study import Study
from validation import Claim
from validation._studies import conducted

SEEDS = [1, 2, 3]
AS_FAST = 2
"""Solving ages within this many years count as equal."""
VANISHED = 0.01
"""A tenth of the traditional offset."""
KNOWN_MISSES = {
    # One run of CE with offsets never learns.
    "What: CE with offsets solves it",
    "What: CE's offsets are unused",
    "What: CE's spo1 vanishes",
    "What: CE's toff vanishes",
    # The size of spo2 drifts with the mutation operator and the seed.
    "What: spo2 ends near 50, with no bias",
    "What: spo2 ends near 50, with bias −0.005",
    # toff alone ends at 0.03 to 0.07 on both mappings.
    "What: SSE with toff alone solves it at about 15",
    "What: SSE's toff alone ends near 0.1",
    "QuasiReg: SSE's toff alone vanishes",
    # spo1 stays at 0.01 to 0.02, and in one run it saves two years.
    "QuasiReg: CE's offsets are unused",
    "QuasiReg: CE's spo1 vanishes",
}

Record = dict[str, Any]
Measure = Callable[[Record], Any]
Results = dict[str, list[Record]]


def _age(result: Record) -> float:
    return result["solving_age"] or math.inf


def _gene(name: str) -> Measure:
    return lambda result: result["genes"][name]


def _product(result: Record) -> float:
    return result["genes"]["eta_ho"] * result["genes"]["spo2"]


def _unused(*names: str) -> Measure:
    return lambda result: all(result["unused"][name] for name in names)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "never" if value == math.inf else f"{float(f'{value:.3g}'):g}"


def _claim(
    text: str,
    expected: str,
    runs: list[Record],
    measure: Measure,
    holds: Callable[..., bool] = bool,
) -> Claim:
    values = list(map(measure, runs))
    return text, expected, ", ".join(map(_text, values)), all(map(holds, values))


def _vanished(offset: float) -> bool:
    return offset < VANISHED


def _within(factor: float, centre: float) -> Callable[[float], bool]:
    return lambda value: centre / factor <= value <= centre * factor


def _without_spo2(results: Results, stem: str, paper_share: float) -> Iterator[Claim]:
    sse, free, toff = (results[f"{stem}-{name}"] for name in ("sse", "ce-offsets", "ce-toff"))
    yield _claim("plain SSE fails", "solving age never", sse, _age, math.isinf)
    yield _claim(
        "plain SSE's errors are stuck",
        f"stuck share ≥ 0.8 (paper: {paper_share})",
        sse,
        lambda result: result["stuck_share"] or 0,
        lambda share: share >= 0.8,
    )
    yield _claim("CE's offsets are unused", "yes", free, _unused("spo1", "toff"))
    for name in ("spo1", "toff"):
        yield _claim(f"CE's {name} vanishes", f"< {VANISHED}", free, _gene(name), _vanished)
    yield _claim("CE's toff alone is unused", "yes", toff, _unused("toff"))
    yield _claim("CE's toff alone vanishes", f"< {VANISHED}", toff, _gene("toff"), _vanished)


def _with_spo2(runs: list[Record], crossed: list[Record], who: str) -> Iterator[Claim]:
    age, rate = (statistics.median(map(of, crossed)) for of in (_age, _gene("eta_ho")))
    yield _claim(
        f"{who} learns as fast as CE",
        f"solving age {_text(age)} ± {AS_FAST}",
        runs,
        _age,
        lambda ours: abs(ours - age) <= AS_FAST,
    )
    yield _claim(f"{who} leaves spo1 and toff unused", "yes", runs, _unused("spo1", "toff"))
    outgrown = f"{who}: spo2 outgrows the slope"
    yield _claim(outgrown, f"> {STEEPEST}", runs, _gene("spo2"), lambda spo2: spo2 > STEEPEST)
    near = f"{who}: η_HO·spo2 is near CE's η_HO"
    yield _claim(near, f"{_text(rate)} within a factor of 2", runs, _product, _within(2, rate))


def _on_what(results: Results) -> Iterator[Claim]:
    for name, who in (("backprop-ce", "CE"), ("backprop-ce-offsets", "CE with offsets")):
        yield _claim(f"{who} solves it", "by age 12", results[name], _age, lambda age: age <= 12)
    for name, who in (("backprop", "no bias"), ("backprop-biased", "bias −0.005")):
        text, runs = f"spo2 ends near 50, with {who}", results[name]
        yield _claim(text, "within a factor of 3", runs, _gene("spo2"), _within(3, 50))
    toff = results["backprop-sse-toff"]
    either = max(statistics.median(map(_age, results[n])) for n in ("backprop", "backprop-ce"))
    yield _claim(
        "SSE with toff alone is slower than CE and than SSE with spo2",
        f"solving age > {_text(either + AS_FAST)}",
        toff,
        _age,
        lambda age: age > either + AS_FAST,
    )
    yield _claim(
        "SSE with toff alone solves it at about 15",
        f"15 ± {AS_FAST}",
        toff,
        _age,
        lambda age: abs(age - 15) <= AS_FAST,
    )
    near = "SSE's toff alone ends near 0.1"
    yield _claim(near, "within a factor of 2", toff, _gene("toff"), _within(2, 0.1))


def _on_quasireg(results: Results) -> Iterator[Claim]:
    crossed, toff, fixed = (
        results[f"backprop-quasireg-{name}"] for name in ("ce", "sse-toff", "sse-fixed-toff")
    )
    yield _claim(
        "CE solves it easily",
        "share solved by 30 ≥ 0.9",
        crossed,
        lambda result: result["solved_by_age"][-1],
        lambda share: share >= 0.9,
    )
    yield _claim("SSE's toff alone vanishes", f"< {VANISHED}", toff, _gene("toff"), _vanished)
    yield _claim("SSE with toff = 0.1 fails", "solving age never", fixed, _age, math.isinf)


def judge(results: Results) -> Iterator[Claim]:
    """The claims, from each built-in configuration's results."""
    for title, stem, paper_share, own_claims in (
        ("What", "backprop", 0.96, _on_what),
        ("QuasiReg", "backprop-quasireg", 0.92, _on_quasireg),
    ):
        crossed = results[f"{stem}-ce"]
        for text, expected, ours, holds in (
            *_without_spo2(results, stem, paper_share),
            *_with_spo2(results[stem], crossed, "SSE with offsets"),
            *_with_spo2(results[f"{stem}-biased"], crossed, "SSE with offsets and bias"),
            *own_claims(results),
        ):
            yield f"{title}: {text}", expected, ours, holds


def claims(work: Path) -> Iterator[Claim]:
    names = [name for name in built_in_names() if name.startswith("backprop")]
    study = Study(Backprop, {name: load_settings(name) for name in names}, SEEDS, work / "backprop")
    runs = conducted(study, lambda done, total, run: print(f"{done}/{total}", run, file=sys.stderr))
    yield from judge({name: [run.result for run in own] for name, own in runs.items()})
