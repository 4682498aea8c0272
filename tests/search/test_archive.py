import numpy as np
import pytest

import gp_modulation
from gp_modulation.api.kinds import load_settings
from gp_modulation.language.operators import ADD, MULTIPLY
from gp_modulation.language.program import compute
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import FIELD, PERCEPTRON, perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.fitting import fitted
from gp_modulation.search.population import NO_PARENT
from gp_modulation.search.pruning import pruned
from gp_modulation.search.race import HASTY, Race
from gp_modulation.search.sizes import NODE_PRICE, front
from tests.support import SMALL, forest_of


class Bowl:
    """A scorer whose cost is a formula of the program, with noise that no pairing removes."""

    glance, replicas = 16, 64

    def __init__(self, cost, jitter=0.0):
        self.cost, self.jitter, self.random = cost, jitter, np.random.default_rng(0)

    def costs(self, forest, key, replicas, first=0):
        noise = self.jitter / replicas**0.5 * self.random.normal(size=len(forest))
        return np.array(list(map(self.cost, forest))) + noise

    def scale_of(self, program):
        return None


def valley(program):
    _, a, b = program
    return 1 + 9 * (a - b) ** 2 + (a + b - 3) ** 2


@pytest.mark.parametrize("jitter", [0, 0.5])
def test_a_fit_follows_a_narrow_valley_even_through_noise(jitter):
    form, gain = fitted((ADD, 1.0, 1.2), PERCEPTRON, Bowl(valley, jitter), np.uint64(1))
    assert valley(form) < 1.1 and gain == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("program", [(ADD, 1.5, 1.5), (FIELD,)])
def test_a_fit_leaves_alone_what_it_cannot_improve(program):
    scorer = Bowl(valley if len(program) > 1 else len)
    assert fitted(program, PERCEPTRON, scorer, np.uint64(1)) == (program, 0)


def test_pruning_refits_what_a_cut_puts_out_of_tune():
    h = np.linspace(-1, 1, 9)
    scorer = Bowl(lambda program: 1 + np.mean((compute(program, {"h": h}) - 3 * h) ** 2))
    *_, last = pruned(
        perceptron_rule("2 * h + h * exp(0.01 * h)"),
        lambda programs, times: scorer.costs(programs, None, times),
        lambda program: program,
        lambda program: fitted(program, PERCEPTRON, scorer, np.uint64(1)),
    )
    assert last == pytest.approx((MULTIPLY, 3.0, FIELD), abs=0.1)


def test_the_front_holds_what_beats_all_smaller():
    assert front([9, 1, 5, 5, 7], [500, 700, 650, 600, 600]) == [1, 3, 0]


def race(elites, children, parent):
    """The elites' costs are those of other replicas than the race's."""
    elites, children = (forest_of(map(perceptron_rule, rules)) for rules in (elites, children))
    scorer, parents = Evaluator(Task(), Team(1)), np.full(len(children), parent)
    costs = scorer.costs(elites, np.uint64(0), 256) if len(elites) else np.zeros(0)
    return Race(elites, costs, children, parents, NODE_PRICE).finalists(scorer, np.uint64(1), HASTY)


def test_the_race_drops_neutral_and_worse_children_and_keeps_smaller_and_better_ones():
    children = ["abs(sigma_B - h) * 1", "h * h * h"] * 40 + ["abs(h - sigma_B)", "variational"]
    finalists = race(["1", "abs(h - sigma_B) * 1"], children, parent=1)
    assert sorted(finalists) == [80, 81]


def test_children_compete_with_their_elites_or_else_with_each_other():
    children = ["h * h * h", "exp(-x) / (1 + Q)"]
    assert race(["h"], children, 0)[0] == 1 and race(["variational"], children, 0) == []
    assert sorted(race([], ["-1", *children, "1"], NO_PARENT)) == [2, 3]


def test_no_program_is_scored_on_the_fixed_replicas_while_its_cost_is_known():
    settings = load_settings("archive", SMALL | {"archive.patience": 1, "task.examples": 20})
    scheme, state, scored = ArchiveScheme(settings, settings.scorer(Team(1))), None, []
    maker, entrants = scheme._entrants, []
    honest_forms = maker._honest_forms
    maker._honest_forms = lambda new, index: (
        scored.extend([index] * len(new)) or honest_forms(new, index)
    )
    maker._tidied = lambda program: entrants.append(program) or (1.0,)  # all become Hebb's rule
    for index in range(4):
        state = scheme.step(state, index, np.uint64(index))
    assert len(entrants) > 8 and scored == [0, 0]  # by each start, in generation 0


def test_a_short_search_does_better_than_the_stalled_rules(tmp_path):
    changes = {"evolution.generations": 80, "final.report_replicas": 4096}
    run = gp_modulation.evolve("archive", tmp_path, settings=changes)
    assert run.result["gap"] < 0.04
    assert all(row["size"] <= 64 for row in run.result["front"])
    steps = [record["learning_steps"] for record in run.history]
    assert steps == sorted(set(steps))


@pytest.mark.slow
def test_new_starts_keep_the_front_and_resume_exactly(tmp_path):
    changes = SMALL | {"archive.patience": 5, "evolution.generations": 90}
    whole = gp_modulation.evolve("archive", tmp_path / "a", settings=changes, threads=1)
    for generations in (7, 8, 40, 41, 70, 90):
        changes["evolution.generations"] = generations
        parts = gp_modulation.evolve(
            "archive", tmp_path / "b", settings=changes, resume=True, threads=3
        )
    assert parts.history == whole.history and parts.result == whole.result
    fitness = np.array([record["best_fitness"] for record in whole.history])
    assert whole.history[-1]["starts"] >= 5  # so there has been one of each kind
    assert (fitness >= 1.004 * np.maximum.accumulate(fitness)).all()


@pytest.mark.parametrize("config", ["paper", "archive"])
def test_a_run_starts_from_rules_and_from_an_earlier_run(config, tmp_path):
    changes = SMALL | {"evolution.generations": 1, "evolution.start_from": ["hebb", "variational"]}
    first = gp_modulation.evolve(config, tmp_path / "first", settings=changes)
    assert first.best(0) == gp_modulation.parse("variational")
    changes["evolution.start_from"] = str(first.path)
    second = gp_modulation.evolve(config, tmp_path / "second", settings=changes, seed=2)
    assert second.config["evolution"]["start_from"] == [gp_modulation.render(first)]
    assert second.result["gap"] < 0.005


@pytest.mark.parametrize("config", ["label-noise", "field-noise", "drift", "switch", "committee"])
def test_each_environment_has_a_configuration_that_runs(config, tmp_path):
    result = gp_modulation.evolve(config, tmp_path, settings=SMALL).result
    assert result["bound"]["name"] == ("informed" if config in ("drift", "switch") else "bound")
    assert result["bound"]["fitness"] > result["hebb"]["fitness"]
