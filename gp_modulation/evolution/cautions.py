"""Scores that could mislead: they are put right where that is possible, and else warned of."""

import logging
import shlex
from collections.abc import Sequence

from gp_modulation.common.callers import warn_once, worded
from gp_modulation.common.text import shortened
from gp_modulation.evolution.entries import Entry, by_task, score_entries
from gp_modulation.language.program import numbers
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import holds_run
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.sums import BLOCK

_BRIEF_LIFE = 200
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
    tasks = ((entry.label or "a tree", entry.settings.learner.words) for entry in firsts[:4])
    lines = [f"  {shortened(label)}: {words.task_in_short}" for label, words in tasks]
    if len(firsts) > 4:
        lines.append("  …")
    advice = "To give them all one task, add "
    advice += worded(f"--config {shlex.quote(run)}", f"problem={run!r}")
    heading = "these face different tasks, so their results cannot be compared:"
    log.warning("\n".join([heading, *lines, advice]))


def warn_of_caveats(entries: Sequence[Entry], scores: Sequence[Score]) -> None:
    """Where gaps mean less than they seem to."""
    caveats: list[str] = []
    for places in by_task(entries):
        caveats += entries[places[0]].settings.caveats([scores[p].figures() for p in places])
    for caveat in dict.fromkeys(caveats):
        log.warning(caveat)


def spoilt_by_float32(entries: Sequence[Entry], in_haste: bool = False) -> list[int]:
    """The places of the entries that do otherwise in a few lives in float64.

    That takes longer than the scoring itself. So in a long list, or in haste, only rules with a
    very large or very small number are checked.
    """
    least, most = _ORDINARY_NUMBERS

    def is_worth_checking(entry: Entry) -> bool:
        if len(entries) <= _MOST_CHECKED and not in_haste:
            return bool(entry.program)
        return any(number and not least < abs(number) < most for number in numbers(entry.program))

    def is_confirmed(entry: Entry) -> bool:
        key = derive_key(entry.settings.seed, "check")
        replicas = min(BLOCK, entry.settings.final.check_replicas)
        brief = (p.with_life(min(p.task.examples, _BRIEF_LIFE)) for p in entry.settings.parts)
        scorers = (part.scorer(Team(1), held_out=True) for part in brief)
        return all(scorer.confirms(entry.program, key, replicas) for scorer in scorers)

    checked = [place for place, entry in enumerate(entries) if is_worth_checking(entry)]
    return [place for place in checked[:_MOST_CHECKED] if not is_confirmed(entries[place])]


def true_scores(
    entries: Sequence[Entry], team: Team, reference: bool = False, in_haste: bool = False
) -> list[Score]:
    """From the fast scorer, unless float32 spoils the rule or the reference is asked for."""
    if reference:
        return score_entries(entries, team, reference=True)
    return _mended_scores(entries, team, spoilt_by_float32(entries, in_haste))


def true_scores_by_task(
    columns: Sequence[Sequence[Entry]], team: Team, reference: bool
) -> list[list[Score]]:
    """Of the same rules under a row of conditions.

    If float32 does for the first and the last, those between are checked only as in haste.
    """
    if reference:
        return [score_entries(entries, team, reference=True) for entries in columns]
    ends = {place: spoilt_by_float32(columns[place]) for place in {0, len(columns) - 1}}
    in_haste, scores = not any(ends.values()), []
    for place, entries in enumerate(columns):
        spoilt = ends[place] if place in ends else spoilt_by_float32(entries, in_haste)
        scores.append(_mended_scores(entries, team, spoilt))
    return scores


def _mended_scores(entries: Sequence[Entry], team: Team, spoilt: Sequence[int]) -> list[Score]:
    scores = score_entries(entries, team)
    for place in spoilt:
        label = shortened(entries[place].label or "a tree")
        warn_once(log, f"'{label}' needs float64, in which it is scored slowly and with no gap")
        (scores[place],) = score_entries([entries[place]], team, reference=True)
    return scores


def warn_of_rounding(entries: Sequence[Entry]) -> None:
    """For the analyses that have no float64 form."""
    for place in spoilt_by_float32(entries):
        log.warning(
            f"'{shortened(entries[place].label or 'a tree')}' behaves otherwise in float64 than in "
            "the float32 of these results; for its true score, use "
            + worded("gpmod evaluate", "evaluate")
        )
