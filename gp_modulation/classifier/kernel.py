"""One student's pass over given rows. It does what `problems/classifier.py` does for a table.

The rules run in float32 on the machine, as in a search. The student is kept in float64.
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.classifier.scales import Scales, adapt, observe, standardise
from gp_modulation.language import machine
from gp_modulation.numerics.jit import kernel, loop
from gp_modulation.numerics.simd import splat, store

WIDTH = 64
"""The fewest lanes that the machine runs on. All of them hold the same numbers here."""
INPUTS = ("z", "V", "t", "u", "m")
_NO_DOUBT = 1e-13
"""A smaller share of a newborn's V is rounding error. Many copies of one row can lead there."""


class Student(NamedTuple):
    """What a pass changes."""

    J: np.ndarray
    C: np.ndarray
    scales: Scales


class Lesson(NamedTuple):
    """Rows, their labels of ±1, and which of them to learn in which order."""

    features: np.ndarray
    labels: np.ndarray
    order: np.ndarray


@kernel
def learn(
    codes: tuple[np.ndarray, np.ndarray],
    registers: np.ndarray,
    student: Student,
    lesson: Lesson,
    age: int,
    mistakes: float,
    adapts: bool,
    scores: np.ndarray,
) -> tuple[float, int]:
    """Returns the mistakes so far, and how many rows were learnt with finite steps.

    `codes` and `registers` are those of F and G. A rule's value goes into its last register.
    `adapts` says whether the scales follow the rows. `scores` gets each row's before it is learnt.
    """
    J, C, scales = student
    N = len(J)
    x, d = np.ones(N), np.zeros(N)
    shrink, along = 0.0, np.zeros(N)  # C's change waits for the next row, to save a sweep over C
    for rule in range(2):
        machine.set_constants(codes[rule], registers[rule], len(INPUTS), WIDTH, WIDTH)
    for count, place in enumerate(lesson.order):
        row, label = lesson.features[place], lesson.labels[place]
        standardise(scales, row, x)
        scores[count] = _dot(J, x)
        u = label * scores[count]
        age += 1
        mistakes += 0.0 if u > 0 else 0.5 if u == 0 else 1.0
        if adapts and observe(scales, row, age):
            _sweep(C, shrink, along, x, d)
            shrink = 0.0
            adapt(scales, age, J, C)
            standardise(scales, row, x)
            u = label * _dot(J, x)

        _sweep(C, shrink, along, x, d)
        shrink, V = 0.0, _dot(d, x)
        if abs(V) < _NO_DOUBT * _dot(x, x):
            continue
        width = np.sqrt(abs(V) + 1e-20)
        inputs = u / width, V, age / N, u, (mistakes + 1) / (age + 2)

        step = _value(codes[0], registers[0], inputs) / width
        shrink = _value(codes[1], registers[1], inputs) / V
        if not np.isfinite(step + shrink + u + V):
            return mistakes, count
        _add_multiple(J, label * step, d)
        along, d = d, along
    _sweep(C, shrink, along, x, d)
    return mistakes, len(lesson.order)


@loop
def _sweep(C: np.ndarray, shrink: float, along: np.ndarray, x: np.ndarray, d: np.ndarray) -> None:
    """C ← C − shrink · along · alongᵀ, and then d ← Cx."""
    for i in range(len(d)):
        d[i] = 0.0
    for i in range(len(d)):
        line, along_i, x_i = C[i], along[i], x[i]
        for j in range(len(d)):
            line[j] -= shrink * (along_i * along[j])  # in this order C stays exactly symmetric
            d[j] += x_i * line[j]  # and so Cx can be summed by rows, which runs on vectors


@loop
def _value(code: np.ndarray, registers: np.ndarray, inputs: tuple[float, ...]) -> float:
    for register, value in enumerate(inputs):
        store(registers, register * WIDTH, splat(np.float32(value), WIDTH))
    out = registers[len(registers) - WIDTH :]
    machine.execute(code[1 + code[0] :], registers, out, WIDTH, WIDTH)
    return out[0]


@loop
def _add_multiple(total: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += factor * vector[i]


@loop
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
