"""What each part of the archive scheme adds, from short runs without it."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from gp_modulation.api.questions import stored_run
from gp_modulation.api.runs import Run
from gp_modulation.language.printers import lisp
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.task import Task
from validation import Claim
from validation._studies import study
from validation.archive import SEEDS, held_out_gaps

SHORT_RUN = 200
PARTS = {
    "fitting": {"archive.fits": 0},
    "pruning": {"archive.prune": False},
    "new starts": {"archive.patience": 0},
}
HASTY_END = {f"final.{use}_replicas": 64 for use in ("choose", "check", "report")}


def _early_gaps(runs: list[Run]) -> tuple[float, float]:
    """The mean gaps of the best rule, and of the best of at most 30 nodes, after a short run."""
    best, short = [], []
    for run in runs:
        members = stored_run(run.path, Team()).population(SHORT_RUN - 1)
        ranked = [members.forest[slot] for slot in members.ranking()]
        best.append(lisp(ranked[0]))
        short.append(lisp(next(program for program in ranked if len(program) <= 30)))
    return statistics.mean(held_out_gaps(best, Task())), statistics.mean(
        held_out_gaps(short, Task())
    )


def claims(work: Path) -> Iterator[Claim]:
    whole = _early_gaps(study(work / "archive", "archive", SEEDS))
    for part, change in PARTS.items():
        changes = change | {"evolution.generations": SHORT_RUN} | HASTY_END
        without = _early_gaps(study(work / f"no-{part.split()[0]}", "archive", SEEDS, changes))
        ours, theirs = ("{:.2%} and {:.2%}".format(*gaps) for gaps in (whole, without))
        claim = f"mean best and short gaps at {SHORT_RUN} generations, by {part}"
        yield claim, f"under {theirs}", ours, sum(whole) < sum(without)
