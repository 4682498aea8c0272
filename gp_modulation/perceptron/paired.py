"""The very lives that the fast evaluator draws, lived again in float64.

The fast evaluator gives an example along the teacher, along the rest of the student, and across
both. So here a vector has these three components, and the student is turned back into the plane
of the first two after each step. The rule is computed from its tree, by NumPy.
"""

import numpy as np

from gp_modulation.language.program import Program, compute
from gp_modulation.numerics.jit import kernel
from gp_modulation.numerics.simd import aligned_zeros
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron import world as rows
from gp_modulation.perceptron.model import generalisation_error, learned, shown
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World, draw_example, draw_student
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.scoring.task import age_weights

_TEACHER = np.array([1.0, 0.0, 0.0])


@kernel
def _draw(
    world: World, key: np.uint64, first: int, age: int, blocks: np.ndarray, scratch: np.ndarray
) -> None:
    """What the replicas from `first` on meet at this age. At age 0, their newborn students."""
    for block in range(len(blocks)):
        if age:
            draw_example(world, key, first + block * BLOCK, age, blocks[block], scratch)
        else:
            draw_student(world, key, first + block * BLOCK, blocks[block], scratch)


class _Draws:
    """The fast evaluator's random numbers for some replicas, one age at a time."""

    def __init__(self, task: Task, key: np.uint64, first: int, count: int) -> None:
        self._world, self._key, self._first, self._count = World.of(task), key, first, count
        blocks = (count + BLOCK - 1) // BLOCK
        self._blocks = aligned_zeros(blocks * self._world.stride).reshape(blocks, -1)
        self._scratch = aligned_zeros(5 * BLOCK)

    def turn_to(self, age: int) -> None:
        _draw(self._world, self._key, self._first, age, self._blocks, self._scratch)

    def row(self, row: int, stride: int | None = None) -> np.ndarray:
        """With the shape (replicas, 1, 1), or (replicas, units, 1) given the units' distance."""
        starts = [row + unit * stride for unit in range(self._world.units)] if stride else [row]
        columns = [self._blocks[:, at : at + BLOCK].ravel()[: self._count] for at in starts]
        return np.stack(columns, axis=1, dtype=float)[..., None]


def _in_plane(along: np.ndarray, rest: np.ndarray) -> np.ndarray:
    return np.concatenate((along, rest, 0 * rest), axis=-1)


def _seen_from(teacher: np.ndarray, student: np.ndarray) -> np.ndarray:
    """The student in axes of which the first is this teacher, and the second the student's rest."""
    along = (student * teacher).sum(axis=-1, keepdims=True)
    return _in_plane(along, np.linalg.norm(student - along * teacher, axis=-1, keepdims=True))


def paired_costs(
    program: Program, task: Task, key: np.uint64, first: int, count: int, halt: Halt
) -> np.ndarray:
    """The cost of each of the key's replicas, from `first` on. After a halt they mean nothing."""
    draws, costs = _Draws(task, key, first, count), np.zeros(count)
    draws.turn_to(0)
    J = _in_plane(*(draws.row(row, rows.STUDENT_ROWS) for row in (rows.R, rows.T)))
    with np.errstate(all="ignore"):
        for age, weight in enumerate(age_weights(task.objective, task.examples), 1):
            if halt.reason:
                break
            draws.turn_to(age)
            if task.teacher_moves:
                cos, sin, tilt = map(draws.row, (rows.COS, rows.SIN, rows.TILT))
                across = np.sqrt(np.maximum(0, 1 - tilt * tilt))
                J = _seen_from(np.concatenate((cos, sin * tilt, sin * across), axis=-1), J)
            b, z, chi2 = (draws.row(row, rows.UNIT_ROWS) for row in (rows.B, rows.Z, rows.CHI2))
            S, label = np.concatenate((b, z, np.sqrt(chi2)), axis=-1), draws.row(rows.LABEL)
            F = compute(program, shown(task, age, _TEACHER, J, S, label))
            J = _seen_from(_TEACHER, learned(task, J, F, S, label))
            costs += weight * generalisation_error(_TEACHER, J)
    return costs
