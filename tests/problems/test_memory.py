from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.api.kinds import load_settings
from gp_modulation.language.forest import Forest
from gp_modulation.language.memory import numbers_kept
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.problems.built_in.optimiser import Optimiser
from gp_modulation.search.edits import Editor
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.paper import first_generation
from gp_modulation.sklearn import EvolvedClassifier
from tests.problems.sources import SMALL, write
from tests.support import flags

WITH_MEMORY = "worst = 10.0", "worst = 10.0\n    memory = 2"
MOMENTUM = "rate = 0.3, move = average(error, 0.5)"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bred(settings):
    """Random programs, and their children and grandchildren."""
    key, grammar, language = derive_key(1, "test"), Grammar.of(settings), settings.run_language
    forest, _ = first_generation(key, grammar, settings.evolution, Forest.of([], language))
    for _ in range(2):
        forest += Editor.of(grammar, language).breed(key, forest, np.zeros(len(forest)), 500)[0]
    return list(forest)


@pytest.mark.parametrize(
    ("changes", "most", "atoms"),
    [
        ({}, 2, {"average", "previous"}),
        ({"language.memory": 0}, 0, set()),
        ({"language.memory": 1, "language.operators": ["+", "previous"]}, 1, {"previous"}),
        (
            {"language.define": ["two = previous(previous(W))", "three = previous(two)"]},
            2,
            {"average", "previous", "two"},
        ),
    ],
)
def test_evolution_keeps_at_most_so_many_numbers_in_a_rule(changes, most, atoms):
    write(*WITH_MEMORY)
    programs = bred(load_settings("mean.py", changes))
    names = {getattr(node, "name", "") for program in programs for node in program}
    assert max(map(numbers_kept, programs)) == most
    assert names & {"average", "previous", "two", "three"} == atoms


def test_the_limit_is_for_each_rule_and_equal_branches_count_once():
    write(*WITH_MEMORY)
    founder = "rate = previous(age), move = previous(w) * previous(w)"
    settings = load_settings("mean.py", {"language.memory": 1, "evolution.start_from": [founder]})
    grammar, forest = Grammar.of(settings), Forest.of(settings.founders, settings.run_language)
    editor = Editor.of(grammar, settings.run_language)
    children = set(editor.breed(derive_key(1, "test"), forest, np.zeros(1), 300)[0])
    previous = settings.run_language.find("previous")
    assert sum(child.count(previous) >= 3 for child in children) > 20
    assert max(map(numbers_kept, children)) == 1


@pytest.mark.parametrize("scheme", ["archive", "paper"])
def test_a_run_with_memory_needs_its_file_no_more(gpmod, scheme):
    write(*WITH_MEMORY)
    settings = SMALL | {"evolution.scheme": scheme, "evolution.start_from": f'["{MOMENTUM}"]'}
    assert gpmod("run", "mean.py", "--out", "run", "--threads", 1, *flags(settings)).status == 0
    (given,) = gpmod("evaluate", MOMENTUM, "--config", "mean.py", "--json").json
    Path("mean.py").unlink()
    (stored,) = gpmod("evaluate", MOMENTUM, "--config", "run", "--json").json
    assert stored["cost"] == given["cost"] and "memory = 2" in Path("run/config.toml").read_text()


def test_a_users_rule_may_remember_whatever_the_limit(gpmod):
    write()
    shown = gpmod("show", MOMENTUM, "--config", "mean.py").out
    assert "m ← m + 0.5·(error − m)" in shown and "about 2 steps" in shown and "move = m" in shown
    latex = gpm.render(MOMENTUM, "latex", problem="mean.py")
    assert r"\\ m &\leftarrow m + 0.5" in latex and latex.startswith(r"\begin{aligned}")
    assert repr(gpm.parse(MOMENTUM, problem="mean.py")["move"]) == "average(error, 0.5)"
    life = gpm.simulate("mean.py", "rate = 1, move = average(1, 0.5)")
    assert [state["w"][0] for state in life.states[:3]] == [0, 0.5, 1.25]


