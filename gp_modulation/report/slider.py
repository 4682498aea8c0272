"""The data behind the page's slider: each generation's best tree, formula and F."""

from typing import Any

import numpy as np

from gp_modulation.analysis.situations import profile, typical_lengths
from gp_modulation.analysis.stored import StoredRun, changed_branch
from gp_modulation.errors import InputError
from gp_modulation.language.forest import Forest
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import infix
from gp_modulation.language.program import Program, rounded
from gp_modulation.report.history import thinned
from gp_modulation.report.plates import COLOURS
from gp_modulation.report.rule import FIELDS, shown_ages
from gp_modulation.report.trees import lay_out

_MOST_FRAMES, _MOST_NODES, _JUMPS, _REPLICAS = 400, 150_000, 5, 1024
_LEAST_JUMP = 0.002


def largest_jumps(costs: list[float]) -> list[int]:
    """The places at which the record cost falls the most, in order."""
    records = np.minimum.accumulate(costs)
    falls = 1 - records[1:] / records[:-1]
    return sorted(int(i) + 1 for i in np.argsort(-falls)[:_JUMPS] if falls[i] >= _LEAST_JUMP)


def _novelty(run: StoredRun, program: Program, generation: int) -> range:
    """What was new at the program's birth or, without stored parents, since the last best."""
    try:
        return next(run.ancestry(program, generation)).change
    except InputError:
        last = run.history[max(0, generation - 1)]
        return changed_branch(parse_program(last["best_program"]), program)


def slider_data(run: StoredRun, key: np.uint64) -> dict[str, Any]:
    largest = max(record["best_size"] for record in run.history)
    records = thinned(run.history, max(2, min(_MOST_FRAMES, _MOST_NODES // largest)))
    firsts = {record["best_program"]: record["generation"] for record in reversed(records)}
    places = {text: place for place, text in enumerate(firsts)}
    programs, ages = list(map(parse_program, firsts)), shown_ages(run.task)
    # The history's own figures come from different replicas, and jump by luck.
    costs = run.evaluator.costs(Forest.of(programs), key, run.task.affordable(_REPLICAS)).tolist()
    lengths, fields, rules = typical_lengths(programs, run.task, ages), FIELDS[::2], []
    for program, generation, cost, row in zip(
        programs, firsts.values(), costs, lengths, strict=True
    ):
        new = _novelty(run, program, generation)
        curves = profile(program, run.task, fields, row).tolist()
        rules.append(
            {
                "formula": infix(rounded(program, 3)),
                "fitness": -cost,
                "tree": lay_out(program)._asdict(),
                "changed": [new.start, new.stop] if generation else [0, 0],
                "curves": [
                    [float(f"{y:.3g}") if abs(y) < 1e300 else None for y in c] for c in curves
                ],
            }
        )
    frames = [(record["generation"], places[record["best_program"]]) for record in records]
    return {
        "frames": frames,
        "rules": rules,
        "jumps": largest_jumps([costs[place] for _, place in frames]),
        "ages": ages,
        "fields": fields.round(3).tolist(),
        "colours": COLOURS,
    }
