"""Better numbers for rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gp_modulation.api import questions
from gp_modulation.api.boundary import (
    ProblemLike,
    Rule,
    Settings,
    Whole,
    changes_of,
    is_one_rule,
    query_of,
    rules_in,
    team_of,
)
from gp_modulation.api.query import entries_of, given_settings
from gp_modulation.api.trees import given_out
from gp_modulation.common.callers import called_from_python
from gp_modulation.evolution.tuning import infix_of, known_with_numbers
from gp_modulation.report.progress import progress_bar
from gp_modulation.scoring.score import Score


@dataclass(frozen=True)
class Tuning:
    """What `tune` gives for one rule."""

    name: str
    """The rule as it was given."""
    rule: Any
    """The tuned rule, as `parse` gives it."""
    given: Score
    tuned: Score


@called_from_python()
def tune(
    rules: Rule | Iterable[Rule] | None = None,
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    progress: bool = True,
) -> Any:
    """A rule with better numbers, as `gpmod tune` finds them: one result, or a list for several.

    Without rules, it gives a list for the known programs that have numbers. A result has the
    `name` of what was given, the tuned `rule`, and the scores `given` and `tuned`, which are from
    lives that the tuning never saw.

    >>> found = gpm.tune("40 * y * (x - y * w)", problem="oja")
    >>> found.tuned.cost < found.given.cost
    True
    """
    team = team_of(threads, device)
    query = query_of([] if rules is None else rules_in(rules), changes_of(settings, seed), problem)
    if rules is None:
        entries = known_with_numbers(given_settings(query))
        query = query._replace(rules=[entry.label for entry in entries])
    else:
        entries = entries_of(query)
    with progress_bar("tuning", progress, at_once=False):
        found = questions.tunings(entries, team)
    tunings = [
        Tuning(
            name=one.given.label or infix_of(one.given),
            rule=given_out(one.tuned, query._replace(rules=[source])),
            given=one.before,
            tuned=one.after,
        )
        for one, source in zip(found, query.rules, strict=True)
    ]
    return tunings[0] if rules is not None and is_one_rule(rules) else tunings
