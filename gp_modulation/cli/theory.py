"""`gpmod theory`."""

from argparse import Namespace
from typing import Any

from gp_modulation import comparisons
from gp_modulation.cli import common
from gp_modulation.errors import InputError
from gp_modulation.runs.team import Team
from gp_modulation.text import shortened
from gp_modulation.theory.prediction import Prediction


def command(arguments: Namespace, team: Team) -> None:
    if arguments.sights:
        _compare_sights(arguments, team)
        return
    subjects = common.subjects(arguments, comparisons.theoretical)
    common.check_plot(arguments, len(subjects), team)
    asked = arguments.config, common.changes(arguments), arguments.t
    found = comparisons.predictions(subjects, *asked, team)
    rows = [(subject.label, p) for subject, p in zip(subjects, found, strict=True)]
    _plot(arguments, rows, team)
    if arguments.json:
        common.print_json([_record(*row) for row in rows])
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
    common.print_table(headings, (cells(*row) for row in rows))
    print()
    for label, prediction in rows:
        print(f"{shortened(label)}: {prediction.statement}")


def _compare_sights(arguments: Namespace, team: Team) -> None:
    from gp_modulation.theory.sights import ranking, restricted_optima

    if arguments.rules or arguments.file or arguments.config or arguments.set or arguments.t:
        raise InputError("--sights is for the paper's task up to t = 100; it takes no other input")
    common.check_plot(arguments, 1, team)
    sights = restricted_optima(team.halt)
    rows = [(sight.name, sight.prediction) for sight in sights]
    _plot(arguments, rows, team)
    if arguments.json:
        keys = ("sees", "sees_field", "description", "program")
        common.print_json(
            [_record(s.name, s.prediction) | {key: getattr(s, key) for key in keys} for s in sights]
        )
        return
    print("The best rule for each sight: A is surprise, B is performance, and C is the rest")
    common.print_table(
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


def _plot(arguments: Namespace, rows: list[tuple[str, Prediction]], team: Team) -> None:
    if arguments.plot:
        from gp_modulation.report.curves import Curve, save_plot

        curves = [Curve.predicted(*row) for row in rows]
        team.lead(lambda: save_plot(arguments.plot, curves, "Theory for large N"))