def test_simplifying_drops_a_useless_memory_and_keeps_a_useful_one():
    write()
    long = "rate = 0.1 + 1e-7 * previous(W), move = average(error, 0.3) * (1 + 0 * w)"
    short = gpm.simplify(long, problem="mean.py", threads=1, progress=False)
    assert list(map(repr, short.values())) == ["0.1", "average(error, 0.3)"]


def test_a_lesion_says_what_a_memory_is_worth(gpmod):
    """The reward is late, so the trace is needed. The last memory only blurs a constant."""
    rule = "(R - average(R, 0.1)) * average(pre * post, 0.3) * average(1, 0.9)"
    words = "traits", rule, "--config", "reward", "--threads", 1, "--set", "task.examples=100"
    (found,) = gpmod(*words, "--json").json
    lesions = {one["memory"]: one for one in found["lesions"] if "memory" in one}
    assert lesions["average(pre * post, 0.3)"]["rise"] > 0.2
    assert lesions["average(R, 0.1)"]["rise"] > 0.05
    assert abs(lesions["average(1, 0.9)"]["rise"]) < 0.01
    assert "v = average(pre * post, 0.3)" in gpmod(*words).out


def test_with_a_type_memory_is_a_setting_like_any_other():
    write("size: int = 2", "size: int = 2\n    memory: float = 0.9")
    settings = load_settings("mean.py", {"task.memory": 0.5})
    assert (settings.language.memory, settings.task_table["memory"]) == (0, 0.5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "mean.py"], "memory counts the numbers that a rule may keep"),
        (["run", "paper", "--set", "language.memory=2"], "only the rules of a problem"),
        (
            ["run", "paper", "--set", "language.operators=[+,average]"],
            "only the rules of a problem",
        ),
        (["theory", "previous(h)"], "only the rules of a problem"),
        (["show", "hebb", "--format", "torch"], "among g, w and t"),
    ],
)
def test_what_cannot_remember_says_so(gpmod, words, message):
    write("worst = 10.0", "worst = 10.0\n    memory = -1")
    outcome = gpmod(*words)
    assert outcome.status == 2 and message in outcome.err


def test_the_classifier_refuses_a_rule_that_remembers():
    with pytest.raises(gpm.InputError, match="average or previous"):
        EvolvedClassifier("F = previous(z), G = 0").fit(np.eye(2), [0, 1])


def test_the_optimisers_rivals_learn_and_rank_as_expected():
    settings = load_settings("optimiser", {})
    scorer, known = settings.scorer(Team(1)), settings.learner.known
    costs = scorer.costs(scorer.forest([*known.values(), (0.0,)]), derive_key(1, "test"), 2048)
    assert list(known) == ["adam", "rmsprop", "lion", "momentum"]
    assert (np.diff(costs) > 0).all() and costs[0] < costs[-1] / 2
    gradients = scorer.situations(known["adam"])[0]["g"]
    assert 0.1 < np.mean(gradients == 0) < 0.6


def test_the_optimisers_gradients_are_those_of_its_networks_loss():
    """The labels are drawn from the chances that the loss uses, so on average the two agree."""
    problem = Optimiser(batch=100_000)
    state = problem.start(np.random.default_rng(0)) | {"scales": np.ones(2)}
    gradients, loss = problem.network(state, np.random.default_rng(1))
    for name, gradient in gradients.items():
        nudge = 1e-5 * gradient / np.sum(gradient**2)
        nudged = problem.network(state | {name: state[name] + nudge}, np.random.default_rng(1))[1]
        assert nudged - loss == pytest.approx(1e-5, rel=0.03)


@pytest.mark.parametrize("name", ["reward", "optimiser"])
def test_memories_stay_with_their_weights_in_a_glance(name):
    """There the machine takes the first lanes of several weights at once."""
    scorer = load_settings(name, {}).scorer(Team(1))
    key, forest = np.uint64(1), scorer.forest([scorer.baseline])
    among_more = scorer.single_costs([scorer.baseline], key, 0, scorer.glance)
    assert scorer.costs(forest, key, scorer.glance) == pytest.approx(among_more.mean(), rel=1e-12)
