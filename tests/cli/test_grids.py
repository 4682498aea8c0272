from pathlib import Path

import pytest

from tests.support import SMALL, flags

FEW = flags({"task.replicas": 256})


def test_each_cell_is_what_evaluate_gives_under_that_condition(gpmod):
    varied = ("--vary", "task.label_noise=0,0.2", "--vary", "task.examples=9,30")
    rows = gpmod("evaluate", "hebb", "bound", *varied, *FEW, "--json").json
    assert [row["gap"] for row in rows[4:]] == [0] * 4
    last = flags({"task.label_noise": 0.2, "task.examples": 30})
    (alone,) = gpmod("evaluate", "hebb", *last, *FEW, "--json").json
    assert rows[3] == alone | {"trained_on": None, "tested_on": "label_noise = 0.2, examples = 30"}
    table = gpmod("evaluate", "hebb", *varied, *FEW, "--plot", "matrix.svg").out
    assert f"{alone['gap']:+.2%}" in table.splitlines()[-1] and "N = 11" in table
    assert f"{alone['gap']:+.1%}" in Path("matrix.svg").read_text()


def test_a_learner_without_a_gap_turns_the_table_to_costs(gpmod):
    words = ("hebb", "bayes-scalar", "--vary", "task.examples=5,9", "--plot", "lines.svg")
    assert gpmod("evaluate", *words, *FEW).out.startswith("The cost")
    assert "task.examples" in Path("lines.svg").read_text()


def test_a_study_gives_trained_on_against_tested_on(gpmod):
    one = SMALL | {
        "evolution.generations": 1,
        "evolution.start_from": '["bound"]',
        "task.examples": 50,
    }
    varied = ("--vary", "task.label_noise=0,0.2", "--vary", "evolution.population=1,2")
    gpmod("study", "paper", "--seeds", "1-2", *varied, *flags(one), "--out", "s")
    rows = gpmod("evaluate", "s", *FEW, "--json").json
    assert len(rows) == 8 * 2  # conditions that share a task share a column
    for row in rows:
        is_at_home = row["trained_on"].split(",")[0] == row["tested_on"].split(",")[0]
        assert row["gap"] == 0 if is_at_home else row["gap"] > 0.03
    lines = gpmod("evaluate", "s", "hebb", "--vary", "task.label_noise=0.1", *FEW).out.splitlines()
    assert lines[-6].split() == "trained on label_noise = 0.1".split() and " to " in lines[-2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vary examples=1,2", "as in --vary task.examples="),
        ("--vary task.exampels=1,2", "did you mean 'task.examples'"),
        ("--vary task.examples=", "cannot vary"),
        ("--vary task.examples=5,0", "task.examples = 0"),
        ("--vary task.examples=5 --transfer", "its own tasks"),
    ],
)
def test_bad_conditions_are_refused_before_any_work(words, cause, gpmod):
    status, out, err = gpmod("evaluate", "hebb", *words.split())
    assert (status, out) == (2, "") and cause in err
