"""Taking rules through lives: their scores, what they rely on, and how they do on other tasks."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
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
    path_of,
    query_of,
    rules_in,
    team_of,
    varied_of,
)
from gp_modulation.api.grids import grid, studies_in
from gp_modulation.api.plots import check_plot_first, plot_grid, plot_scores, plot_traits
from gp_modulation.api.query import Query, entries_of, is_about_programs
from gp_modulation.common.callers import called_from_python, warn_of_ignored
from gp_modulation.common.errors import InputError
from gp_modulation.common.html import MOST_ROWS_SHOWN, html_table
from gp_modulation.common.text import shortened
from gp_modulation.evolution.entries import Entry
from gp_modulation.parallel.team import Team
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


def _entries(rules: Any, changes: Settings, problem: ProblemLike | None) -> list[Entry]:
    return entries_of(query_of(rules_in(rules), changes, problem))


@overload
def evaluate(  # type: ignore[overload-overlap]
    rules: PathLike | Mapping[str, Any],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    plot: PathLike | None = None,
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
    plot: PathLike | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    reference: bool = False,
    progress: bool = True,
) -> list[Score]: ...
@overload
def evaluate(
    rules: Rule | Iterable[Rule],
    *,
    vary: Mapping[str, Iterable[Any]],
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    plot: PathLike | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    reference: bool = False,
    progress: bool = True,
) -> list[dict[str, Any]]: ...
@called_from_python()
def evaluate(
    rules: Rule | Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    plot: PathLike | None = None,
    threads: Whole | None = None,
    device: str = "cpu",
    reference: bool = False,
    progress: bool = True,
) -> Any:
    """The `Score` of a rule, or a list of scores for several; one call for many is the fast way.

    A rule is anything that `parse` takes or gives, "bayes-scalar" or "bayes-full". It is scored
    on the problem, or else on the perceptron. `settings` is like `--set`. `reference` takes the
    slow float64 evaluator, and `plot` is a file to draw in.

    With `vary`, or for a study, it gives the dicts of `gpmod evaluate --json`, one for each rule
    and condition. A backprop run gives its dict too.

    >>> mine, hebb = gpm.evaluate(["abs(h - sigma_B)", "hebb"], settings={"task.examples": 50})
    >>> mine.cost - hebb.cost
    >>> pandas.DataFrame(gpm.evaluate("hebb", vary={"task.examples": [10, 20]}))
    """
    query = query_of(rules_in(rules), changes_of(settings, seed), problem)
    team, varied, path = team_of(threads, device), varied_of(vary), _plot_path(plot)
    with progress_bar("scoring", progress, at_once=False):
        if not is_about_programs(query):
            records = _measured_genes(query, team, reference, bool(varied), path)
            return records[0] if is_one_rule(rules) else records
        if vary is not None or studies_in(query):
            if not query.rules:
                raise InputError("give at least one rule")
            check_plot_first(path, len(query.rules), team)
            plot_grid(path, table := grid(query, varied, team, reference), team)
            return table.as_json()
        entries = entries_of(query)
        check_plot_first(path, sum(len(entry.settings.conditions) for entry in entries), team)
        found = questions.scores(entries, team, reference, in_haste=True)
    plot_scores(path, entries, found, team)
    if is_one_rule(rules):
        return found[0]
    scores, shown = Scores(found), zip(found, entries[:MOST_ROWS_SHOWN], strict=False)
    scores.labels = [(score, shortened(entry.named(3).label)) for score, entry in shown]
    return scores


def _plot_path(plot: PathLike | None) -> Path | None:
    return None if plot is None else path_of(plot, "plot")


def _measured_genes(
    query: Query, team: Team, reference: bool, is_varied: bool, plot: Path | None
) -> list[dict[str, Any]]:
    from gp_modulation.api.genes import measured  # its kernels are slow to import

    warn_of_ignored(["plot"] if plot else [], "a backprop run has no rule; its report draws it")
    found = zip(query.rules, measured(query, team, reference, is_varied), strict=True)
    return [{"rule": path, **result.as_json()} for path, (_, result) in found]


def _as_given(rules: Any, entries: list[Entry], records: list[dict[str, Any]]) -> Any:
    """The dict of one rule, or a list for several."""
    records = [row | {"rule": one.named().label} for row, one in zip(records, entries, strict=True)]
    return records[0] if is_one_rule(rules) else records


@called_from_python()
def traits(
    rule: Rule | Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    plot: PathLike | None = None,
    threads: Whole | None = None,
    progress: bool = True,
) -> Any:
    """What a rule relies on, as `gpmod traits --json` gives it: a dict, or a list for several.

    >>> gpm.traits("abs(h - sigma_B)")["surprise"]
    True
    """
    entries, team = _entries(rule, changes_of(settings, seed), problem), team_of(threads)
    if (path := _plot_path(plot)) and len(entries) != 1:
        raise InputError("plot= draws one rule")
    check_plot_first(path, 1, team)
    with progress_bar("scoring", progress, at_once=False):
        found = questions.traits(entries, team)
        if path:
            plot_traits(path, entries[0], found[0], team)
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
