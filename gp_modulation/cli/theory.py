"""`gpmod theory`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from gp_modulation.api.plots import check_plot_first
from gp_modulation.api.query import entries_of
from gp_modulation.cli.common import query_of, warn_of_search_settings
from gp_modulation.cli.terminal import print_json, print_table
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.evolution.cautions import warn_of_unlike_tasks
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.questions import by_environment, predictions
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.prediction import Prediction
from gp_modulation.perceptron.words import ERROR_AGAINST_TIME
from gp_modulation.report.contents import Table

_OF_RULES = ("rules", "file", "config", "set", "t", "best", "recommended", "shortest")
_FINITE_KEYS = ("task.examples", "task.replicas", "task.inputs")


def command(arguments: Namespace, team: Team) -> None:
    if not arguments.sights:
        _print_rules(arguments, team)
    elif any(getattr(arguments, name) for name in _OF_RULES):
        raise InputError("--sights is for the paper's task up to t = 100; it takes no other input")
    else:
        _print_sights(arguments, team)


def _print_rules(arguments: Namespace, team: Team) -> None:
    given = entries_of(query := query_of(arguments))
    entries = by_environment(given)
    warn_of_search_settings(query)
    unread = [key for key in _FINITE_KEYS if key in query.changes]
    warn_of_ignored(unread, "the theory is for large N, up to the times of --t")
    if any(entry.settings.task.objective != "integrated" for entry in entries):
        warn_of_ignored(["task.objective"], "the theory's cost is always the integrated error")
    if len({Environment.of(entry.settings.parts[0].task) for entry in given}) > 1:
        warn_of_unlike_tasks(given)
    check_plot_first(arguments.plot, len(entries), team)
    found = predictions(entries, arguments.t, team)
    rows = [(entry.label, prediction) for entry, prediction in zip(entries, found, strict=True)]
    _plot(arguments.plot, rows, team)
    if arguments.json:
        tasks = ({"task": entry.settings.task_table} for entry in entries)
        print_json([_record(*row) | task for row, task in zip(rows, tasks, strict=True)])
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
    title = f"Large N; t = μ/N, and cost = ∫ t·e_g dt up to t = {rows[0][1].horizon:g}"
    print_table(Table(title, headings, [cells(*row) for row in rows]))
    print()
    for label, prediction in rows:
        print(f"{shortened(label)}: {prediction.statement}")


def _print_sights(arguments: Namespace, team: Team) -> None:
    """The paper's eq. 9."""
    from gp_modulation.perceptron.theory.sights import ranking, restricted_optima

    check_plot_first(arguments.plot, 1, team)
    sights = restricted_optima(team.halt)
    rows = [(sight.name, sight.prediction) for sight in sights]
    _plot(arguments.plot, rows, team)
    if arguments.json:
        keys = ("sees", "sees_field", "description", "program")
        print_json(
            [_record(s.name, s.prediction) | {key: getattr(s, key) for key in keys} for s in sights]
        )
        return
    title = "The best rule for each sight: A is surprise, B is performance, and C is the rest"
    cells = [
        [s.name, s.description, f"{s.prediction.cost:.2f}", s.prediction.statement] for s in sights
    ]
    print_table(Table(title, ["sees", "rule", "cost to t = 100", "large t"], cells))
    print("\nWorst first, in the paper:     C = BC < AC < ABC")
    print(f"Computed, C without |h|:       {ranking([s for s in sights if not s.sees_field])}")
    print(f"Computed, C with |h|:          {ranking([s for s in sights if s.sees_field])}")


def _record(label: str, prediction: Prediction) -> dict[str, Any]:
    keys = ("horizon", "cost", "exponent", "coefficient", "statement")
    curve = {"rule": label, "t": prediction.t.tolist(), "error": prediction.error.tolist()}
    return curve | {key: getattr(prediction, key) for key in keys}


def _plot(path: Path | None, rows: list[tuple[str, Prediction]], team: Team) -> None:
    if path:
        from gp_modulation.perceptron.pages.curves import predicted_curve
        from gp_modulation.report.curves import curves_figure, save_picture

        curves, title = [predicted_curve(*row) for row in rows], "Theory for large N"
        team.lead(lambda: save_picture(path, curves_figure(curves, ERROR_AGAINST_TIME, title)))
