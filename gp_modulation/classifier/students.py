"""Linear students that follow one program, each telling one class from the rest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gp_modulation.classifier.kernel import INPUTS, WIDTH, learn
from gp_modulation.common.errors import InputError
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.numerics.simd import aligned_zeros

MAX_FEATURES = 2000
MAX_MATRIX_BYTES = 2**31
"""Of all students together."""


@dataclass(frozen=True, eq=False)
class Students:
    """Plain arrays, so that they can be copied and saved. N counts a constant feature, the last."""

    codes: tuple[np.ndarray, np.ndarray]
    registers: int
    J: np.ndarray
    """The weights, (students, N)."""
    C: np.ndarray
    """(students, N, N)."""
    mistakes: np.ndarray
    age: int = 0

    @classmethod
    def newborn(cls, program: Program, language: Language, count: int, features: int) -> Self:
        assert tuple(atom.name for atom in language.registers) == INPUTS
        N = features + 1
        if features > MAX_FEATURES:
            raise InputError(
                f"{features:,} features are more than the limit of {MAX_FEATURES:,}, since a "
                "matrix of features × features is kept; reduce them first, as with PCA"
            )
        if 8 * count * N * N > MAX_MATRIX_BYTES:
            raise InputError(
                f"a matrix of {N:,} × {N:,} for each of {count:,} classes is more than the limit "
                f"of {MAX_MATRIX_BYTES // 2**30} GB"
            )
        code = compile_forest(Forest.of([program], language))
        F, G = (code.words[start:end].copy() for start, end in code.spans[0].reshape(2, 2))
        J, C = np.zeros((count, N)), np.tile(np.eye(N), (count, 1, 1))
        return cls((F, G), code.registers, J, C, np.zeros(count))

    def taught(self, features: np.ndarray, classes: np.ndarray, order: np.ndarray) -> Self:
        """After these rows, in this order. A student says +1 where `classes` gives its place."""
        J, C, mistakes = self.J.copy(), self.C.copy(), self.mistakes.copy()
        registers = aligned_zeros(2 * (self.registers + 1) * WIDTH).reshape(2, -1)
        rows = _read_only(features)
        codes = tuple(map(_read_only, self.codes))
        for i in range(len(J)):
            labels = np.where(classes == i, 1.0, -1.0)
            mistakes[i], learnt = learn(
                codes, registers, rows, labels, order, J[i], C[i], self.age, mistakes[i]
            )
            if learnt < len(order) or not (np.isfinite(J[i]).all() and np.isfinite(C[i]).all()):
                raise InputError(
                    f"the weights are no longer finite at row {order[min(learnt, len(order) - 1)]}"
                    ", so none of these rows was learnt; standardise the features, or choose "
                    "another rule"
                )
        return replace(self, J=J, C=C, mistakes=mistakes, age=self.age + len(order))


def _read_only(array: np.ndarray) -> np.ndarray:
    """Memory maps are read-only, and numba would compile once more for them."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
