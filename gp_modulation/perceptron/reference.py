"""Whole lives of explicit float64 vectors, on NumPy's random numbers, with DEAP's `gp.compile`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gp_modulation.language.primitives import to_function
from gp_modulation.language.program import Program
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron.language import PERCEPTRON
from gp_modulation.perceptron.model import dot, generalisation_error, learned, shown, unit, vote
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.task import age_weights

_NUMBERS_AT_ONCE = 2**18


class Lesson(NamedTuple):
    """One example in the lives of some students."""

    teacher: np.ndarray
    student: np.ndarray
    """Before it learns."""
    example: np.ndarray
    label: np.ndarray
    error: np.ndarray
    """e_g afterwards, shape (replicas,)."""


def lessons(
    program: Program, task: Task, replicas: int, random: np.random.Generator
) -> Iterator[Lesson]:
    """The lives of some students, one example at a time."""
    modulation, N = to_function(program, PERCEPTRON), task.unit_dimension
    shape = (replicas, task.units, N)
    B = unit(random.standard_normal(shape))
    J = unit(random.standard_normal(shape)) * task.start_length
    for age in range(1, task.examples + 1):
        B = _moved(B, task, age, random)
        S = random.standard_normal(shape)
        S = unit(S) * np.sqrt(N) if task.inputs == "sphere" else S
        sigma_B = _label(dot(B, S), task, random)
        with np.errstate(all="ignore"):
            F = modulation(**shown(task, age, B, J, S, sigma_B))
            before, J = J, learned(task, J, F, S, sigma_B)
            error = generalisation_error(B, J)
        yield Lesson(B, before, S, sigma_B, error)


def _moved(B: np.ndarray, task: Task, age: int, random: np.random.Generator) -> np.ndarray:
    if age in task.switch_at:
        return unit(random.standard_normal(B.shape))
    if not task.drift:
        return B
    push, cos = random.standard_normal(B.shape), 1 - task.drift / task.dimension
    return cos * B + np.sqrt(1 - cos**2) * unit(push - dot(push, B) * B)


def _label(b: np.ndarray, task: Task, random: np.random.Generator) -> np.ndarray:
    omega = task.field_correlation
    label = vote(omega * b + np.sqrt(1 - omega**2) * random.standard_normal(b.shape))
    return np.where(random.random(label.shape) < task.label_noise, -label, label)


def reference_score(
    program: Program, task: Task, replicas: int, seed: int, halt: Halt | None = None
) -> Score:
    """The program's score from explicit vectors. After a halt it is meaningless."""
    random, batch = np.random.default_rng(seed), max(1, _NUMBERS_AT_ONCE // task.dimension)
    curve, sums = np.zeros((2, task.examples)), np.zeros(2)
    weights = age_weights(task.objective, task.examples)
    for first in range(0, replicas, batch):
        costs = np.zeros(min(batch, replicas - first))
        for age, lesson in enumerate(lessons(program, task, len(costs), random), 1):
            if halt and halt.reason:
                break
            curve[:, age - 1] += lesson.error.sum(), (lesson.error**2).sum()
            costs += weights[age - 1] * lesson.error
        sums += costs.sum(), (costs**2).sum()
    return Score.from_sums(replicas, sums[0], sums[1], curve)
