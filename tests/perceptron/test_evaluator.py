import numpy as np
import pytest

from gp_modulation.language.atoms import Atom
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import bound_caveat, optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.kernel import WIDEST, Workspace
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.batches import deal
from gp_modulation.scoring.sums import BLOCK
from tests.support import OPERATORS, forest_of, random_programs
from validation.model import NOISY_TABLE, TABLE, matches

KEY = derive_key(1, "test")


def fast(program, task, replicas):
    return Evaluator(task, Team(1)).scores([program], KEY, replicas)[0]


def slow(program, task, replicas):
    return reference_score(program, task, replicas, seed=1)


both = pytest.mark.parametrize(("score", "replicas"), [(fast, 100_000), (slow, 4000)])


@both
@pytest.mark.parametrize("rule", TABLE)
def test_the_reference_values_are_met(rule, score, replicas):
    assert matches(score(perceptron_rule(rule), Task(), replicas), TABLE[rule])


@both
def test_a_slightly_wrong_rule_misses_them(score, replicas):
    wrong = perceptron_rule("abs(1.5 * h - sigma_B)")
    assert not matches(score(wrong, Task(), replicas), TABLE["(abs (- h sigma_B))"])


@both
@pytest.mark.parametrize("rule", NOISY_TABLE)
def test_the_values_under_label_noise_are_met(rule, score, replicas):
    task = Task(label_noise=0.1)
    program = optimal_rule(task) if rule == "bound" else perceptron_rule(rule)
    assert matches(score(program, task, replicas), NOISY_TABLE[rule])


def test_normal_inputs_cost_the_variational_rule_more():
    score = fast(perceptron_rule("variational"), Task(inputs="normal"), 50_000)
    assert matches(score, (-558.5, 0.4))


ENVIRONMENTS = [
    {"dimension": 3, "inputs": "normal"},
    {"dimension": 40, "examples": 150, "start_length": 1.0},
    {"field_correlation": 0.8, "label_noise": 0.05},
    {"drift": 0.3},
    {"dimension": 3, "drift": 0.05, "switch_at": (20,)},
    {"network": "committee", "dimension": 9},
    {"network": "committee", "dimension": 15, "label_noise": 0.1, "inputs": "normal"},
]


@pytest.mark.parametrize("changes", ENVIRONMENTS, ids=str)
def test_the_evaluators_agree_in_every_environment(changes):
    task = Task(**{"examples": 40, **changes})
    others = " + abs(h2) / 2 + h3 * h / 4" * (task.units > 1)
    curious = perceptron_rule(f"abs(sigma_J - sigma_B) + tanh(dot(S, S) / 9 - dot(J, J)){others}")
    for program in (curious, optimal_rule(task)):
        expected = slow(program, task, 3000)
        assert fast(program, task, 30_000).agrees_with(expected)
    plain = Task(examples=task.examples)
    assert not fast(optimal_rule(plain), plain, 30_000).agrees_with(expected)


@pytest.mark.parametrize("changes", ENVIRONMENTS[2:6], ids=str)
def test_the_bound_beats_the_named_rules(changes):
    task = Task(**{"dimension": 33, **changes})
    rules = [perceptron_rule(name) for name in ("hebb", "variational")]
    for score in Evaluator(task, Team(1)).scores(rules, KEY, 4096):
        assert score.gap > 4 * score.gap_error


@pytest.mark.parametrize(
    "rule", ["1e300", "exp(99) * exp(99) * exp(99) * h", "1e30 * h * 1e30 - 1e31 * h * 1e30"]
)
def test_a_student_that_overflows_is_dead(rule):
    for score in (fast, slow):
        assert score(perceptron_rule(rule), Task(), 64).fitness == -2525


def test_a_dead_student_stays_dead():
    """Its first step takes J past 1e15, and its second would bring J back to any length."""
    rule = perceptron_rule("step(1 - dot(J, J)) * 1e16 - sigma_B * dot(J, S)")
    assert (fast(rule, Task(dimension=3), 64).curve == 0.5).all()


