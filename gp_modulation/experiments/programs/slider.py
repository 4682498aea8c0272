"""The data behind the page's slider: each generation's best program, and a picture of its work."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.programs.ancestry import largest_jumps
from gp_modulation.experiments.programs.stored import StoredRun, changed_branch
from gp_modulation.language.exports import under_names
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import equations
from gp_modulation.language.program import Program, rounded, trees
from gp_modulation.report.figures import COLOURS, thinned
from gp_modulation.report.terminal import brief
from gp_modulation.report.trees import lay_out

_MOST_FRAMES, _MOST_NODES, _REPLICAS = 400, 150_000, 1024


class Portraits(NamedTuple):
    """A few curves for each program, all over the same horizontal axis."""

    x: Sequence[float]
    x_label: str
    y_label: str
    legend: list[str]
    curves: Sequence[np.ndarray]
    """For each program, with the shape (len(legend), len(x))."""


def _novelty(run: StoredRun, program: Program, generation: int) -> range:
    """What was new at the program's birth or, without stored parents, since the last best."""
    try:
        return next(run.ancestry(program, generation)).change
    except InputError:
        last = run.history[max(0, generation - 1)]
        return changed_branch(parse_program(last["best_program"], run.language), program)


def _in_drawing(change: range, program: Program) -> list[int]:
    """Where a range of nodes lies once each of several trees has a name as its root."""
    ends = list(accumulate(map(len, trees(program))))
    if len(ends) == 1 or not change:
        return [change.start, change.stop]
    first, last = (point + 1 + bisect_right(ends, point) for point in (change[0], change[-1]))
    return [first, last + 1]


def _finite(value: float) -> float | None:
    return float(f"{value:.3g}") if abs(value) < 1e300 else None


def slider_data(
    run: StoredRun, key: np.uint64, portray: Callable[[list[Program]], Portraits]
) -> dict[str, Any]:
    largest = max(record["best_size"] for record in run.history)
    records = thinned(run.history, max(2, min(_MOST_FRAMES, _MOST_NODES // largest)))
    firsts = {record["best_program"]: record["generation"] for record in reversed(records)}
    places = {text: place for place, text in enumerate(firsts)}
    programs, scorer = [parse_program(text, run.language) for text in firsts], run.scorer
    # The history's own figures come from different replicas, and jump by luck.
    costs = scorer.costs(scorer.forest(programs), key, scorer.affordable(_REPLICAS)).tolist()
    portraits, rules = portray(programs), []
    for program, generation, cost, curves in zip(
        programs, firsts.values(), costs, portraits.curves, strict=True
    ):
        new = _novelty(run, program, generation) if generation else range(0)
        rules.append(
            {
                "formula": "\n".join(equations(rounded(program, 3), run.language)),
                "summary": f"fitness {brief(-cost)}, {len(program)} nodes",
                "fitness": -cost,
                "tree": lay_out(under_names(program, run.language))._asdict(),
                "changed": _in_drawing(new, program),
                "curves": [list(map(_finite, curve)) for curve in curves.tolist()],
            }
        )
    frames = [(record["generation"], places[record["best_program"]]) for record in records]
    return {
        "frames": frames,
        "rules": rules,
        "jumps": largest_jumps([costs[place] for _, place in frames]),
        "x": portraits.x,
        "x_label": portraits.x_label,
        "y_label": portraits.y_label,
        "legend": portraits.legend,
        "colours": COLOURS,
    }
