"""The data behind the page's slider: each generation's best program, and a picture of its work."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.analysis.ancestry import ancestors, changed_branch, largest_jumps
from gp_modulation.common.callers import tell_progress
from gp_modulation.common.digits import counted
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.rescoring import baseline_cost, held_out_figures
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.exports import under_names
from gp_modulation.language.mathematics import SHOWN_DIGITS, formulas
from gp_modulation.language.program import Program, rounded, trees
from gp_modulation.report.answers import with_honest_quotients
from gp_modulation.report.figures import thinned
from gp_modulation.report.labels import baseline_text
from gp_modulation.report.markup import typeset
from gp_modulation.report.trees import lay_out
from gp_modulation.scoring.figures import Estimate
from gp_modulation.search.history import restarts_in

_MOST_SPANS, _MOST_NODES = 600, 60_000


class Span(NamedTuple):
    """The generations, first to last, in which one program was the best."""

    first: int
    last: int
    program: Program


class Portraits(NamedTuple):
    """A few curves for each program, all over the same horizontal axis."""

    x: Sequence[float]
    x_label: str
    y_label: str
    legend: list[str]
    curves: Sequence[np.ndarray]
    """For each program, with the shape (len(legend), len(x))."""
    errors: Sequence[np.ndarray] = ()
    """The standard errors of curves that have any."""


def _novelty(run: StoredRun, program: Program, generation: int) -> range:
    """What was new at the program's birth or, without stored parents, since the last best."""
    try:
        return next(ancestors(program, generation, run.population)).change
    except InputError:
        last = run.history[max(0, generation - 1)]
        return changed_branch(run.parse(last.best_program), program)


def _in_drawing(change: range, program: Program) -> list[int]:
    """Where a range of nodes lies once each of several trees has a name as its root."""
    ends = list(accumulate(map(len, trees(program))))
    if len(ends) == 1 or not change:
        return [change.start, change.stop]
    first, last = (point + 1 + bisect_right(ends, point) for point in (change[0], change[-1]))
    return [first, last + 1]


def _finite(value: float) -> float | None:
    return float(f"{value:.3g}") if abs(value) < 1e300 else None


def _listed(curves: np.ndarray) -> list[list[float | None]]:
    return [list(map(_finite, curve)) for curve in curves.tolist()]


def shown_spans(run: StoredRun) -> list[Span]:
    """All of them, or evenly spaced ones if the page would grow too large."""
    groups = [list(group) for _, group in groupby(run.history, lambda r: r.best_program)]
    mean_size = sum(group[0].best_size for group in groups) / len(groups)
    return [
        Span(group[0].generation, group[-1].generation, run.parse(group[0].best_program))
        for group in thinned(groups, max(2, min(_MOST_SPANS, int(_MOST_NODES / mean_size))))
    ]


def slider_data(
    run: StoredRun, spans: list[Span], portray: Callable[[list[Program]], Portraits]
) -> dict[str, Any]:
    tell_progress("scoring the best program of each generation")
    births = {span.program: span.first for span in reversed(spans)}
    programs, places = list(births), {program: place for place, program in enumerate(births)}
    estimates, portraits = held_out_figures(run, programs), portray(programs)
    shown = with_honest_quotients(programs, run.settings, run.scorer.team)
    rules = [
        _described(run, program, births[program], estimates[place])
        | {"formulas": _typeset(run, shown[place]), "curves": _listed(portraits.curves[place])}
        | {"errors": _listed(portraits.errors[place]) if portraits.errors else []}
        for place, program in enumerate(programs)
    ]
    jumps = largest_jumps([estimates[places[span.program]].cost for span in spans])
    baseline = None
    if name := run.settings.learner.baseline:
        baseline = {"name": baseline_text(name), "cost": baseline_cost(run)}
    return {
        "last": spans[-1].last,
        "spans": [(span.first, span.last, places[span.program]) for span in spans],
        "rules": rules,
        "jumps": [spans[place].first for place in jumps],
        "restarts": restarts_in(run.history),
        "baseline": baseline,
        "note": _note(run, spans),
        "x": portraits.x,
        "x_label": portraits.x_label,
        "y_label": portraits.y_label,
        "legend": portraits.legend,
    }


def _typeset(run: StoredRun, program: Program) -> list[dict[str, Any]]:
    found = formulas(rounded(program, SHOWN_DIGITS), run.language)
    return [formula._asdict() | {"markup": typeset(formula)} for formula in found]


def _described(run: StoredRun, program: Program, birth: int, figures: Estimate) -> dict[str, Any]:
    return {
        "summary": f"{counted(len(program), 'node')}, {_measured(figures)}",
        "cost": figures.cost,
        "tree": lay_out(under_names(program, run.language))._asdict(),
        "changed": _in_drawing(_novelty(run, program, birth) if birth else range(0), program),
    }


def _measured(figures: Estimate) -> str:
    gap = "" if figures.gap is None else f", gap {figures.gap_text}"
    clipped = f", {figures.clipped_text} clipped" if figures.clipped_text else ""
    return f"cost {figures.cost_text}{gap}{clipped}"


def _note(run: StoredRun, spans: list[Span]) -> str:
    noun, sample = run.settings.learner.words.noun, run.settings.learner.words.sample
    if sample:
        note = f"To compare them fairly, all are scored again on the same {sample}."
    else:
        note = (
            f"To compare them fairly, each is scored again beside the best {noun} of the tables, "
            f"on the same held-out replicas. Its cost is that {noun}'s, plus the difference."
        )
    note += " The dots mark the largest jumps."
    if run.is_finished:
        note += (
            f" The {noun}s of the tables were chosen afterwards, and may have been simplified and "
            "tuned, so they need not be among these."
        )
    shown = sum(span.last - span.first + 1 for span in spans)
    if shown < len(run.history):
        note += f" To stay small, the page holds {shown:,} of the {len(run.history):,} generations."
    return note
