"""The problems `error-signal`, `soft-committee` and `classifier`, and how they read tables."""

from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.problems.built_in.classifier import Classifier, standardised
from gp_modulation.problems.built_in.error_signal import ErrorSignal
from gp_modulation.problems.built_in.soft_committee import SoftCommittee
from tests.support import SMALL, flags

ADDER = "Half adder\nsum;a;b;carry\n0;0;0;0\n1;0;1;0\n1;1;0;0\n0;1;1;1\n"


@pytest.mark.parametrize(
    ("problem", "costs", "wrong"),
    [
        ("error-signal", {"cross-entropy": 0.1204, "squared-error": 0.1158}, "0.8 * (t - o)"),
        ("soft-committee", {"gradient": 0.02239}, "0.3 * e"),
        ("classifier", {"arow": 0.1699, "probit": 0.1679}, "F = mills(z), G = 0.5"),
    ],
)
def test_known_programs_cost_what_another_implementation_found(problem, costs, wrong):
    *scores, control = gpm.evaluate(
        [*costs, wrong], problem=problem, settings={"task.replicas": 2048}
    )
    for score, cost in zip(scores, costs.values(), strict=True):
        assert score.cost == pytest.approx(cost, abs=3.5 * score.standard_error)
        assert control.cost != pytest.approx(cost, abs=3.5 * control.standard_error)


def test_a_setting_of_the_problem_leaves_its_objective_alone():
    class Final(SoftCommittee):
        objective = "final"

    score = gpm.evaluate("gradient", problem=Final, settings={"task.examples": 5})
    assert score.cost == pytest.approx(score.curve[-1], rel=1e-4)


@pytest.mark.parametrize(("name", "inputs"), [("what", 25), (" QuasiReg", 9)])
def test_a_named_mapping_gives_the_networks_of_the_second_paper(name, inputs):
    born = gpm.simulate(ErrorSignal(mapping=name, hidden=36, examples=1), "t - o").states[0]
    assert (born["lower"].shape, born["upper"].shape) == ((36, inputs + 1), (9, 37))


def test_a_mapping_is_dealt_in_epochs_with_none_held_out(gpmod):
    Path("adder.csv").write_text(ADDER)
    rows = [[0, 0, 0, 0], [0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1]]
    from_file = ErrorSignal(mapping="adder.csv", outputs=["sum", "carry"], examples=12)
    from_array = ErrorSignal(mapping=rows, outputs=2, examples=12)
    lives = [gpm.simulate(problem, "t") for problem in (from_file, from_array)]
    biases = np.array([[state["upper"][:, -1] for state in life.states] for life in lives])
    assert np.allclose(np.diff(biases[:, ::4], axis=1), [2, 1])  # each gains its targets
    assert np.array_equal(*biases)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (ErrorSignal(mapping="wat"), "^task.mapping: there is no file wat: did you mean 'what'"),
        (ErrorSignal(mapping="what", outputs=3), "^task.outputs gives 3 targets, but what has 9"),
        (ErrorSignal(mapping=[[0, 1], [2, 0]], outputs=1), r"^task.mapping: \[1, 0\]: 2 is not"),
        (ErrorSignal(mapping=[[0, 1], [1, 0]]), "leaves none of the 2 columns"),
        (ErrorSignal(outputs="sum"), "names the targets of a file"),
        (Classifier(table=[[0, 1], [1, 1]]), "^task.table: the label needs two values"),
        (Classifier(table="missing.csv"), "^cannot read missing.csv"),
    ],
)
def test_a_faulty_table_is_blamed_and_not_the_code(problem, message):
    with pytest.raises(gpm.InputError, match=message):
        gpm.simulate(problem, next(iter(problem.known)))


@pytest.mark.slow
def test_a_table_as_people_save_it_gives_the_run_of_a_clean_one(gpmod):
    features = np.random.default_rng(0).integers(-99, 99, (160, 2)) / 4
    labels = features @ [1, 2] > 0
    np.savetxt("clean.csv", np.column_stack([features, labels]), "%g", ",")
    rows = (f"{['no', 'yes'][int(y)]};{a};{b}" for (a, b), y in zip(features, labels, strict=True))
    text = "\r\n".join(["Survey;;", "", "Buys;a;b", *rows]).replace(".", ",")
    Path("saved.csv").write_text(text, "utf-8-sig")
    small = flags(SMALL | {"evolution.list_nodes": 0})
    for name, label in (("clean", -1), ("saved", "buys")):
        table = flags({"task.table": f"{name}.csv", "task.label": label})
        outcome = gpmod("run", "classifier", "--out", name, *small, *table)
        assert outcome.status == 0
        assert "examples = 40\n" in Path(name, "config.toml").read_text()
    clean, saved = gpm.open_run("clean"), gpm.open_run("saved")
    assert (clean.history, clean.result["known"]) == (saved.history, saved.result["known"])
    assert -clean.result["known"]["arow"]["fitness"] < 0.2


def test_the_search_for_the_default_rule_has_a_loss_without_jumps():
    losses = gpm.simulate("classifier-mixture", "shipped").losses
    assert {0, 0.5, 1} < set(losses.tolist())
    assert ((losses >= 0) & (losses <= 1)).all()


def test_a_setting_of_several_types_is_named_plainly():
    with pytest.raises(gpm.InputError, match=r"^label = 1.5: .*integer.*\nlabel = 1.5: .*string"):
        Classifier(label=1.5)


def test_any_scale_is_standardised_and_a_constant_becomes_zero():
    found = standardised(np.array([[1e300, 0.1, 5], [-1e300, 0.1, 7], [0, 0.1, 6]]))
    assert np.allclose(found, 1.5**0.5 * np.array([[1, 0, -1], [-1, 0, 1], [0, 0, 0]]))


@pytest.mark.parametrize("settings", [{}, {"separation": 3}, {"distorted": True}])
def test_generated_features_are_standardised(settings):
    problem, random = Classifier(features=6, **settings), np.random.default_rng(4)
    task = problem.draw_task(random)
    features = np.array([problem.draw_row(task, random) for _ in range(4000)])[:, :-1]
    assert np.allclose(features.mean(axis=0), 0, atol=0.06)
    assert np.allclose(features.std(axis=0), 1, atol=0.08)
