"""`gpmod theory`: rules in the limit of large N."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import Output, Query, warn_of_ignored
from gp_modulation.experiments.modulation.evaluation import refuse_gpu
from gp_modulation.experiments.modulation.rules import theoretical_entries
from gp_modulation.experiments.programs.cautions import (
    warn_of_search_settings,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.output import check_plot_first, task_table
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import means_bound
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.prediction import TIMES, Prediction, checked_times, predict
from gp_modulation.report.terminal import print_json, print_table
from gp_modulation.search.mixture import condition_text

_FINITE_KEYS = ("task.examples", "task.replicas", "task.inputs")


def by_environment(entries: Sequence[Entry]) -> list[Entry]:
    """An entry on a mixture gives way to one for each of its parts that the theory tells apart."""
    found = []
    for entry in entries:
        pairs = zip(entry.settings.parts, entry.settings.conditions, strict=True)
        distinct = {Environment.of(part.task): (part, condition) for part, condition in pairs}
        for part, condition in distinct.values():
            label = (
                f"{entry.label}, {condition_text(condition)}" if len(distinct) > 1 else entry.label
            )
            program = part.bound if means_bound(entry.label) else entry.program
            found.append(Entry(label, program, part))
    return found


def predictions(
    entries: Sequence[Entry], times: Sequence[float] | None, team: Team
) -> list[Prediction]:
    """Each entry's large-N curve, in the environment of its own task."""
    refuse_gpu(team, "theory")
    t = checked_times(TIMES if times is None else times)
    if len(by_environment(entries)) > len(entries):
        raise InputError("the theory takes one part of this mixture at a time: set its task's keys")
    work = [
        (
            entry.program or entry.label.partition(",")[0],
            Environment.of(entry.settings.longest_task),
        )
        for entry in entries
    ]
    for rule, environment in work:
        environment.admit(rule)
    # One after another: the arrays are so small that threads would only wait for each other.
    return [predict(rule, environment, t, team.halt) for rule, environment in work]


def print_theory(query: Query, times: Sequence[float] | None, output: Output, team: Team) -> None:
    entries = theoretical_entries(query)
    warn_of_search_settings(query)
    unread = [key for key in _FINITE_KEYS if key in query.changes]
    warn_of_ignored(unread, "the theory is for large N, up to the times of --t")
    tasks = [part.task for entry in entries for part in entry.settings.parts]
    if any(task.objective != "integrated" for task in tasks):
        warn_of_ignored(["task.objective"], "the theory's cost is always the integrated error")
    if len({Environment.of(entry.settings.longest_task) for entry in entries}) > 1:
        warn_of_unlike_tasks(entries)
    entries = by_environment(entries)
    check_plot_first(output.plot, len(entries), team)
    found = predictions(entries, times, team)
    rows = [(entry.label, prediction) for entry, prediction in zip(entries, found, strict=True)]
    _plot(output.plot, rows, team)
    if output.as_json:
        tables = ({"task": task_table(entry.settings)} for entry in entries)
        print_json([_record(*row) | task for row, task in zip(rows, tables, strict=True)])
    else:
        _print_curves(rows)


def _print_curves(rows: list[tuple[str, Prediction]]) -> None:
    times = max((prediction.t.tolist() for _, prediction in rows), key=len)

    def cells(label: str, prediction: Prediction) -> list[str]:
        known = dict(zip(prediction.t.tolist(), prediction.error, strict=True))
        errors = (f"{known[t]:#.4g}" if t in known else "-" for t in times)
        cost = "-" if prediction.cost is None else f"{prediction.cost:.4g}"
        return [shortened(label), *errors, cost]

    headings = ["rule", *(f"e_g({t:g})" for t in times), "cost"]
    print(f"Large N; t = μ/N, and cost = ∫ t·e_g dt up to t = {rows[0][1].horizon:g}")
    print_table(headings, (cells(*row) for row in rows))
    print()
    for label, prediction in rows:
        print(f"{shortened(label)}: {prediction.statement}")


def print_sights(output: Output, team: Team) -> None:
    """The paper's eq. 9."""
    from gp_modulation.perceptron.theory.sights import ranking, restricted_optima

    check_plot_first(output.plot, 1, team)
    sights = restricted_optima(team.halt)
    rows = [(sight.name, sight.prediction) for sight in sights]
    _plot(output.plot, rows, team)
    if output.as_json:
        keys = ("sees", "sees_field", "description", "program")
        print_json(
            [_record(s.name, s.prediction) | {key: getattr(s, key) for key in keys} for s in sights]
        )
        return
    print("The best rule for each sight: A is surprise, B is performance, and C is the rest")
    print_table(
        ["sees", "rule", "cost to t = 100", "large t"],
        (
            [s.name, s.description, f"{s.prediction.cost:.2f}", s.prediction.statement]
            for s in sights
        ),
    )
    print("\nFitness in the paper's eq. 9:  C = BC < AC < ABC")
    print(f"Computed, C without |h|:       {ranking([s for s in sights if not s.sees_field])}")
    print(f"Computed, C with |h|:          {ranking([s for s in sights if s.sees_field])}")


def _record(label: str, prediction: Prediction) -> dict[str, Any]:
    keys = ("horizon", "cost", "exponent", "coefficient", "statement")
    curve = {"rule": label, "t": prediction.t.tolist(), "error": prediction.error.tolist()}
    return curve | {key: getattr(prediction, key) for key in keys}


def _plot(path: Path | None, rows: list[tuple[str, Prediction]], team: Team) -> None:
    if path:
        from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME, predicted_curve
        from gp_modulation.report.curves import save_plot

        curves = [predicted_curve(*row) for row in rows]
        team.lead(lambda: save_plot(path, curves, ERROR_AGAINST_TIME, "Theory for large N"))
