"""Taking rules through lives: their scores, what they rely on, and how they do on other tasks."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from gp_modulation.api import questions
from gp_modulation.api.boundary import (
    PathLike,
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
from gp_modulation.api.query import Query, entries_of
from gp_modulation.api.trees import RuleTree
from gp_modulation.common.callers import called_from_python, warn_once
from gp_modulation.common.html import MOST_ROWS_SHOWN, html_table
from gp_modulation.common.text import shortened
from gp_modulation.evolution.entries import Entry
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import rounded
from gp_modulation.perceptron.questions import transfers
from gp_modulation.report.progress import progress_bar
from gp_modulation.scoring.score import Score

if TYPE_CHECKING:
    from gp_modulation.tracing.simulation import Life


class Scores(list[Score]):
    """The scores of several rules, which a notebook shows as one table."""

    labels: Sequence[tuple[Score, str]] = ()

    def _repr_html_(self) -> str:
        """Labels are matched by identity, since the list may have been sorted."""
        labels = {id(score): label for score, label in self.labels}
        shown = [{"rule": labels.get(id(s), ""), **s.cells()} for s in self[:MOST_ROWS_SHOWN]]
        keys = list(dict.fromkeys(key for row in shown for key in row))
        caption = f"The first {len(shown)} of {len(self):,}" if len(self) > len(shown) else ""
        return html_table(keys, ([row.get(key, "") for key in keys] for row in shown), caption)


def _label(entry: Entry, digits: int = 17) -> str:
    """A tree has no label of its own."""
    language = entry.settings.run_language
    return entry.label or program_text(rounded(entry.program, digits), language, infix)


def warn_of_lost_task(rules: Sequence[Any], query: Query, entries: Sequence[Entry]) -> None:
    """A run brings its own task, but a tree that was taken from it does not."""
    changed = set(query.changes) - {"task.replicas"}
    if query.config or any(key.startswith(("task", "mixture")) for key in changed):
        return
    for rule, entry in zip(rules, entries, strict=True):
        own = rule.task_text if isinstance(rule, RuleTree) else None
        if own and own != (faced := entry.settings.learner.words.task_in_short):
            warn_once(
                logging.getLogger(__name__),
                f"this rule was evolved on {own}, but now faces {faced}; "
                "for its own task, give problem=run",
            )


def _entries(rules: Any, changes: Settings, problem: ProblemLike | None) -> list[Entry]:
    query = query_of(listed := rules_in(rules), changes, problem)
    entries = entries_of(query)
    warn_of_lost_task(listed, query, entries)
    return entries


@overload
def evaluate(  # type: ignore[overload-overlap]
    rules: PathLike | Mapping[str, Any],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    reference: bool = False,
    progress: bool = True,
) -> Score: ...
@overload
def evaluate(
    rules: Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    reference: bool = False,
    progress: bool = True,
) -> list[Score]: ...
@called_from_python()
def evaluate(
    rules: Rule | Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    reference: bool = False,
    progress: bool = True,
) -> Score | list[Score]:
    """The `Score` of a rule, or a list of scores for several; one call for many is the fast way.

    A rule is anything that `parse` takes or gives, "bayes-scalar" or "bayes-full". It is scored
    on the problem, or else on the perceptron. `settings` is like `--set`. `reference` takes the
    slow float64 evaluator.

    >>> mine, hebb = gpm.evaluate(["abs(h - sigma_B)", "hebb"], settings={"task.examples": 50})
    >>> mine.cost - hebb.cost
    """
    entries, team = _entries(rules, changes_of(settings, seed), problem), team_of(threads, device)
    with progress_bar("scoring", progress, at_once=False):
        found = questions.scores(entries, team, reference, in_haste=True)
    if is_one_rule(rules):
        return found[0]
    scores, shown = Scores(found), zip(found, entries[:MOST_ROWS_SHOWN], strict=False)
    scores.labels = [(score, shortened(_label(entry, 3))) for score, entry in shown]
    return scores


def _as_given(rules: Any, entries: list[Entry], records: list[dict[str, Any]]) -> Any:
    """The dict of one rule, or a list for several."""
    records = [row | {"rule": _label(entry)} for row, entry in zip(records, entries, strict=True)]
    return records[0] if is_one_rule(rules) else records


@called_from_python()
def traits(
    rule: Rule | Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    progress: bool = True,
) -> Any:
    """What a rule relies on, as `gpmod traits --json` gives it: a dict, or a list for several.

    >>> gpm.traits("abs(h - sigma_B)")["surprise"]
    True
    """
    entries, team = _entries(rule, changes_of(settings, seed), problem), team_of(threads)
    with progress_bar("scoring", progress, at_once=False):
        found = questions.traits(entries, team)
    return _as_given(rule, entries, list(map(questions.traits_as_json, entries, found)))


@called_from_python()
def transfer(
    rule: Rule | Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    progress: bool = True,
) -> Any:
    """A perceptron's rule at other sizes, lifetimes and noise levels, as `gpmod evaluate
    --transfer --json` gives it: a dict, or a list for several.

    >>> pandas.DataFrame(gpm.transfer("adatron", settings={"task.replicas": 64})["transfer"])
    """
    entries, team = _entries(rule, changes_of(settings, seed), problem), team_of(threads)
    with progress_bar("scoring", progress, at_once=False):
        found = transfers(entries, team)
    return _as_given(rule, entries, [one.as_json() for one in found])


@called_from_python()
def simulate(
    problem: ProblemLike,
    program: Rule,
    *,
    seed: Whole | None = None,
    settings: Settings | None = None,
) -> "Life":
    """One life by the problem's own code, under real NumPy, so `print` and `pdb` work.

    It gives `states` and `losses`, and meets the random numbers of `evaluate`'s first replica.

    >>> gpm.simulate("oja", "0.1 * x * y", seed=1).losses[-1]
    """
    from gp_modulation.problems import simulation

    query = query_of([program], changes_of(settings, seed), problem)
    return simulation.simulate(query.config, query.rules[0], query.changes)
