import numpy as np
import pytest
from scipy import stats

from gp_modulation.backprop.genes import NAMES, genotype
from gp_modulation.backprop.population import demography_of, founders, renew
from gp_modulation.backprop.settings import BackpropSettings

ALL_OFFSETS = {"offsets": ["spo1", "spo2", "toff"]}
YOUNG = np.full(100, 5)
RANKED = np.arange(100)
SURE = 1e-3


def life(learning=ALL_OFFSETS, **evolution):
    return demography_of(BackpropSettings(learning=learning, evolution=evolution))


def clones(value, count=100):
    return np.tile(genotype(dict.fromkeys(NAMES, value)), (count, 1))


def years(rules, genes, ages, errors, count=400):
    """Many draws of the same year: who died, and the children's genotypes."""
    draws = [renew(rules, genes, ages, errors, np.uint64(key)) for key in range(count)]
    new_genes, new_ages = map(np.array, zip(*draws, strict=True))
    return new_ages == 0, new_genes[new_ages == 0][:, : len(NAMES)].astype(float)


def test_founders_are_uniform_over_the_papers_ranges():
    genes = founders(life(), 2000, np.uint64(0))
    for column, top in zip(genes.T, [4] * 8 + [1] + [0.2] * 4, strict=False):
        assert stats.kstest(column, "uniform", (0, top)).pvalue > SURE
        assert stats.kstest(column, "uniform", (0, 1.1 * top)).pvalue < SURE


@pytest.mark.parametrize(("old", "deaths"), [(0, {10}), (2, {10, 11, 12}), (50, {13})])
def test_ten_die_in_duels_and_up_to_three_of_age(old, deaths):
    ages = np.where(old > RANKED, 21, 20)
    dead, _ = years(life(), clones(0.1), ages, RANKED)
    assert set(dead.sum(axis=1)) <= deaths
    assert max(deaths) in dead.sum(axis=1)


def test_a_duel_kills_the_worse_of_two():
    dead, _ = years(life(population=10), clones(0.1, 10), YOUNG[:10], RANKED[:10], 2000)
    deaths = dead.sum(axis=0)
    assert deaths[0] == 0
    assert stats.chisquare(deaths[1:], 2000 * RANKED[1:10] / 45).pvalue > SURE
    assert stats.chisquare(deaths[1:]).pvalue < SURE


@pytest.mark.parametrize("age", [5, 25])
def test_among_equals_death_favours_no_slot(age):
    def evenness(errors):
        return stats.chisquare(years(life(), clones(0.1), YOUNG * 0 + age, errors)[0].sum(0)).pvalue

    assert evenness(0 * RANKED) > SURE > evenness(RANKED)


def test_one_parent_is_among_the_fittest_and_the_mate_is_anyone():
    genes = clones(1.0)
    genes[:20] = 100  # the ten fittest survivors are among these
    _, children = years(life(mutation_size=0), genes, YOUNG, RANKED)
    assert children[:, :8].max(axis=1).min() > 1.5
    both_fit = children[:, :8].min(axis=1) > 99
    assert both_fit.mean() == pytest.approx(19 / 89, abs=0.03)
    blends = np.log10(children[~both_fit, :2]) / 2
    assert stats.kstest(blends[:, 0], "uniform").pvalue > SURE
    assert stats.kstest((10 ** (2 * blends[:, 0]) - 1) / 99, "uniform").pvalue < SURE
    assert abs(np.corrcoef(blends.T)[0, 1]) < 0.06


def test_tied_networks_are_parents_equally_often():
    genes = clones(1.0)
    genes[:50] = 100
    tied, ranked = (
        np.log10(years(life(), genes, YOUNG, errors)[1][:, :8]).mean()
        for errors in (0 * RANKED, RANKED)
    )
    assert tied == pytest.approx(1, abs=0.05)
    assert ranked > 1.4


@pytest.mark.parametrize("bias", [0, -0.005])
def test_mutation_is_normal_in_the_logarithm(bias):
    _, children = years(life(mutation_bias=bias), clones(0.01), YOUNG, RANKED, 1500)
    steps = np.log(children / 0.01).ravel()
    assert stats.kstest(steps, "norm", (bias, 0.2)).pvalue > SURE
    assert stats.kstest(steps, "norm", (-0.005 - bias, 0.2)).pvalue < SURE


def test_genes_stay_within_their_limits():
    highest = years(life(), clones(1e6), YOUNG, RANKED, 5)[1].max(axis=0)
    assert highest == pytest.approx([1e6] * 8 + [0.99, 1e6, 1e6, 0.49, 1e6])
    assert years(life(), clones(1e-12), YOUNG, RANKED, 5)[1].min() == np.float32(1e-12)


def test_barred_offsets_stay_zero_and_fixed_genes_keep_their_value():
    rules = life({"cost": "ce", "offsets": ["spo2", "toff"], "fixed": {"toff": 0.1, "alpha": 0}})
    first = founders(rules, 100, np.uint64(0))
    for genes in (first, years(rules, first, YOUNG, RANKED, 5)[1]):
        assert (genes[:, 8:12] == np.float32([0, 0, 0, 0.1])).all()
        assert genes[:, 12].std() > 0


def test_the_smallest_population_always_keeps_two_parents():
    dead, children = years(life(population=4), clones(0.1, 4), YOUNG[:4] * 9, RANKED[:4], 50)
    assert set(dead.sum(axis=1)) == {2}
    assert np.isfinite(children).all()
