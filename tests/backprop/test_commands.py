import ast
import json
from pathlib import Path

import pytest

from tests.support import flags

SHORT = flags({"evolution.years": 30, "evolution.population": 12})
ADDER = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
OWN = 'experiment = "backprop"\n[task]\nmapping = "half adder.csv"\noutputs = ["sum", "carry"]\n'


def history(path):
    return Path(path, "history.jsonl").read_text()


@pytest.fixture
def own(gpmod):
    """A configuration and its data, in a folder other than the working one."""
    Path("mine").mkdir()
    Path("mine/own.toml").write_text(OWN)
    Path("mine/half adder.csv").write_text(ADDER)
    assert gpmod("run", "mine/own.toml", "--out", "whole", *SHORT).status == 0
    return Path("mine/half adder.csv")


@pytest.fixture
def run(gpmod):
    assert "solving age" in gpmod("run", "backprop", "--out", "run", *SHORT).out
    return json.loads(Path("run/result.json").read_text())


def test_show_prints_the_genes_as_settings(gpmod, run):
    def shown(*words):
        return ast.literal_eval(gpmod("show", "run", *words).out.split("SETTINGS = ")[1])

    assert shown()["learning_rate"]["ho"] == run["genes"]["eta_ho"]
    first = json.loads(history("run").splitlines()[0])
    assert shown("--generation", 10)["spo2"] == first["genes"]["spo2"]


def test_show_as_python_prints_a_module_alone(gpmod, run):
    module = {}
    exec(gpmod("show", "run", "--format", "python").out, module)
    assert module["SETTINGS"]["momentum"] == run["genes"]["alpha"]


def test_evaluate_repeats_the_result_unless_it_is_given_other_settings(gpmod, run):
    def evaluated(*words):
        return gpmod("evaluate", "run", "--json", *words).json[0]

    assert evaluated() == {"rule": "run", "year": 30, **run}
    assert evaluated("--seed", 2)["errors_by_age"] != run["errors_by_age"]
    assert evaluated("--set", "learning.fixed.spo2=5")["genes"] == run["genes"] | {"spo2": 5}
    assert evaluated("--config", "backprop-quasireg-ce")["genes"]["toff"] == 0
    assert "solving age without spo2" in gpmod("evaluate", "run").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "run", "--generation", 15], "every 10th year up to 30"),
        (["show", "run", "--format", "lisp"], "--format python"),
        (["evaluate", "run", "hebb"], "on their own"),
        (["evaluate", "run", "--config", "paper"], "backprop experiment"),
        (["run", "backprop", "--out", "new", "--set", "task.mapping=wat"], "did you mean 'what'"),
    ],
)
def test_a_request_that_does_not_fit_is_refused(gpmod, run, words, message):
    outcome = gpmod(*words)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_spreadsheets_file_gives_the_same_run_as_a_clean_one(gpmod, own):
    saved = "Adder;;;\r\n\r\n" + ADDER.replace(",", ";").replace("1", "1,0").replace("0;", "0 ;")
    Path("saved.csv").write_text(saved, encoding="utf-8-sig")
    gpmod("run", "mine/own.toml", "--out", "run", "--set", "task.mapping=saved.csv", *SHORT)
    assert history("run") == history("whole")


def test_a_run_needs_only_its_own_copy_of_the_data(gpmod, own):
    gpmod("run", "mine/own.toml", "--out", "run", *SHORT, "--set", "evolution.years=12")
    own.unlink()
    Path("run").rename("moved")
    assert gpmod("resume", "moved", "--set", "evolution.years=30").status == 0
    assert gpmod("run", "moved/config.toml", "--out", "again").status == 0
    assert history("moved") == history("again") == history("whole")
    assert gpmod("evaluate", "moved").status == 0


def test_a_study_needs_only_its_own_copy_of_the_data(gpmod, own):
    plan = "mine/own.toml", "--seeds", "1-2", "--out", "study", "--threads", 1, *SHORT
    gpmod("study", *plan, "--set", "evolution.years=12")
    own.unlink()
    assert gpmod("resume", "study", "--set", "evolution.years=30", "--threads", 1).status == 0
    assert history("study/seed-1") == history("whole")


def test_a_run_continues_on_the_same_data_only(gpmod, own):
    again = "run", "mine/own.toml", "--out", "whole", "--resume", *SHORT
    assert gpmod(*again).status == 0
    own.write_text(ADDER + "0,0,1,1\n")
    assert "task.mapping was" in gpmod(*again).err
    next(Path("whole").glob("*.csv")).write_text(ADDER + "0,0,1,1\n")
    assert gpmod("resume", "whole").status == 2


@pytest.mark.parametrize("command", [["run"], ["study", "--seeds", 1]])
def test_faulty_data_is_refused_before_anything_is_written(gpmod, own, command):
    own.write_text(ADDER + "1,1,2,0\n")
    outcome = gpmod(*command, "mine/own.toml", "--out", "new")
    assert outcome.status == 2
    assert "line 6, column 3" in outcome.err
    assert not Path("new").exists()


@pytest.mark.parametrize(("spo2", "word"), [(0, "No."), (0.26, "Partly."), (64, "Yes.")])
def test_a_held_offset_gets_one_of_three_answers_and_is_not_said_to_have_evolved(gpmod, spo2, word):
    held = "--set", f"learning.fixed={{spo2={spo2}}}", "--set", "learning.hidden=4"
    out = gpmod("run", "backprop", "--out", "run", *SHORT, *held).out
    assert f"{word} The offset spo2 was held at {spo2}" in out and "evolved offset" not in out
    assert ("with the rates" in out) == (word == "Yes.")
