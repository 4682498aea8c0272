"""One student's pass over given rows. It does what `problems/classifier.py` does for a table.

The rules run in float32 on the machine, as in a search. The student is kept in float64.
"""

import numpy as np

from gp_modulation.language import machine
from gp_modulation.numerics.jit import kernel, loop
from gp_modulation.numerics.simd import splat, store

WIDTH = 64
"""The fewest lanes that the machine runs on. All of them hold the same numbers here."""
INPUTS = ("z", "V", "t", "u", "m")


@kernel
def learn(
    codes: tuple[np.ndarray, np.ndarray],
    registers: np.ndarray,
    features: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    J: np.ndarray,
    C: np.ndarray,
    age: int,
    mistakes: float,
) -> tuple[float, int]:
    """Change J and C. Returns the mistakes so far, and how many rows were learnt with finite steps.

    `codes` and `registers` are those of F and G. A rule's value goes into its last register.
    """
    N = len(J)
    x, d = np.empty(N), np.empty(N)
    for rule in range(2):
        machine.set_constants(codes[rule], registers[rule], len(INPUTS), WIDTH)
    for count, row in enumerate(order):
        for i in range(N - 1):
            x[i] = labels[row] * features[row, i]
        x[N - 1] = labels[row]
        for i in range(N):
            d[i] = 0.0
        for i in range(N):  # C is symmetric, and by rows this sum runs on vectors
            _add_multiple(d, x[i], C[i])
        u, V = _dot(J, x), _dot(d, x)
        width = np.sqrt(abs(V) + 1e-20)
        age += 1
        mistakes += 0.0 if u > 0 else 0.5 if u == 0 else 1.0
        inputs = u / width, V, age / N, u, (mistakes + 1) / (age + 2)

        step = _value(codes[0], registers[0], inputs) / width
        shrink = _value(codes[1], registers[1], inputs) / V
        if not np.isfinite(step + shrink + u + V):
            return mistakes, count
        _add_multiple(J, step, d)
        for i in range(N):
            for j in range(N):
                C[i, j] -= shrink * (d[i] * d[j])  # in this order it stays exactly symmetric
    return mistakes, len(order)


@loop
def _value(code: np.ndarray, registers: np.ndarray, inputs: tuple[float, ...]) -> float:
    for register, value in enumerate(inputs):
        store(registers, register * WIDTH, splat(np.float32(value), WIDTH))
    out = registers[len(registers) - WIDTH :]
    machine.execute(code[1 + code[0] :], registers, out, WIDTH)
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