def test_no_random_program_gives_nan():
    extremes = [1e-40, 1e38, -1e300, 0.0, 5e-324]
    trees = [
        tuple(n if isinstance(n, Atom) else extremes[(i + j) % 5] for j, n in enumerate(tree))
        for i, tree in enumerate(random_programs(600, 2, OPERATORS))
    ]
    _, curves = Evaluator(Task(), Team(1)).curves(forest_of(trees), KEY, 64)
    assert ((curves >= 0) & (curves <= 1)).all()


@pytest.mark.parametrize("replicas", [1, 65, 2500])
def test_scores_are_the_same_bits_for_any_threads_and_company(replicas):
    trees = random_programs(20, 3)
    together = [Evaluator(Task(), Team(n)).costs(forest_of(trees), KEY, replicas) for n in (1, 3)]
    alone = Evaluator(Task(), Team(2)).costs(forest_of(trees[7:8]), KEY, replicas)
    assert together[0].tolist() == together[1].tolist()
    assert alone[0] == together[0][7]


def test_errors_and_gaps_are_those_of_the_single_replicas():
    evaluator, rules = Evaluator(Task(examples=300), Team(1)), [perceptron_rule("adatron"), (1.0,)]
    own, hebb = np.array([evaluator.costs(forest_of(rules), KEY, 1, r) for r in range(70)]).T
    (score,) = evaluator.scores(rules[:1], KEY, 70, baseline=rules[1])
    ratio = own.mean() / hebb.mean()
    assert score.cost == pytest.approx(own.mean())
    assert score.cost == pytest.approx(score.curve @ np.arange(1, 301))
    assert score.standard_error == pytest.approx(own.std(ddof=1) / 70**0.5)
    assert score.gap == pytest.approx(ratio - 1)
    assert score.gap_error == pytest.approx(
        (own - ratio * hebb).std(ddof=1) / 70**0.5 / hebb.mean()
    )


def test_the_largest_dimension_follows_hebbs_large_n_curve():
    score = fast((1.0,), Task(dimension=10**5, examples=10**5, inputs="normal"), 64)
    assert score.curve[-1] == pytest.approx(0.2856, abs=0.001)


def test_hands_are_dealt_evenly():
    effort = np.random.default_rng(0).integers(20, 400, 500)
    hands = deal(effort, 7)
    assert sorted(np.concatenate(hands)) == list(range(500))
    assert np.ptp([effort[hand].sum() for hand in hands]) < 0.01 * effort.sum() / 7


def test_gaps_carry_a_caveat_where_the_bound_fails():
    assert bound_caveat(Task(examples=1100)) is None
    assert "caps ρ" in bound_caveat(Task(examples=1101))
    assert "1e15" in bound_caveat(Task(dimension=100, drift=0.1, examples=40_000))


@pytest.mark.skipif(WIDEST == BLOCK, reason="only AVX-512 takes two blocks at a time")
@pytest.mark.parametrize("changes", ENVIRONMENTS)
def test_two_blocks_at_a_time_give_the_bits_of_one(changes, monkeypatch):
    forest = forest_of(random_programs(20, 3, OPERATORS))
    evaluator = Evaluator(Task(**changes | {"examples": 140}), Team(1))
    room_for = Workspace.of

    def sums_in(lanes):
        def workspace(*sizes):
            space = room_for(*sizes[:-1], replicas=lanes)
            assert len(space.counted) == lanes
            return space

        monkeypatch.setattr(Workspace, "of", workspace)
        return [evaluator.sums(forest, KEY, n, curves=True, paired=True) for n in (100, 150)]

    assert np.array_equal(sums_in(2 * BLOCK), sums_in(BLOCK))


@pytest.mark.parametrize("changes", ENVIRONMENTS, ids=str)
@pytest.mark.parametrize("replicas", [5, 16])
def test_programs_that_share_a_block_get_the_bits_that_each_would_alone(changes, replicas):
    scorer = Evaluator(Task(**changes), Team(1))
    programs = list(dict.fromkeys(random_programs(23, 1, OPERATORS)))
    alone = [scorer.costs(forest_of([one]), KEY, replicas, first=80)[0] for one in programs]
    assert scorer.costs(forest_of(programs), KEY, replicas, first=80).tolist() == alone
    assert len(set(alone)) > 10 and scorer.glance == 16
