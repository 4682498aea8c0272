"""Whether an evolved optimiser carries over to real networks. It needs PyTorch and scikit-learn.

The optimiser is the one that `gpmod run optimiser` recommends, with the default seed.
"""

import runpy
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gp_modulation as gpm
from validation import Claim, UnavailableError
from validation._studies import study

SEEDS, TUNING_SEED = range(1, 6), 0
RATES = [10 ** (half / 2) for half in range(-3, 4)]
"""Times a usual rate."""
KNOWN_MISSES = {f"{task}: no worse than Adam with decay" for task in ("digits", "patches", "text")}
KNOWN_MISSES |= {"tasks on which it is better"}


def _losses(task: Any, optimiser: Callable[..., Any], usual: float, decays: bool) -> list[float]:
    """On the validation rows, at the rate that does best on other rows with another seed."""
    from validation._real_training import loss_on, trained

    def loss(rows: Any, factor: float, seed: int) -> float:
        model = trained(task, partial(optimiser, lr=usual * factor), seed, decays)
        return loss_on(rows, task, model)

    best = min(RATES, key=lambda factor: loss(task.tuning, factor, TUNING_SEED))
    assert best not in (RATES[0], RATES[-1]), f"the grid of rates ends at {usual * best}"
    return [loss(task.validation, best, seed) for seed in SEEDS]


def claims(work: Path) -> Iterator[Claim]:
    if not find_spec("torch"):
        raise UnavailableError("install PyTorch, by scripts/bootstrap torch")
    import torch

    from validation._real_training import STEPS, digits, patches, text

    (run,) = study(work / "optimiser-seed-1", "optimiser", [1])
    print(gpm.render(run, "infix"))
    (module := work / "evolved.py").write_text(gpm.render(run, "torch"))
    evolved = partial(runpy.run_path(str(module))["Evolved"], steps=STEPS)
    torch.set_num_threads(1)

    wins = 0
    for make in (digits, patches, text):
        task = make()
        ours = _losses(task, evolved, 0.1, decays=False)
        adams = _losses(task, torch.optim.Adam, 0.01, decays=True)
        excesses = [own / adam - 1 for own, adam in zip(ours, adams, strict=True)]
        excess, error = statistics.mean(excesses), statistics.stdev(excesses) / len(SEEDS) ** 0.5
        wins += excess < -2 * error
        found = f"{statistics.mean(ours):.4g}, {excess:+.1%} ± {error:.1%}"
        claim = f"{make.__name__}: no worse than Adam with decay"
        yield claim, f"{statistics.mean(adams):.4g}", found, excess <= 2 * error
    yield "tasks on which it is better", "at least 1", str(wins), wins >= 1
