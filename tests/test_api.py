import runpy
from pathlib import Path

import pytest
from deap import gp

import gp_modulation
from tests.support import SMALL

ROOT = Path(__file__).parent.parent


def test_a_run_can_be_evolved_opened_and_evaluated(tmp_path):
    evolved = gp_modulation.evolve("paper", tmp_path, settings=SMALL, seed=3)
    run = gp_modulation.open_run(tmp_path)
    assert run.config["seed"] == 3 and len(run.history) == 6 and run.result == evolved.result
    assert gp_modulation.render(run.best(2)) == run.history[2]["best_program"]
    score = gp_modulation.evaluate(run.best())
    assert score.fitness == pytest.approx(
        run.result["fitness"], abs=5 * run.result["standard_error"]
    )


def test_a_parsed_rule_is_a_tree_of_the_primitive_set():
    tree = gp_modulation.parse("(/ (abs (- h sigma_B)) 0.5)")
    assert isinstance(tree, gp.PrimitiveTree)
    assert gp.compile(tree, gp_modulation.primitive_set())(-1.0, 1.0, -1.0, None, None) == 4


def test_settings_may_be_dotted_or_nested():
    dotted = gp_modulation.evaluate("hebb", settings={"task.examples": 5})
    (nested,) = gp_modulation.evaluate(["1"], settings={"task": {"examples": 5}})
    assert dotted.curve.tolist() == nested.curve.tolist() and len(dotted.curve) == 5


@pytest.mark.parametrize(
    "call",
    [
        lambda: gp_modulation.parse("(abs)"),
        lambda: gp_modulation.evaluate("hebb", settings={"task.size": 3}),
        lambda: gp_modulation.evaluate("hebb", threads=0),
        lambda: gp_modulation.primitive_set(operators=["sinus"]),
        lambda: gp_modulation.render("hebb", "pdf"),
        lambda: gp_modulation.open_run(ROOT / "tests"),
    ],
)
def test_bad_input_raises_an_input_error(call):
    with pytest.raises(gp_modulation.InputError):
        call()


def test_the_deap_example_evolves_a_rule_that_beats_hebb():
    example = runpy.run_path(str(ROOT / "examples/deap_toolbox.py"), run_name="__main__")
    assert example["rule"].fitness > example["hebb"].fitness + 50
