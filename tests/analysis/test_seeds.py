import numpy as np
import pytest
from scipy.stats import ttest_rel

from gp_modulation.analysis.seeds import Spread, contrasts


def by_seed(**conditions):
    return {name: dict(enumerate(values)) for name, values in conditions.items()}


def test_two_conditions_get_the_paired_t_test():
    slow, fast = [3.0, 4.1, 5.3, 2.2, 6.0], [2.5, 4.0, 4.1, 2.3, 5.0]
    (found,), expected = contrasts(by_seed(slow=slow, fast=fast)), ttest_rel(slow, fast)
    assert (found.leader, found.other, found.wins) == ("fast", "slow", 4)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.lead.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_like_conditions_are_seldom_told_apart_however_many_and_unlike_ones_are():
    random = np.random.default_rng(0)

    def share_of_claims(lead):
        tables = random.normal(size=(300, 6, 5)) - lead * np.eye(6)[0, :, None]
        studies = (by_seed(**dict(zip("abcdef", rows.tolist(), strict=True))) for rows in tables)
        return np.mean([any(one.is_sure for one in contrasts(study)) for study in studies])

    assert share_of_claims(0) < 0.06 and share_of_claims(8) > 0.95


def test_one_seed_and_equal_runs_prove_nothing():
    assert Spread.of([2.0]).interval is None
    for values in (by_seed(a=[1.0], b=[9.0]), by_seed(a=[1.0, 2.0], b=[1.0, 2.0])):
        assert [one.is_sure for one in contrasts(values)] == [False]
    assert contrasts({"a": {1: 1.0}, "b": {2: 2.0}}) == []
