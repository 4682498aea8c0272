"""A problem's run has all that any run has, and holds data but never code."""

import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from deap import gp

import gp_modulation as gpm
from gp_modulation.report import PROGRAM_FORMS
from tests.problems.sources import SMALL, write
from tests.runs.processes import GPMOD, mpiexec, results
from tests.support import flags

BRIEFLY = flags(SMALL)
WITH_TABLE = (
    *("size: int = 2", "size: int = 2\n    data: gpm.Table = 'rows.csv'"),
    *('state["truth"] + random.normal(size=self.size)', "random.deal(self.data)"),
    *('np.mean((w - state["truth"]) ** 2)', "abs(error[0])"),
)


@pytest.mark.parametrize("scheme", ["archive", "paper"])
def test_a_run_is_the_same_on_any_threads_and_when_extended_without_its_source(gpmod, scheme):
    write()
    words = "run", "mean.py", *BRIEFLY, "--set", f"evolution.scheme={scheme}"
    assert gpmod(*words, "--out", "whole", "--threads", 1).status == 0
    assert gpmod(*words, "--out", "parts", "--set", "evolution.generations=2").status == 0
    Path("mean.py").unlink()
    assert gpmod("resume", "parts", "--set", "evolution.generations=4", "--threads", 3).status == 0
    assert results("parts") == results("whole")
    result = gpm.open_run("whole").result
    assert result["confirmed"] and result["known"]["average"]["gap"] == 0


@pytest.mark.slow
def test_ranks_resume_a_run_whose_source_is_gone(gpmod, start):
    write()
    gpmod("run", "mean.py", *BRIEFLY, "--out", "whole")
    gpmod("run", "mean.py", *BRIEFLY, "--out", "parts", "--set", "evolution.generations=2")
    Path("mean.py").unlink()
    longer = "--set", "evolution.generations=4"
    start(*mpiexec("mpich", 2), *GPMOD, "resume", "parts", *longer).expect(0)
    assert results("parts") == results("whole")


def test_every_command_works_on_a_run_and_none_executes_its_code(gpmod):
    write("TABLE =", "open('imported', 'w').close()\nTABLE =", "known =", "_known =")
    assert gpmod("run", "mean.py", *BRIEFLY, "--out", "run").status == 0
    Path("imported").unlink()
    result = gpm.open_run("run").result
    assert result["gap"] is None and result["good"] is None
    commands = [["status"], ["show", "--simplify"], ["show", "--recommended"], ["report"]]
    commands += [["evaluate", "--plot", "curves.png"], ["traits", "--plot", "lesions.png"]]
    commands += [["show", "--format", form] for form in PROGRAM_FORMS if form != "torch"]
    for command, *rest in commands:
        assert gpmod(command, "run", *rest).status == 0, (command, rest)
    assert "needs the source again" in gpmod("evaluate", "run", "--set", "task.size=3").err

    config = Path("run/config.toml")
    config.write_text(re.sub('(?m)^problem = ".*"', 'problem = "../mean.py"', config.read_text()))
    assert gpmod("resume", "run").status == 2 and "problem was" in gpmod("show", "run").err
    shutil.rmtree("run/checkpoints")  # which would overrule it
    for command in ("resume", "show", "evaluate", "report"):
        assert gpmod(command, "run").status == 2
    assert not Path("imported").exists()


def test_a_damaged_or_changed_problem_is_refused(gpmod):
    write()
    gpmod("run", "mean.py", *BRIEFLY, "--out", "run")
    write("** 2)", "** 4)")
    assert "have changed" in gpmod("run", "mean.py", *BRIEFLY, "--out", "run", "--resume").err
    (stored,) = Path("run").glob("*.npz")
    stored.write_bytes(stored.read_bytes()[:-100])
    outcome = gpmod("show", "run")
    assert outcome.status == 2 and "damaged" in outcome.err


def test_a_study_varies_a_problems_own_settings(gpmod):
    write()
    words = "study", "mean.py", "--seeds", "1-2", "--vary", "task.size=1,3", "--threads", 1
    assert gpmod(*words, *BRIEFLY, "--out", "study").status == 0
    Path("mean.py").unlink()
    longer = "--set", "evolution.generations=5", "--threads", 1
    assert gpmod("resume", "study", *longer).status == gpmod("report", "study").status == 0
    run = gpm.open_run("study/task.size=3/seed-2")
    assert run.config["task"]["size"] == 3 and len(run.history) == 5


