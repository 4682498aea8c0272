"""Other on-line classifiers. Each guesses a row's label, and then learns from it.

Each gives its *margins*: its score of each row before it learns that row, times the label.
"""

import math
from collections.abc import Callable
from itertools import product

import numba
import numpy as np
from river import linear_model
from sklearn.linear_model import SGDClassifier
from vowpalwabbit import Workspace

Rival = Callable[[np.ndarray, np.ndarray], np.ndarray]

_AROW, _PROBIT, _SCW_I, _SCW_II = range(4)


@numba.njit
def _steps(kind: int, u: float, V: float, rate: float, phi: float) -> tuple[float, float]:
    """α and β of J ← J + αCx and C ← C − β(Cx)(Cx)ᵀ, for the margin u and its variance V."""
    if kind == _AROW:  # Crammer, Kulesza and Dredze, 2009
        return (max(0, 1 - u) / (V + rate), (u < 1) / (V + rate))
    if kind == _PROBIT:  # Opper's on-line Bayes, with noise of the variance `rate` in the field
        y = u / math.sqrt(V + rate)
        mills = -y
        if y > -30:
            mills = math.sqrt(2 / math.pi) * math.exp(-y * y / 2) / math.erfc(-y / math.sqrt(2))
        return mills / math.sqrt(V + rate), mills * (mills + y) / (V + rate)
    if kind == _SCW_I:  # Wang, Zhao and Hoi, 2012
        psi, zeta = 1 + phi**2 / 2, 1 + phi**2
        root = math.sqrt(u * u * phi**4 / 4 + V * phi**2 * zeta)
        alpha = min(rate, max(0, (root - u * psi) / (V * zeta)))
    else:
        n = V + 1 / (2 * rate)
        gamma = phi * math.sqrt((phi * u * V) ** 2 + 4 * n * V * (n + V * phi**2))
        alpha = max(0, (gamma - 2 * u * n - phi**2 * u * V) / (2 * (n * n + n * V * phi**2)))
    pull = alpha * V * phi
    return alpha, alpha * phi / ((math.sqrt(pull * pull + 4 * V) - pull) / 2 + pull)


@numba.njit
def _with_matrix(rows: np.ndarray, kind: int, rate: float, phi: float) -> np.ndarray:
    N, margins = rows.shape[1], np.empty(len(rows))
    J, C = np.zeros(N), np.eye(N)
    for age in range(len(rows)):
        x = rows[age]
        d, margins[age] = C @ x, J @ x
        alpha, beta = _steps(kind, margins[age], max(x @ d, 1e-30), rate, phi)
        for i in range(N if alpha > 0 else 0):
            J[i] += alpha * d[i]
            for j in range(N):
                C[i, j] -= beta * d[i] * d[j]
    return margins


def _classic(kind: int, rate: float, phi: float = 0.0) -> Rival:
    def margins(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        rows = y[:, None] * np.column_stack([X, np.ones(len(X))])
        return _with_matrix(np.ascontiguousarray(rows), kind, rate, phi)

    return margins


_RATES = [2 ** (power / 2) for power in range(-8, 17)]
_SCW_GRID = list(product([2.0**power for power in range(-6, 4)], [0.25, 0.5, 0.75, 1.0, 1.5, 2.0]))

CLASSICS: dict[str, dict[str, Rival]] = {
    "AROW": {f"r = {r:.3g}": _classic(_AROW, r) for r in _RATES},
    "probit Bayes": {f"σ² = {noise:.3g}": _classic(_PROBIT, noise) for noise in _RATES},
    "SCW": {
        f"{name}, C = {C:.3g}, φ = {phi:g}": _classic(kind, C, phi)
        for name, kind in (("I", _SCW_I), ("II", _SCW_II))
        for C, phi in _SCW_GRID
    },
}
"""Each at the settings of a grid. They start with C = I: another scale equals another rate."""


def _river(model_class: type) -> Rival:
    def margins(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        model, found = model_class(), []
        for row, label in zip(X.tolist(), y.tolist(), strict=True):
            x = dict(enumerate(row))
            found.append(label * (model.predict_proba_one(x)[True] - 0.5))
            model.learn_one(x, label > 0)
        return np.array(found)

    return margins


def _vowpal_wabbit(options: str) -> Rival:
    def margins(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        model, found = Workspace(f"--quiet {options}"), []
        for row, label in zip(X.tolist(), y.tolist(), strict=True):
            features = " ".join(f"x{i}:{value:.7g}" for i, value in enumerate(row))
            found.append(label * model.predict(f"| {features}"))
            model.learn(f"{label:g} | {features}")
        model.finish()
        return np.array(found)

    return margins


def _sgd_classifier(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    model, found = SGDClassifier(), np.zeros(len(y))
    for i in range(len(y)):
        if i:
            found[i] = y[i] * (model.coef_[0] @ X[i] + model.intercept_[0])
        model.partial_fit(X[i : i + 1], y[i : i + 1], classes=None if i else [-1, 1])
    return found


PEERS: dict[str, dict[str, Rival]] = {
    "river": {
        name: _river(getattr(linear_model, name))
        for name in ("LogisticRegression", "Perceptron", "PAClassifier", "ALMAClassifier")
    },
    "Vowpal Wabbit": {
        f"{loss} loss": _vowpal_wabbit(f"--loss_function {loss}")
        for loss in ("squared", "logistic")
    },
    "scikit-learn": {"SGDClassifier": _sgd_classifier},
}
"""Each library's linear classifiers, at their defaults."""
