from types import SimpleNamespace

import numpy as np
import pytest

from gp_modulation.analysis.validity import Probe, validity
from gp_modulation.scoring.score import Pairing, Score


def scorer(examples, cost, error):
    """Its baseline costs exactly 1."""
    score = Score(cost, error, np.full(examples, 0.5), 64).paired(Pairing(1, error**2, 0, 0, None))
    return SimpleNamespace(
        examples=examples,
        scores=lambda *_: [score],
        scale_of=lambda _: None,
        stays_positive=True,
        **dict.fromkeys(("language", "team", "replicas", "effort", "life_weight"), 1),
    )


@pytest.mark.parametrize(
    ("cost", "error", "holds"), [(0.8, 0.01, True), (1.05, 0.01, False), (1.05, 0.2, None)]
)
def test_a_rule_does_not_hold_merely_because_the_errors_are_wide(cost, error, holds):
    scorers = scorer(10, 0.8, 0.01), scorer(100, cost, error)
    probes = [Probe({"examples": one.examples}, [one], False) for one in scorers]
    assert validity((1.0,), probes, 1, 64).holds is holds
