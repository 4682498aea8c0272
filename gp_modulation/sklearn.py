"""An evolved learning rule as a scikit-learn classifier. It needs the `sklearn` extra."""

import warnings
from typing import Any, Self

import numpy as np

from gp_modulation.api.boundary import rule_source
from gp_modulation.classifier.students import Students
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.reading import program_of
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import Program
from gp_modulation.problems.built_in.classifier import Classifier
from gp_modulation.problems.traced import Description

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "gp_modulation.sklearn needs scikit-learn 1.6 or later: install gp-modulation[sklearn]"
    ) from error

__all__ = ["EvolvedClassifier"]

_LANGUAGE = Description.model_validate(
    {"name": "Classifier", "settings": {}}
    | {key: getattr(Classifier, key) for key in ("rules", "known", "worst")}
).language


class EvolvedClassifier(ClassifierMixin, BaseEstimator):
    """A linear classifier that learns in one pass, by an evolved rule with no rate to tune.

    It expects standardised features, at most 2,000 of them, since it keeps a matrix of features ×
    features. With several classes it keeps one for each, which learns it against the rest.

    Parameters
    ----------
    rule : run, path, text or dict, default=None
        A run of the `classifier` problem or its directory, a program such as "F = …, G = …", or
        the name of a known one. By default it is "shipped", the one that comes with the package.
    shuffle : bool or "auto", default="auto"
        Whether `fit` shuffles the rows, always in the same way. "auto" does so only if they are
        grouped by class. `partial_fit` never shuffles.

    Attributes
    ----------
    classes_, coef_, intercept_, n_features_in_, feature_names_in_
        As for `SGDClassifier`.
    mistakes_ : array with a number for each row of `coef_`
        How many rows it got wrong just before it learnt them. A tie counts ½.
    rule_ : str
        The program that it follows.
    """

    _students: Students

    def __init__(self, rule: Any = None, *, shuffle: bool | str = "auto") -> None:
        self.rule = rule
        self.shuffle = shuffle

    def fit(self, X: Any, y: Any) -> Self:
        """Forget all, and learn each row once."""
        if self.shuffle not in (True, False, "auto"):
            raise InputError(f'shuffle should be True, False or "auto", not {self.shuffle!r}')
        if self.__sklearn_is_fitted__():
            del self._students
        X, y = self._validated(X, y)
        return self._learn(X, y, self._newborn(X, y), self.shuffle)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on learning, from these rows in their order. The first call needs all `classes`."""
        X, y = self._validated(X, y)
        if not self.__sklearn_is_fitted__():
            if classes is None:
                raise InputError("classes must be passed on the first call to partial_fit")
            return self._learn(X, y, self._newborn(X, classes), False)
        if classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise InputError(f"classes={classes!r} is not the same as before: {self.classes_!r}")
        return self._learn(X, y, self._students, False)

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each row and class. With two classes, only that of the second."""
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest score."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_students")

    def _validated(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        is_first = not self.__sklearn_is_fitted__()
        X, y = validate_data(self, X, y, reset=is_first, dtype=np.float64, order="C")
        if is_first:
            check_classification_targets(y)
        return X, y

    def _newborn(self, X: np.ndarray, labels: Any) -> Students:
        self.classes_ = unique_labels(labels)
        count, program = len(self.classes_), _program(self.rule)
        if count < 2:
            raise InputError(f"there must be at least two classes, but there is {count} class")
        self.rule_ = program_text(program, _LANGUAGE, infix)
        self._squares, self._has_warned = np.zeros(X.shape[1]), False
        return Students.newborn(program, _LANGUAGE, 1 if count == 2 else count, X.shape[1])

    def _learn(self, X: np.ndarray, y: np.ndarray, students: Students, shuffle: Any) -> Self:
        if len(unknown := y[~np.isin(y, self.classes_)]):
            raise InputError(f"y holds {unknown.tolist()[0]!r}, which is not in {self.classes_!r}")
        places, order = np.searchsorted(self.classes_, y), np.arange(len(y))
        if _are_grouped(places) if shuffle == "auto" else shuffle:
            np.random.RandomState(0).shuffle(order)  # whose numbers no version of NumPy changes
        squares = self._squares + np.einsum("ij,ij->j", X, X)
        self._warn_unless_standardised(squares, students.age + len(X))
        students = students.taught(X, places - (len(self.classes_) == 2), order)
        self._students, self._squares, self.mistakes_ = students, squares, students.mistakes.copy()
        self.coef_, self.intercept_ = students.J[:, :-1].copy(), students.J[:, -1].copy()
        return self

    def _warn_unless_standardised(self, squares: np.ndarray, rows: int) -> None:
        """A few rows may be large or small by chance, so they are given more room."""
        sizes = np.sqrt(squares[squares > 0] / rows)
        if self._has_warned or not len(sizes):
            return
        if sizes.max() > 3 + 30 / np.sqrt(rows) or (rows >= 10 and np.median(sizes) < 0.1):
            self._has_warned = True
            warnings.warn(
                "EvolvedClassifier expects standardised features, but their root mean squares go "
                f"from {sizes.min():.3g} to {sizes.max():.3g}; put a StandardScaler before it",
                stacklevel=4,
            )


def _program(rule: Any) -> Program:
    return program_of(rule_source("shipped" if rule is None else rule), _LANGUAGE)


def _are_grouped(classes: np.ndarray) -> bool:
    """Whether the class changes far less often from row to row than it would in a random order."""
    expected = len(classes) - (np.bincount(classes) ** 2).sum() / len(classes)
    return bool(np.count_nonzero(np.diff(classes)) < expected - 2 * np.sqrt(expected))
