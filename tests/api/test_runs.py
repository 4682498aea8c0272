import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gp_modulation as gpm
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.study import Study
from tests.api.support import TINY
from tests.runs.processes import results
from tests.support import SMALL, flags

BRIEF = TINY | {"task.examples": 5}


@pytest.fixture(autouse=True)
def _hearing_interrupts():
    """A shell starts a background job deaf to them."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt(*_):
    signal.raise_signal(signal.SIGINT)


def fail(record):
    raise LookupError("the caller's own")


@pytest.mark.parametrize(
    ("act", "raised"),
    [(lambda _: np.True_, None), (interrupt, KeyboardInterrupt), (fail, LookupError)],
)
def test_a_run_that_is_stopped_is_saved_and_ends_as_an_unbroken_one(
    act, raised, tmp_path, unbroken
):
    seen, handler, outcome = [], signal.getsignal(signal.SIGINT), None

    def callback(record):
        seen.append(record)
        return record["generation"] == 2 and act(record)

    try:
        gpm.evolve("paper", tmp_path, settings=SMALL, callback=callback, threads=1)
    except (KeyboardInterrupt, LookupError) as error:
        outcome = type(error)
    run = gpm.open_run(tmp_path)
    assert outcome is raised and signal.getsignal(signal.SIGINT) is handler
    assert run.result is None and run.history == seen and len(seen) == 3
    assert RunDirectory(tmp_path).checkpoint().steps == 3
    gpm.evolve(run, resume=True, callback=seen.append, threads=1)
    assert results(tmp_path) == unbroken and run.history == seen


def test_a_second_interrupt_does_not_wait(tmp_path):
    def twice(record):
        interrupt()
        interrupt()
        pytest.fail("it went on")

    with pytest.raises(KeyboardInterrupt):
        gpm.evolve("paper", tmp_path, settings=BRIEF, callback=twice, threads=1)


def test_a_run_as_a_configuration_is_repeated(archive_run, tmp_path):
    assert gpm.evolve(archive_run, tmp_path, threads=1).result == archive_run.result


def test_the_front_and_the_recommended_rule_are_those_of_the_result(archive_run):
    front, result = archive_run.front, archive_run.result
    assert [gpm.render(row["rule"]) for row in front] == [row["program"] for row in result["front"]]
    assert [row["rule"] for row in front if row["recommended"]] == [archive_run.recommended()]
    assert gpm.render(archive_run.recommended()) == result["recommended"]["program"]
    assert pd.DataFrame(front).fitness.tolist() == [row["fitness"] for row in result["front"]]


def test_the_papers_scheme_has_no_front(tmp_path):
    run = gpm.evolve("paper", tmp_path, settings=BRIEF, threads=1)
    for read in (lambda: run.front, run.recommended):
        with pytest.raises(gpm.InputError, match="archive"):
            read()


def test_a_study_grows_and_has_a_row_for_each_run(tmp_path, gpmod):
    vary = {"task.dimension": np.array([3, 5])}
    gpm.study("paper", "s", seeds=np.arange(1, 3), vary=vary, settings=BRIEF, threads=1)
    with pytest.raises(gpm.InputError, match="already holds a study.*resume=True"):
        gpm.study("paper", "s", seeds=1, vary=vary, settings=BRIEF)
    more = "--seeds", 3, "--vary", "task.dimension=5,7", "--threads", 1
    assert gpmod("study", "paper", *flags(BRIEF), *more, "--out", "s", "--resume").status == 0
    found = gpm.open_study("s")
    table = pd.DataFrame(found.table)
    assert table["task.dimension"].tolist() == [3, 3, 3, 5, 5, 5, 7, 7, 7]
    assert table.seed.tolist() == [1, 2, 3] * 3 and set(table.state) == {"finished"}
    assert table.fitness.tolist() == [run.result["fitness"] for run in found.runs]
    assert len(gpm.study(found, seeds="4", resume=True, threads=1).table) == 12


@pytest.mark.parametrize(
    ("seeds", "reason"), [(2**63, "should be less than"), (range(10**9), "limited to")]
)
def test_a_continued_study_has_the_limits_of_a_new_one(tmp_path, seeds, reason):
    found = gpm.study("paper", tmp_path, seeds=1, settings=BRIEF, threads=1)
    with pytest.raises(gpm.InputError, match=reason):
        gpm.study(found, seeds=seeds, resume=True, threads=1)
    assert [row["seed"] for row in found.table] == [1]


def test_a_studys_summary_is_made_again_from_its_folders(tmp_path):
    gpm.study("paper", tmp_path, seeds=[1, 2], settings=BRIEF, threads=1)
    (tmp_path / "summary.json").write_text("{}")
    found = gpm.study("paper", tmp_path, seeds=4, settings=BRIEF, resume=True, threads=1)
    assert [row["seed"] for row in found.table] == [1, 2, 4]


def test_an_interrupted_study_is_saved(tmp_path, monkeypatch, caplog):
    conduct = Study.conduct

    def once(done, *_):
        return done == 1 and interrupt()

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Study, "conduct", lambda *given: conduct(*given[:3], once))
        gpm.study("paper", tmp_path, seeds="1-3", settings=BRIEF, threads=1)
    found = gpm.open_study(tmp_path)
    assert [row["state"] for row in found.table][::2] == ["finished", "waiting"]
    assert "resume=True" in caplog.text
    assert {row["state"] for row in gpm.study(found, resume=True, threads=1).table} == {"finished"}


QUICK = TINY | {"evolution.generations": 1, "evolution.list_nodes": 0}
SCRIPT = f"""
import gp_modulation as gpm

class Guess(gpm.Problem):
    target: float = 1.0
    examples: int = 2
    rules = {{"guess": ["age"]}}
    worst = 100.0
    def start(self, random):
        return {{}}
    def step(self, state, rule, random, age):
        return state, (rule.guess(age=age) - self.target) ** 2

print("begun")
found = gpm.study(Guess, "s", seeds=1, vary={{"task.target": [1, 2]}}, settings={QUICK}, threads=2)
print([(row["task.target"], row["state"]) for row in found.table])
"""


@pytest.mark.slow
def test_a_script_without_a_main_guard_studies_its_own_problem_in_processes(tmp_path):
    Path(script := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "begun\n[(1.0, 'finished'), (2.0, 'finished')]\n", done.stderr
