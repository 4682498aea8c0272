"""An evolved learning rule as a scikit-learn classifier. It needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np

from gp_modulation.api.boundary import rule_source
from gp_modulation.classifier.students import Students
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.reading import program_of
from gp_modulation.language.memory import remembers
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

    It takes features as they come, at most 2,000 of them, since it keeps a matrix of features ×
    features. With several classes it keeps one for each, which learns it against the rest.

    Parameters
    ----------
    rule : run, path, text or dict, default=None
        A run of the `classifier` problem or its directory, a program such as "F = …, G = …", or
        the name of a known one. By default it is "shipped", the one that comes with the package.
    shuffle : bool or "auto", default="auto"
        Whether `fit` shuffles the rows, always in the same way. "auto" does so only if they are
        grouped by class. `partial_fit` never shuffles.
    standardise : bool, default=True
        Whether it finds each feature's centre and unit as the rows come. With False they must
        have the mean 0 and the variance 1 already, and it learns as the `classifier` problem does.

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

    def __init__(
        self, rule: Any = None, *, shuffle: bool | str = "auto", standardise: bool = True
    ) -> None:
        self.rule = rule
        self.shuffle = shuffle
        self.standardise = standardise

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
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest score."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, calibrated on the latest rows just before it learnt them."""
        scores = self._scores(X)
        return self._students.guesses.probabilities(scores)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_students")

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_

    def _validated(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        is_first = not self.__sklearn_is_fitted__()
        X, y = validate_data(self, X, y, reset=is_first, dtype=np.float64, order="C")
        if is_first:
            check_classification_targets(y)
        return X, y

    def _newborn(self, X: np.ndarray, labels: Any) -> Students:
        if self.standardise not in (True, False):
            raise InputError(f"standardise should be True or False, not {self.standardise!r}")
        self.classes_ = unique_labels(labels)
        count, program = len(self.classes_), _program(self.rule)
        if count < 2:
            raise InputError(f"there must be at least two classes, but there is {count} class")
        self.rule_ = program_text(program, _LANGUAGE, infix)
        students = 1 if count == 2 else count
        return Students.newborn(program, _LANGUAGE, students, X.shape[1], bool(self.standardise))

    def _learn(self, X: np.ndarray, y: np.ndarray, students: Students, shuffle: Any) -> Self:
        if len(unknown := y[~np.isin(y, self.classes_)]):
            raise InputError(f"y holds {unknown.tolist()[0]!r}, which is not in {self.classes_!r}")
        places, order = np.searchsorted(self.classes_, y), np.arange(len(y))
        if _are_grouped(places) if shuffle == "auto" else shuffle:
            np.random.RandomState(0).shuffle(order)  # whose numbers no version of NumPy changes
        self._students = students.taught(X, places, order)
        self.coef_, self.intercept_ = self._students.linear_form()
        self.mistakes_ = self._students.mistakes.copy()
        return self


def _program(rule: Any) -> Program:
    program = program_of(rule_source("shipped" if rule is None else rule), _LANGUAGE)
    if any(map(remembers, program)):
        raise InputError("EvolvedClassifier cannot follow a rule that uses average or previous")
    return program


def _are_grouped(classes: np.ndarray) -> bool:
    """Whether the class changes far less often from row to row than it would in a random order."""
    expected = len(classes) - (np.bincount(classes) ** 2).sum() / len(classes)
    return bool(np.count_nonzero(np.diff(classes)) < expected - 2 * np.sqrt(expected))
