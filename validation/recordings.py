"""Whether what a run says of recordings is true, on simulated ones whose truth is known."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gp_modulation as gpm
from gp_modulation.problems.built_in.choices import simulated_animals
from gp_modulation.problems.recorded.results import RecordedResult
from validation import Claim
from validation._studies import study

SEEDS, COIN_SEEDS = range(201, 211), range(201, 221)
STUDIES, SIZES = 200, (8, 12, 20, 40)
RULE = "4 * average(chosen * reward, 0.3)"


def _against_the_truth(run: gpm.Run, seed: int) -> tuple[float, float, float]:
    """The answer's gap to the true model, and how well the known rule and it recover the rates."""
    animals, subjects = simulated_animals(seed), pd.DataFrame(run.subjects)
    held_out = subjects["subject"][subjects["held_out"]].astype(int)
    is_late = animals["session"] > animals["session"].max() / 2
    scored = animals[animals["subject"].isin(held_out) & is_late]
    assert len(scored) == subjects["trials"][subjects["held_out"]].sum()
    result: Any = run.result
    gap = result["recommended"]["cost"] / -np.log(scored["p"]).mean() - 1
    rates = animals.groupby("subject")["rate"].first().reset_index(drop=True)
    known = rates.corr(subjects["q-forgetting theta2"] + subjects["q-forgetting theta3"])
    return gap, known, subjects.filter(regex="^theta").corrwith(rates).abs().max()


def recovery(work: Path) -> Iterator[Claim]:
    found = []
    for seed in SEEDS:
        changes = {"task.simulation": seed, "task.personal": True}
        found.append(_against_the_truth(study(work, "choices", [seed], changes)[0], seed))
    gaps, known, evolved = np.sort(found, axis=0).T
    count = int((gaps <= 0.005).sum())
    ours = f"{count}; gaps {', '.join(f'{gap:+.2%}' for gap in gaps)}"
    yield "animals: within 0.5% of the true model's cost", "9 of 10", ours, count >= 9
    for name, own in (("the known rule's rates", known), ("one evolved number", evolved)):
        ours = f"from {own[0]:.3f} to {own[-1]:.3f}, median {np.median(own):.3f}"
        yield f"animals: the true rates against {name}", "0.9 on 9 of 10", ours, own[1] >= 0.9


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
    yield from recovery(work / "animals")
