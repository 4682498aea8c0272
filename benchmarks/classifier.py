"""How fast `EvolvedClassifier` learns, on one core. It needs the `sklearn` extra."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np


def _seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def figures() -> Iterator[tuple[str, str, str]]:
    from sklearn.linear_model import SGDClassifier

    from gp_modulation.sklearn import EvolvedClassifier

    random = np.random.default_rng(0)
    for features, rows in ((20, 500_000), (200, 20_000), (2000, 200)):
        X = random.normal(size=(rows, features))
        y = X[:, 0] + random.normal(size=rows) > 0
        ours = rows / _seconds(partial(EvolvedClassifier().fit, X, y))
        theirs = rows / _seconds(partial(SGDClassifier(shuffle=False).partial_fit, X, y, [0, 1]))
        target = "200,000 rows a second" if features == 20 else ""
        measured = f"{ours:,.0f} rows a second; one pass of SGDClassifier, {theirs:,.0f}"
        yield f"EvolvedClassifier.fit, {features:,} features", target, measured
