"""The theory against known large-N values, and the Bayesian learners against reference scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import gp_modulation as gpm
from gp_modulation.perceptron.theory.sights import ranking
from validation import Claim

# The rule, its settings, e_g at t = 1, 2, 5, 10, 20 and 100, and the large-t law.
CURVES: list[tuple[str, dict[str, Any], list[float], float, float]] = [
    ("hebb", {}, [0.2856, 0.2308, 0.1626, 0.1201, 0.08698, 0.03969], 0.3989, 1 / 2),
    ("perceptron", {}, [0.3192, 0.2597, 0.1822, 0.1376, 0.1060, 0.06051], 0.2781, 1 / 3),
    (
        "adatron",
        {"task.start_length": 1},
        [0.4105, 0.3415, 0.2163, 0.1290, 0.07003, 0.01482],
        1.5,
        1,
    ),
    ("optimal", {}, [0.2711, 0.2042, 0.1196, 0.07117, 0.03939, 0.008623], 0.8834, 1),
    ("bayes", {}, [0.2544, 0.1745, 0.08394, 0.04357, 0.02201, 0.004416], 0.4417, 1),
    ("gibbs", {}, [0.3384, 0.2403, 0.1180, 0.06153, 0.03111, 0.006246], 0.6247, 1),
]
# A key of the task, its value, and the large-t law of `optimal`.
NOISY_LAWS = [
    ("label_noise", 0.05, 1.332, 1),
    ("label_noise", 0.1, 1.834, 1),
    ("label_noise", 0.2, 3.591, 1),
    ("field_correlation", 0.99, 0.1424, 1 / 2),
    ("field_correlation", 0.9, 0.2780, 1 / 2),
    ("drift", 1e-6, 0.447 * 1e-6 ** (1 / 3), 0),
]
COMMITTEE = {"task.network": "committee", "task.dimension": 9}
COMMITTEE_CURVE = {1: 0.3397, 5: 0.1750, 10: 0.1003, 100: 0.00935}
SIGHT_COSTS = {
    "C without |h|": 262.4,
    "BC without |h|": 262.4,
    "AC without |h|": 157.0,
    "ABC without |h|": 105.1,
    "BC with |h|": 119.2,
    "ABC with |h|": 80.35,
}
SIGHT_CEILINGS = {"C with |h|": 182, "AC with |h|": 110}
# The fitness, its standard error, and e_g after 11, 55 and 100 examples, from 40,000 replicas.
LEARNERS = {
    "bayes-scalar": (-527.4, 0.5, [0.2585, 0.1089, 0.0690]),
    "bayes-full": (-418.9, 0.4, [0.2436, 0.0850, 0.0513]),
}


def _close(claim: str, expected: float, ours: float, tolerance: float) -> Claim:
    holds = abs(ours / expected - 1) <= tolerance
    return claim, f"{expected:g} ± {tolerance:.1%}", f"{ours:.5g}", holds


def _curve(name: str, expected: Sequence[float], prediction: Any) -> Iterator[Claim]:
    for t, known, ours in zip(prediction.t, expected, prediction.error, strict=True):
        yield _close(f"{name}: e_g at t = {t:g}", known, ours, 0.001)


def _law(name: str, coefficient: float, exponent: float, prediction: Any) -> Claim:
    holds = prediction.exponent == exponent and abs(prediction.coefficient / coefficient - 1) < 0.01
    expected = f"{coefficient:.4g}/t^{exponent:.3g} ± 1%"
    return f"{name}: large t", expected, prediction.statement, holds


def curves() -> Iterator[Claim]:
    for rule, settings, errors, coefficient, exponent in CURVES:
        prediction = gpm.predict(rule, settings=settings)
        yield from _curve(rule, errors, prediction)
        yield _law(rule, coefficient, exponent, prediction)


def environments() -> Iterator[Claim]:
    for key, value, coefficient, exponent in NOISY_LAWS:
        prediction = gpm.predict("optimal", settings={f"task.{key}": value})
        yield _law(f"optimal, {key} = {value}", coefficient, exponent, prediction)
    prediction = gpm.predict("optimal", list(COMMITTEE_CURVE), settings=COMMITTEE)
    yield from _curve("optimal, committee", list(COMMITTEE_CURVE.values()), prediction)


def sights() -> Iterator[Claim]:
    found = gpm.restricted_optima()
    for sight in found:
        claim, cost = f"eq. 9: cost of {sight.name}", sight.prediction.cost
        if ceiling := SIGHT_CEILINGS.get(sight.name):
            yield claim, f"at most {ceiling}", f"{cost:.5g}", cost <= ceiling
        else:
            yield _close(claim, SIGHT_COSTS[sight.name], cost, 0.005)
    for sees_field, claim, expected in (
        (False, "eq. 9 is right if C lacks |h|", "C = BC < AC < ABC"),
        (True, "eq. 9 loses its equality if C has |h|", "C < BC < AC < ABC"),
    ):
        ours = ranking([sight for sight in found if sight.sees_field == sees_field])
        yield claim, expected, ours, ours == expected


def learners() -> Iterator[Claim]:
    for name, (fitness, error, curve) in LEARNERS.items():
        score = gpm.evaluate(name, settings={"task.replicas": 100_000})
        holds = abs(score.fitness - fitness) <= 3 * np.hypot(error, score.standard_error)
        ours = f"{score.fitness:.1f} ± {score.standard_error:.1f}"
        yield f"{name}: fitness", f"{fitness} ± {error}", ours, holds
        for age, known in zip((11, 55, 100), curve, strict=True):
            # A replica's e_g spreads by about a third of the mean: three standard errors.
            yield _close(f"{name}: e_g({age})", known, score.curve[age - 1], 0.006)


def claims(work: Path) -> Iterator[Claim]:
    for topic in (curves, environments, sights, learners):
        yield from topic()
