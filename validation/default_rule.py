"""That the search finds a rule as good as the default one of `EvolvedClassifier`.

It needs the `sklearn` extra.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gp_modulation.sklearn import EvolvedClassifier
from validation import Claim
from validation._studies import study

SHORT = "F = mills(exp(u * exp(-1.967 * m))), G = 0.6721 * mills(sqrt(z))"
"""The program of 13 nodes from the run that gave the default one."""


def _print_limits() -> None:
    random = np.random.default_rng(0)
    for rows, features in ((3000, 300), (500_000, 10)):
        counts = np.zeros(2)
        for _ in range(5):
            X = random.normal(size=(rows, features))
            y = X @ random.normal(size=features) > 0
            models = [EvolvedClassifier(rule, standardise=False) for rule in (None, "probit")]
            counts += [model.fit(X, y).mistakes_[0] for model in models]
        excess = f"{counts[0] / counts[1] - 1:+.0%} mistakes against probit"
        print(f"Without noise, in {rows:,} rows of {features} features: {excess}")


def claims(work: Path) -> Iterator[Claim]:
    _print_limits()
    (run,) = study(work / "classifier-mixture", "classifier-mixture", [1])
    gap = run.result["cost"] / run.result["known"]["shipped"]["cost"] - 1
    claim = "`gpmod run classifier-mixture` matches `shipped`"
    yield claim, "at most 1% more", f"{gap:+.2%}", gap <= 0.01
