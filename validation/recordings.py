"""Whether what a run says of recordings is true, on simulated ones whose truth is known."""

import math
from collections.abc import Iterator, Sized
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gp_modulation as gpm
from gp_modulation.problems.built_in.choices import Choices, simulated_animals
from gp_modulation.problems.recorded.results import RecordedResult
from validation import Claim
from validation._studies import study

SEEDS, COIN_SEEDS = range(201, 211), range(201, 221)
STUDIES, SIZES = 200, (8, 12, 20, 40)
KNOWN_MISSES = {"unaided: within 0.5% of the true model's cost"}
RULE = "4 * average(chosen * reward, 0.3)"


class Unaided(Choices):
    """The search is not shown the true model among the known programs."""

    known = {"q-learning": Choices.known["q-learning"]}


def _animals(seed: int) -> pd.DataFrame:
    return simulated_animals(seed).assign(test=lambda made: made["session"] % 4 == 0)


def _against_the_truth(work: Path, problem: Any, seed: int) -> tuple[float, pd.DataFrame]:
    """The best rule's gap to the true model, and the table of subjects with their true rates."""
    animals = _animals(seed)
    task = {"data": animals, "split": "test", "personal": True}
    (run,) = study(work, problem, [seed], {"task": task})
    result: Any = run.result
    gap = result["cost"] / -np.log(animals["p"][animals["test"]]).mean() - 1
    rates = animals.groupby("subject")["rate"].first().to_numpy()
    return gap, pd.DataFrame(run.subjects).assign(rate=rates)


def _all_but_one(cases: Sized) -> str:
    return f"{len(cases) - 1} of {len(cases)}"


def _correlation(name: str, found: list[float]) -> Claim:
    ours = f"from {min(found):.3f} to {max(found):.3f}"
    return (
        f"{name} goes with the true rates",
        f"0.9 on {_all_but_one(found)}",
        ours,
        sorted(found)[1] >= 0.9,
    )


def recovery(work: Path, problem: Any, name: str, seeds: range) -> Iterator[Claim]:
    gaps, tables = zip(*(_against_the_truth(work, problem, seed) for seed in seeds), strict=True)
    count = sum(gap <= 0.005 for gap in gaps)
    ours = f"{count}; gaps {', '.join(f'{gap:+.2%}' for gap in sorted(gaps))}"
    yield (
        f"{name}: within 0.5% of the true model's cost",
        _all_but_one(seeds),
        ours,
        count >= len(seeds) - 1,
    )
    closest = [one.filter(regex="^theta").corrwith(one["rate"]).abs().max() for one in tables]
    yield _correlation(f"{name}: a number of the rule", closest)
    if "q-forgetting" in problem.known:
        rates = [
            one["rate"].corr(one.filter(regex="forgetting theta[23]").sum(axis=1)) for one in tables
        ]
        yield _correlation(f"{name}: the rate of q-forgetting", rates)


def coins(work: Path) -> Iterator[Claim]:
    results: list[Any] = []
    for seed in COIN_SEEDS:
        tosses = np.random.default_rng(seed).integers(2, size=(2, 1000))
        data = pd.DataFrame(
            {"subject": np.arange(1000) // 100, "choice": tosses[0], "reward": tosses[1]}
        )
        results += study(work, "choices", [seed], {"task.data": data})
    said = sum(RecordedResult.model_validate(run.result).beats_chance for run in results)
    sizes = [run.result["recommended"]["size"] for run in results]
    ours = f"{len(results) - said}; the rules have {min(sizes)} to {max(sizes)} nodes"
    yield "coin tosses: no rule is said to beat chance", "19 of 20", ours, said <= 1


def coverage() -> Iterator[Claim]:
    def score(data: pd.DataFrame, **task: Any) -> Any:
        return gpm.evaluate(RULE, problem="choices", settings={"task": {"data": data, **task}})

    truth = score(simulated_animals(0, 10_000, 2, 100), held_out=0)
    studies = (simulated_animals(n, SIZES[n % len(SIZES)], 2, 100) for n in range(1, STUDIES + 1))
    scores = list(map(score, studies))
    for name, error in (("cost", "standard_error"), ("gap", "gap_error")):
        misses = (
            abs(getattr(one, name) - getattr(truth, name)) / getattr(one, error) for one in scores
        )
        count = sum(miss <= 2 for miss in misses)
        claim = f"two errors cover the true {name}, in {STUDIES} studies"
        yield claim, "90%", f"{count / STUDIES:.1%}", count >= math.ceil(0.9 * STUDIES)


def claims(work: Path) -> Iterator[Claim]:
    yield from coverage()
    yield from coins(work / "coins")
    yield from recovery(work / "animals", Choices, "animals", SEEDS)
    yield from recovery(work / "unaided", Unaided, "unaided", SEEDS[:5])
