"""The situations that a rule's students meet, and what the rule makes of them."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program, compute, expand
from gp_modulation.perceptron.kernel import Workspace, simulate
from gp_modulation.perceptron.language import PERCEPTRON
from gp_modulation.perceptron.model import dot, vote
from gp_modulation.perceptron.reference import lessons
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import R, T, World
from gp_modulation.scoring.sums import BLOCK, CURVE

Terminals = dict[str, np.ndarray]

_NUMBERS = 2 * 10**7  # random numbers that the explicit simulation may draw
_REPLICAS, _OLDEST = 8, 2000


def in_plane(h: np.ndarray, length: np.ndarray, square: np.ndarray) -> Terminals:
    """h, with a J of this length and an S of this S·S. Two dimensions hold all that a rule sees."""
    h, length, square = np.broadcast_arrays(h, length, square)
    rest = np.sqrt(np.maximum(square - h * h, 0))
    return {"h": h, "J": np.concatenate((length, 0 * h), -1), "S": np.concatenate((h, rest), -1)}


def met_in_life(program: Program, task: Task) -> Terminals:
    """The terminals of some lives, with the shape (ages, replicas, units, 1 or 2)."""
    ages = min(task.examples, _OLDEST, _NUMBERS // (_REPLICAS * task.dimension))
    met = []
    life = lessons(program, task, _REPLICAS, np.random.default_rng(0))
    for age, lesson in enumerate(islice(life, ages), 1):
        J, S = lesson.student, lesson.example
        with np.errstate(all="ignore"):
            length = np.sqrt(dot(J, J))
            h = dot(J, S) / length
        others = {"h2": np.roll(h, -1, 1), "h3": np.roll(h, -2, 1)}
        others["t"] = np.full_like(h, age / task.dimension)
        others["rho"] = dot(J, lesson.teacher) / length
        met.append(
            in_plane(h, length, dot(S, S)) | others | {"sigma_B": lesson.label, "sigma_J": vote(h)}
        )
    return {name: np.stack([terminals[name] for terminals in met]) for name in met[0]}


def typical_lengths(programs: Sequence[Program], task: Task, ages: Sequence[int]) -> np.ndarray:
    """The median |J| of living students at each age, shape (programs, ages); NaN if none lives."""
    code, lengths = compile_forest(Forest.of(map(expand, programs), PERCEPTRON)), []
    for age in ages:
        world, count = World.of(task)._replace(examples=age), len(code.spans)
        space, sums = Workspace.of(world, count, code.registers, BLOCK), np.zeros((count, CURVE))
        never = np.zeros(1, np.uint8)
        simulate(world, np.uint64(0), 0, BLOCK, code.words, code.spans, sums, space, never)
        found = np.hypot(space.students[:, 0, R : R + BLOCK], space.students[:, 0, T : T + BLOCK])
        lengths.append(np.ma.median(np.ma.masked_invalid(found), axis=1).filled(np.nan))
    return np.array(lengths, float).T[code.distinct]


def profile(
    program: Program, task: Task, fields: np.ndarray, ages: Sequence[int], lengths: np.ndarray
) -> np.ndarray:
    """F against σ_B·h at these ages and lengths of J, with the shape (ages, fields).

    It is averaged over σ_B = ±1. A committee's other two units are taken to disagree, so that this
    one decides.
    """
    label = np.array([1.0, -1.0])[:, None, None, None]
    terminals = in_plane(
        label * fields[:, None], lengths[:, None, None], np.array(task.unit_dimension)
    )
    h = terminals["h"]
    terminals |= {
        "sigma_B": label,
        "sigma_J": np.where(h >= 0, 1.0, -1.0),
        "h2": label,
        "h3": -label,
        "t": np.reshape(ages, (-1, 1, 1)) / task.dimension,
    }
    with np.errstate(all="ignore"):
        return np.broadcast_to(compute(program, terminals), h.shape).mean(axis=0)[..., 0]
