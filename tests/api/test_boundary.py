"""What a Python caller may pass, and what a mistake is told."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gp_modulation as gpm
from gp_modulation.api.kinds import load_settings
from tests.api.support import FEW, TINY


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_numpys_values_and_paths_give_the_run_of_the_plain_ones(archive_run):
    seed = 2**60 + 1
    plain = {
        "task.label_noise": 0.1,
        "evolution.start_depths": [1, 3],
        "evolution.start_from": ["hebb", "mul(0.5, h)", str(archive_run.path)],
        "language.terminals": ["h", "sigma_B"],
        "archive.prune": False,
        "mixture.examples": [5, 10],
    }
    fancy = {
        "task": {"label_noise": np.float32(0.1)},
        "evolution.start_depths": np.array([1, 3]),
        "evolution.start_from": (np.str_("hebb"), gpm.parse("0.5 * h"), archive_run),
        "language.terminals": pd.Series(["h", "sigma_B"]),
        "archive.prune": np.False_,
        "mixture.examples": np.arange(5, 11, 5),
    }
    first = gpm.evolve("paper", "a", settings=TINY | plain, seed=seed, threads=1)
    tiny = {key: np.int32(value) for key, value in TINY.items()}
    second = gpm.evolve(
        np.str_("paper"), Path("b"), settings=tiny | fancy, seed=np.int64(seed), threads=np.int64(1)
    )
    assert second.config == first.config and second.config["seed"] == seed
    assert second.history == first.history and second.best(np.int64(1)) == first.best(1)


def test_a_path_and_an_array_set_a_mapping():
    Path("and.csv").write_text("1,1,1\n0,0,1\n0,1,0\n")
    settings = {"task.mapping": Path("and.csv"), "task.outputs": np.array([1])}
    settings |= {"evolution.years": np.array(1), "learning.fixed": {"toff": np.float64(0.1)}}
    run = gpm.evolve("backprop", "a", settings=settings | {"evolution.population": 4}, threads=1)
    assert run.config["task"]["outputs"] == [1] and run.config["learning"]["fixed"] == {"toff": 0.1}


class Weighted(gpm.Problem):
    sizes: tuple[int, ...] = (1,)
    name: str = ""
    target: np.ndarray = np.zeros(2)

    rules = {"guess": ["age"]}
    worst = 100.0

    def start(self, random):
        return {}

    def step(self, state, rule, random, age):
        return state, np.sum((rule.guess(age=age) - self.target) ** 2) * sum(self.sizes)


def test_a_problem_gets_each_setting_as_it_is_annotated():
    given = {"sizes": np.array([1, 2]), "name": Path("a"), "target": np.array([1.0, 2.0])}
    problem = Weighted(**given)
    assert (problem.sizes, problem.name, type(problem.target)) == ((1, 2), "a", np.ndarray)
    life = gpm.simulate(Weighted, "0", settings={"task": given}, seed=np.uint8(1))
    assert life.losses[0] == 15
    task = load_settings(problem, {"task.name": "caf\udce9"}).task
    assert (task.sizes, task.name) == (
        [1, 2],
        "caf\ufffd",
    )  # a name in Latin-1, as TOML can hold it


def test_lists_of_any_kind_are_taken():
    scores = gpm.evaluate(np.array(["hebb", "h"]), settings=FEW)
    same = gpm.evaluate(iter([np.float64(1), "h"]), settings=FEW)
    assert [score.fitness for score in scores] == [score.fitness for score in same]
    assert gpm.primitive_set(np.array(["h"]), {"+"}).arguments == ["h"]
    assert gpm.render("u", define=np.array(["u = 2 * h"])) == "(* 2 h)"
    assert gpm.predict("hebb", np.int64(2)).error == gpm.predict("hebb", np.array([2.0])).error


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gpm.evolve("paper", "a", threads=1.5), "threads should be a whole number"),
        (lambda: gpm.evolve("paper", "a", threads=True), "threads should be a whole number"),
        (lambda: gpm.evolve("paper", "a", seed=np.float64(0.5)), "seed = 0.5"),
        (lambda: gpm.evolve("paper", "a", device="gpu"), '"cpu" or "cuda"'),
        (lambda: gpm.evolve("paper", "a", callback=3), "callback should be a function"),
        (lambda: gpm.evolve("paper", "a", settings=["seed=1"]), "settings should be a dict"),
        (lambda: gpm.evolve("paper", "a", settings={1: 2}), "key of a setting"),
        (lambda: gpm.evolve("paper", "a", settings={"task.dimension": np.ones(2)}), "dimension"),
        (lambda: gpm.evolve({"seed": 1}, "a"), "give a dict as settings="),
        (lambda: gpm.evolve("paper", 3), "out should be a path"),
        (lambda: gpm.evolve("paper", resume=True), "give out="),
        (lambda: gpm.study("paper", "a"), "needs its seeds"),
        (lambda: gpm.study("paper", "a", seeds=[1, -1]), "negative"),
        (lambda: gpm.study("paper", "a", seeds=range(10**9)), "limited to"),
        (lambda: gpm.study("paper", "a", seeds=1, vary={"task.dimension": 5}), "list of values"),
        (lambda: gpm.study("paper", "a", seeds=1, vary={"seed": [1]}), "cannot vary"),
        (lambda: gpm.study("paper", "a", seeds=1, settings={"seed": 1}), "from seeds="),
        (lambda: gpm.open_study("."), "not a study"),
        (lambda: gpm.evaluate(None), "a rule should be"),
        (lambda: gpm.evaluate([lambda h: h]), "a rule should be"),
        (lambda: gpm.evaluate(__file__), "as a list of rules"),
        (lambda: gpm.evaluate("gibbs"), "curve of predict"),
        (lambda: gpm.predict("bayes-full"), "simulated by evaluate; predict"),
        (lambda: gpm.predict("hebb", "soon"), "t should be"),
        (lambda: gpm.simplify("h", tolerance=2), "tolerance should be"),
        (lambda: gpm.transfer("x", problem="oja"), "call evaluate with other settings"),
        (lambda: gpm.plot_curves({"a": [1]}, "a.svg"), "not a result"),
        (lambda: gpm.primitive_set([1]), "terminals should be"),
    ],
)
def test_a_mistake_is_told_in_pythons_terms_and_writes_nothing(call, cause):
    with pytest.raises(gpm.InputError, match=cause) as raised:
        call()
    assert "--" not in str(raised.value) and "gpmod" not in str(raised.value)
    assert not list(Path().iterdir())


def test_each_caller_gets_advice_that_it_can_follow(archive_run, gpmod):
    with pytest.raises(gpm.InputError, match="continue it with resume=True"):
        gpm.evolve("archive", archive_run)
    assert "continue it with --resume" in gpmod("run", "archive", "--out", archive_run.path).err


def test_a_warning_names_the_argument_to_give(archive_run, caplog):
    gpm.evaluate([archive_run, "(1 + 1e8) - 1e8"], settings={"task.replicas": 4})
    assert f"problem={str(archive_run.path)!r}" in caplog.text
    assert "needs float64" in caplog.text and "--" not in caplog.text
