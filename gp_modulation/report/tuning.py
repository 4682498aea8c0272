"""Rules as given and as tuned, side by side."""

from collections.abc import Sequence

from gp_modulation.common.text import shortened
from gp_modulation.evolution.tuning import TunedEntry, infix_of
from gp_modulation.report.contents import Table
from gp_modulation.report.tables import score_tables

_LONGEST_NAME = 41


def tuning_tables(found: Sequence[TunedEntry]) -> list[Table]:
    """Of rules on one task, with two rows for each."""
    names = (shortened(one.given.label, _LONGEST_NAME) for one in found)
    labels = [f"{name}, {state}" for name in names for state in ("given", "tuned")]
    scores = [score for one in found for score in (one.before, one.after)]
    return score_tables(found[0].given.settings, labels, scores)


def tuning_lines(one: TunedEntry) -> list[str]:
    """The formulas are whole, so that they can be pasted into a command."""
    given, tuned = infix_of(one.given), infix_of(one.tuned)
    if tuned == given:
        tuned = "the same, as no better numbers were found"
    return [shortened(one.given.label), f"    given: {given}", f"    tuned: {tuned}"]
