"""Warnings for scores that are right as far as they go, and would still mislead."""

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gp_modulation.common.callers import worded
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import Query, warn_of_ignored
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.language.program import numbers
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.directory import CONFIG, holds_run
from gp_modulation.runs.settings import flatten
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.sums import BLOCK

if TYPE_CHECKING:
    from gp_modulation.experiments.programs.experiment import ProgramExperiment

BRIEF_LIFE = 200
"""The examples of a life that a quick check in float64 follows."""
_MOST_CHECKED = 20
_ORDINARY_NUMBERS = (1e-5, 1e5)

log = logging.getLogger(__name__)


def warn_of_unlike_tasks(entries: Sequence[Entry]) -> None:
    """A run brings its own task, so it may face another than the rules beside it."""
    firsts = [entries[places[0]] for places in by_task(entries)]
    if len(firsts) < 2:
        return
    run = next((entry.label for entry in entries if holds_run(entry.label)), "DIR")
    lines = [f"  {shortened(e.label or 'a tree')}: {e.settings.task_text}" for e in firsts[:4]]
    advice = "To give them all one task, add "
    advice += worded(f"--config {shlex.quote(run)}", f"problem={run!r}")
    heading = "these face different tasks, so their results cannot be compared:"
    log.warning("\n".join([heading, *lines, *["  …"] * (len(firsts) > 4), advice]))


def warn_of_search_replicas(query: Query) -> None:
    """A run's own configuration file names the few replicas that its search took."""
    path = Path(query.config if isinstance(query.config, str | Path) else "")
    if path.name == CONFIG and holds_run(path.parent) and "task.replicas" not in query.changes:
        log.warning(
            f"{path} sets the few replicas of that run's search; for its task at full precision, "
            f"use --config {shlex.quote(str(path.parent))}"
        )


def warn_of_search_settings(query: Query) -> None:
    """Of the settings that were given, only the task's, the seed and definitions reach a score."""
    read = ("task.", "mixture", "seed", "language.define", "problem", "experiment")
    ignored = (key for key in flatten(query.changes) if not key.startswith(read))
    warn_of_ignored(ignored, "nothing is evolved here")


def warn_of_caveats(entries: Sequence[Entry], scores: Sequence[Score]) -> None:
    """Where gaps mean less than they seem to."""
    caveats: list[str] = []
    for places in by_task(entries):
        caveats += entries[places[0]].settings.caveats([scores[p].figures() for p in places])
    for caveat in dict.fromkeys(caveats):
        log.warning(caveat)


def warn_of_rounding(
    kind: type["ProgramExperiment"], entries: Sequence[Entry], in_haste: bool = False
) -> None:
    """Check a few lives in float64, which takes longer than the scoring itself.

    So in a long list, or in haste, only rules with a very large or very small number are checked.
    """
    least, most = _ORDINARY_NUMBERS

    def is_worth_checking(entry: Entry) -> bool:
        if len(entries) <= _MOST_CHECKED and not in_haste:
            return bool(entry.program)
        return any(number and not least < abs(number) < most for number in numbers(entry.program))

    for entry in list(filter(is_worth_checking, entries))[:_MOST_CHECKED]:
        key = derive_key(entry.settings.seed, "check")
        replicas = min(BLOCK, entry.settings.final.check_replicas)
        scorers = map(kind.brief_scorer, entry.settings.parts)
        if not all(scorer.confirms(entry.program, key, replicas) for scorer in scorers):
            log.warning(
                f"'{shortened(entry.label or 'a tree')}' behaves otherwise in float64 than in the "
                "float32 of these results; for its true score, use "
                + worded("gpmod evaluate --reference", "evaluate(…, reference=True)")
            )
