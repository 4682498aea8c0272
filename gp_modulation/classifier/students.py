"""Linear students that follow one program, each telling one class from the rest."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_modulation.classifier.calibration import MOST_GUESSES, Guesses
from gp_modulation.classifier.kernel import INPUTS, WIDTH, Lesson, Student, learn
from gp_modulation.classifier.scales import SETTLING_AGES, Scales
from gp_modulation.common.errors import InputError
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.numerics.simd import aligned_zeros

MAX_FEATURES = 2000
MAX_MATRIX_BYTES = 2**31
"""Of all students together."""


@dataclass(eq=False)
class Students:
    """Plain arrays, so that they can be copied and saved. N counts a constant feature, the last."""

    codes: tuple[np.ndarray, np.ndarray]
    registers: int
    standardises: bool
    scales: Scales
    J: np.ndarray
    """The weights, (students, N)."""
    C: np.ndarray
    """(students, N, N)."""
    mistakes: np.ndarray
    guesses: Guesses
    early_rows: np.ndarray
    """Those that must be learnt again while the scales settle."""
    age: int = 0

    @classmethod
    def newborn(
        cls, program: Program, language: Language, count: int, features: int, standardises: bool
    ) -> Self:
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
        return cls(
            codes=(F, G),
            registers=code.registers,
            standardises=standardises,
            scales=Scales.as_given(features),
            J=np.zeros((count, N)),
            C=np.tile(np.eye(N), (count, 1, 1)),
            mistakes=np.zeros(count),
            guesses=Guesses.none(count),
            early_rows=np.empty((0, features)),
        )

    def linear_form(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the offsets that give the scores from features as they come."""
        weights = self.J[:, :-1] * self.scales.gain
        return weights, self.J[:, -1] - weights @ self.scales.centre

    def taught(self, features: np.ndarray, classes: np.ndarray, order: np.ndarray) -> Self:
        """A copy that has learnt these rows, in this order. `classes` has their classes' places."""
        students = deepcopy(self)
        for age in SETTLING_AGES if self.standardises else ():
            if students.age < age and len(order):
                first, order = np.split(order, [age - students.age])
                students._learn(features, classes, first)
                students.early_rows = np.vstack([students.early_rows, features[first]])
                if students.age == age:
                    students._learn_early_rows_anew()
        students._learn(features, classes, order)
        if not (np.isfinite(students.J).all() and np.isfinite(students.C).all()):
            raise _overflow("the last row")
        return students

    def _learn(self, features: np.ndarray, classes: np.ndarray, order: np.ndarray) -> None:
        before, scores, latest = self.scales, np.empty(len(order)), []
        for i in range(len(self.J)):
            self.scales = deepcopy(before)  # they change in the same way for each student
            lesson = self._lesson(i, features, classes, order)
            self.mistakes[i], learnt = self._pass(
                i, lesson, self.age, self.mistakes[i], self.standardises, scores
            )
            if learnt < len(order):
                raise _overflow(f"row {order[learnt]}")
            latest.append(scores[-MOST_GUESSES:].copy())
        self.age += len(order)
        self.guesses = self.guesses.extended(np.transpose(latest), classes[order[-MOST_GUESSES:]])

    def _learn_early_rows_anew(self) -> None:
        """The mistakes and guesses stand, since they were made before each row was known."""
        order = np.arange(self.age)
        self.J[:], self.C[:] = 0, np.eye(self.J.shape[1])
        for i in range(len(self.J)):
            lesson = self._lesson(i, self.early_rows, self.guesses.classes, order)
            _, learnt = self._pass(i, lesson, 0, 0.0, False, np.empty(self.age))
            if learnt < self.age:
                raise _overflow(f"one of the first {self.age} rows")
        if self.age == SETTLING_AGES[-1]:
            self.early_rows = self.early_rows[:0].copy()

    def _lesson(
        self, i: int, features: np.ndarray, classes: np.ndarray, order: np.ndarray
    ) -> Lesson:
        """Of two classes, a single student learns the second."""
        own = 1 if len(self.J) == 1 else i
        return Lesson(_read_only(features), np.where(classes == own, 1.0, -1.0), order)

    def _pass(
        self, i: int, lesson: Lesson, age: int, mistakes: float, adapts: bool, scores: np.ndarray
    ) -> tuple[float, int]:
        registers = aligned_zeros(2 * (self.registers + 1) * WIDTH).reshape(2, -1)
        student = Student(self.J[i], self.C[i], self.scales)
        return learn(self.codes, registers, student, lesson, age, mistakes, adapts, scores)


def _overflow(where: str) -> InputError:
    return InputError(
        f"the weights are no longer finite at {where}, so none of these rows was learnt; "
        "choose another rule"
    )


def _read_only(array: np.ndarray) -> np.ndarray:
    """Memory maps are read-only, and numba would compile once more for them."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