def test_lesions_tell_what_a_rule_needs_from_what_it_merely_reads(gpmod):
    write()
    program = "rate = 1 / (age + 1), move = error + 1e-6 * w"
    (found,) = gpmod("traits", program, "--config", "mean.py", "--json").json
    rises = {(lesion["rule"], lesion["input"]): lesion["rise"] for lesion in found["lesions"]}
    assert rises["move", "error"] > 2 and 0.1 < rises["rate", "age"] < 1
    assert abs(rises["move", "w"]) < 1e-4 and rises["move", "W"] == rises["rate", "W"] == 0


def test_the_search_never_sees_a_tables_held_out_rows(gpmod):
    write(*WITH_TABLE)

    def run(name, rows):
        Path("rows.csv").write_text("My data\n\nx;y\n" + "".join(f"{x};0\n" for x in rows))
        assert gpmod("run", "mean.py", *BRIEFLY, "--out", name).status == 0
        return gpm.open_run(name)

    rows = np.arange(8.0)
    plain = run("plain", rows)
    held_out = gpm.simulate("mean.py", "rate = 0, move = 0").losses
    assert len(set(held_out)) == 2
    changed = run("changed", np.where(np.isin(rows, held_out), 3 * rows + 1, rows))
    assert changed.history == plain.history and changed.result["fitness"] != plain.result["fitness"]


def test_the_exported_module_has_a_function_for_each_rule(gpmod):
    write()
    words = "show", "rate = 0.5, move = error / w + sqrt(W)", "--config", "mean.py"
    Path("rules.py").write_text(gpmod(*words, "--format", "python").out)
    module = runpy.run_path("rules.py")
    assert module["rate"](age=np.arange(3), W=1).tolist() == [0.5] * 3
    assert module["move"](error=6, w=np.array([0, 2]), W=-4).tolist() == [3, 5]


def test_python_takes_a_problem_wherever_it_takes_a_rule(gpmod):
    write()
    problem = runpy.run_path("mean.py")["Mean"](size=3)
    run = gpm.evolve(problem, "run", settings=SMALL)
    best = run.best()
    assert list(best) == ["rate", "move"] and isinstance(best["move"], gp.PrimitiveTree)
    assert gpm.evaluate(best, problem=problem).cost == gpm.evaluate("run").cost
    parsed = gpm.parse("move = W - w, rate = (/ 1 age)", problem=problem)
    assert gpm.render(parsed, "infix", problem=problem) == "rate = 1 / age, move = W - w"
    primitives = gpm.primitive_set(problem=problem, rule="move")
    assert gp.compile(parsed["move"], primitives)(error=0, w=1, W=5) == 4
    with pytest.raises(gpm.InputError, match="rate, move"):
        gpm.primitive_set(problem=problem)


def test_a_users_copy_of_a_built_in_problem_takes_the_same_path(gpmod):
    assert gpmod("new", "mine.py", "--like", "OJA").status == 0
    for config in ("mine.py", "oja"):
        gpmod("run", config, *BRIEFLY, "--set", "task.examples=20", "--out", f"run-{config}")
    assert results("run-mine.py") == results("run-oja")
    assert "exists already" in gpmod("new", "mine.py").err
    assert "CPU only" in gpmod("run", "oja", "--device", "cuda").err


def test_a_few_unlucky_replicas_do_not_make_a_rule_seem_to_unlearn(gpmod):
    fixed_at_birth = 'np.exp(3 * state["truth"][0]) + 1e-6 * np.tanh(w @ w)'
    settings = SMALL | {"evolution.generations": 1, "final.report_replicas": 1024}
    write('np.mean((w - state["truth"]) ** 2)', fixed_at_birth, "worst = 10.0", "worst = 1e6")
    ratios = []
    for seed in range(1, 7):
        run = gpm.evolve("mean.py", f"run-{seed}", settings=settings, seed=seed)
        found = run.result["validity"]
        assert found["holds"]
        ratios += [trial["late_loss"] / found["trained"]["late_loss"] for trial in found["trials"]]
    assert max(ratios) > 1.25
