"""Better numbers for rules."""

from collections.abc import Iterable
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
from gp_modulation.common.callers import called_from_python
from gp_modulation.report.progress import progress_bar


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
    """A rule with better numbers, as `gpmod tune --json` gives it: a dict, or a list for several.

    Without rules, it gives a list for the known programs. In each, `rule` is the tuned formula,
    and its score is from lives that the tuning never saw. `given` has the same for the original.

    >>> found = gpm.tune("40 * y * (x - y * w)", problem="oja")
    >>> found["cost"] < found["given"]["cost"]
    True
    """
    query = query_of([] if rules is None else rules_in(rules), changes_of(settings, seed), problem)
    with progress_bar("tuning", progress, at_once=False):
        records = [one.as_json() for one in questions.tunings(query, team_of(threads, device))]
    return records[0] if rules is not None and is_one_rule(rules) else records
