import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import SMALL, flags

RUN = ("run", "paper", *flags(SMALL))


def test_a_run_prints_its_best_beside_hebb_and_the_bound_and_can_be_repeated(gpmod):
    first, _ = gpmod(*RUN), gpmod(*RUN)
    assert first.status == 0 and "6/6 generations" in first.err
    assert [line.split()[0] for line in first.out.splitlines() if "±" in line] == [
        "best",
        "bound",
        "hebb",
    ]
    assert "falls short of the bound" in first.out and "gpmod run archive" in first.out
    start = 'evolution.start_from=["variational"]'
    good = gpmod(*RUN, "--set", start, "--out", "good").out
    assert "as good as the bound" in good and "gpmod run archive" not in good
    one, two = Path("runs").iterdir()
    gpmod("run", one / "config.toml", "--out", "again")
    assert len({(run / "history.jsonl").read_bytes() for run in (one, two, Path("again"))}) == 1


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the CPU targets are x86's")
@pytest.mark.parametrize("config", ["paper", "archive"])
def test_a_history_does_not_depend_on_threads_hashing_or_the_cpu(config, gpmod):
    operators = "[+,-,*,/,abs,sqrt,exp,log,dot,vadd,vsub,scale,min,max,step,tanh,cdf,mills]"
    changes = {"task.inputs": "normal", "task.replicas": 70, "language.operators": operators}
    words = ["run", config, *flags(SMALL | changes | {"evolution.population": 300})]
    gpmod(*words, "--threads", 1, "--out", "here")
    old_cpu = {"NUMBA_CPU_NAME": "generic", "PYTHONHASHSEED": "123"}
    old_cpu["NPY_DISABLE_CPU_FEATURES"] = "X86_V3 X86_V4"
    command = [sys.executable, "-m", "gp_modulation", *words, "--threads", "3", "--out", "there"]
    subprocess.run(command, env=os.environ | old_cpu, check=True, capture_output=True)
    gpmod(*words, "--seed", 2, "--out", "other")
    here, there, other = (Path(n, "history.jsonl").read_bytes() for n in ("here", "there", "other"))
    assert here == there != other
    assert json.loads(Path("there/provenance.json").read_text())[0]["vector_bits"] == 128


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run papr", "did you mean 'paper'"),
        ("run missing.toml", "missing.toml"),
        ("run paper --set task.dimesion=5", "did you mean 'task.dimension'"),
        ("run paper --set population=5", "did you mean 'evolution.population'"),
        ("run paper --set task=5", "should be a table"),
        ("run paper --set task.dimension", "KEY=VALUE"),
        ("run paper --set task.dimension=2", "task.dimension = 2"),
        ("run paper --set task.dimension=true", "should be a number"),
        ("run paper --set task.examples=0", "task.examples = 0"),
        ("run paper --set task.replicas=-1", "task.replicas = -1"),
        ("run paper --set task.replicas=1e9", "100000000"),
        ("run paper --set task.label_noise=nan", "finite"),
        ("run paper --set task.inputs=cube", "'sphere' or 'normal'"),
        ("run paper --set task.network=committee", "multiple of 3"),
        ("run paper --set task.switch_at=101", "past the life"),
        ("run paper --set evolution.population=1e6 --set task.examples=1e6", "memory"),
        ("run paper --set language.operators=[sqr]", "did you mean 'sqrt'"),
        ("run paper --set language.operators=[vadd,scale]", "no operator can appear"),
        ("run paper --set language.terminals=[h2]", "committee"),
        ("run paper --set evolution.start_from=[hebbb]", "did you mean 'hebb'"),
        ("run archive --set evolution.selection=none", "paper scheme only"),
        ("run paper --seed -1", "seed"),
        ("run paper --threads 0", "--threads"),
        ("run paper --time-limit soon", "90s"),
        ("evaluate", "at least one RULE"),
        ("evaluate h2", "committee"),
        ("evaluate runs/none", "no run directory"),
        ("evaluate --file none.txt", "none.txt"),
        ("evaluate hebb --config backprop", "holds no rule"),
        ("evaluate hebb --reference --device cuda", "cuda"),
        ("evaluate bayes-full --transfer", "not a program"),
        ("show hebb --generation 3", "run directory"),
        ("show hebb --recommended", "archive run"),
        ("show hebb --simplify --tolerance 2", "under 100%"),
        ("show hebb --set task.dimension=5", "--simplify only"),
        ("traits hebb adatron --plot a.png", "one rule"),
        ("report .", "not a run directory"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_nothing_written(words, cause, gpmod):
    status, out, err = gpmod(*words.split())
    assert (status, out) == (2, "") and cause in err
    assert not list(Path().iterdir())


def test_atoms_that_cannot_appear_are_named(gpmod):
    outcome = gpmod(*RUN, "--set", "language.terminals=[h,sigma_B]")
    assert outcome.status == 0 and "dot, scale, vadd, vsub cannot appear" in outcome.err


@pytest.mark.parametrize("config", ["paper", "archive"])
def test_the_smallest_run_works(config, gpmod):
    ones = dict.fromkeys(("task.examples", "task.replicas", "evolution.population"), 1)
    assert gpmod("run", config, *flags(SMALL | ones), "--out", "run").status == 0
    assert gpmod("report", "run").status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them_give_the_same_scores(encoding, gpmod):
    config = '# Café\r\n[Task]\r\nDimension = 5\r\ninputs = "Normal"\r\nreplicas = 64\r\n'
    Path("task.toml").write_bytes(config.encode(encoding))
    Path("rules.txt").write_bytes("HEBB\r\n\r\n# Café\r\n\t(abs h) ; mine \r\n".encode(encoding))
    saved = gpmod("evaluate", "--file", "rules.txt", "--config", "task.toml", "--json").json
    changes = {"task.dimension": 5, "task.inputs": "normal", "task.replicas": 64}
    typed = gpmod("evaluate", "hebb", "(abs h)", *flags(changes), "--json").json
    assert [row["curve"] for row in saved] == [row["curve"] for row in typed]


def test_a_bad_line_of_a_rule_file_is_named(gpmod):
    Path("rules.txt").write_text("hebb\n\n(abs h\n")
    assert "rules.txt, line 3: unbalanced" in gpmod("evaluate", "--file", "rules.txt").err


def test_evaluate_prints_json_alone_and_takes_a_leading_minus(gpmod):
    hebb, negative = gpmod("evaluate", "hebb", "--json", "-h*sigma_B").json
    assert hebb["fitness"] == pytest.approx(-733.5, abs=4 * hebb["standard_error"])
    assert (negative["rule"], len(negative["curve"])) == ("-h*sigma_B", 100)


def test_a_long_life_gets_a_warning(gpmod):
    assert (
        "caps ρ" in gpmod("evaluate", "1", *flags({"task.examples": 2000, "task.replicas": 8})).err
    )


def test_a_run_brings_its_own_task_unless_that_is_overridden(gpmod):
    gpmod(*RUN, "--set", "task.examples=30", "--out", "run")
    assert [len(row["curve"]) for row in gpmod("evaluate", "run", "1", "--json").json] == [30, 100]
    assert len(gpmod("evaluate", "run", "--set", "task.examples=7", "--json").json[0]["curve"]) == 7


def test_show_gives_the_best_of_any_generation(gpmod):
    gpmod(*RUN, "--out", "run")
    for line in Path("run/history.jsonl").read_text().splitlines():
        record = json.loads(line)
        shown = gpmod("show", "run", "--generation", record["generation"], "--format", "lisp")
        assert shown.out == record["best_program"] + "\n"
    result = json.loads(Path("run/result.json").read_text())
    assert result["best_program"] in gpmod("show", "run").out
    assert "generations 0 to 5" in gpmod("show", "run", "--generation", 6).err
    ancestry = gpmod("show", "run", "--ancestry").out
    assert "born in generation 0\n" in ancestry and 1 <= ancestry.count("F = ") <= 7


@pytest.mark.parametrize("content", ['{"a": 1}', "[1]", "{"])
@pytest.mark.parametrize("name", ["result.json", "history.jsonl"])
def test_a_damaged_record_is_named(name, content, gpmod):
    gpmod(*RUN, "--out", "run")
    shutil.rmtree("run/checkpoints")  # which would have a sound copy
    Path("run/result.json").unlink()
    Path("run", name).write_text(content + "\n")
    for command in ("show", "evaluate", "report"):
        outcome = gpmod(command, "run")
        assert outcome.status == 2 and "run" in outcome.err


def test_show_gives_the_front_and_the_recommended_rule(gpmod):
    gpmod("run", "archive", *flags(SMALL), "--out", "run")
    short = json.loads(Path("run/result.json").read_text())["recommended"]
    assert "The front" in gpmod("show", "run").out
    assert gpmod("show", "run", "--recommended", "--format", "infix").out == short["infix"] + "\n"


def test_simplifying_reports_beside_the_result(gpmod):
    _, out, err = gpmod("show", "abs(h - sigma_B) + 0 * h", "--simplify", "--format", "lisp")
    assert out == "(abs (- h sigma_B))\n"
    assert "before: 8 nodes, cost 61" in err and "after:  4 nodes" in err


def test_transfer_shows_a_principle_from_a_fit(gpmod):
    fit = "1 / (1 + exp(h * sigma_B * 3 * dot(J, J) * 11 / dot(S, S)))"
    rows = gpmod(
        "evaluate", "variational", fit, "--transfer", "--set", "task.replicas=512", "--json"
    ).json
    principle, fitted = (
        {(t["dimension"], t["label_noise"]): t["gap"] for t in row["transfer"][::-1]}
        for row in rows
    )
    assert principle[990, 0] == 0 and principle[11, 0.1] == pytest.approx(
        999.4 / 769.7 - 1, abs=0.05
    )
    assert fitted[990, 0] > fitted[11, 0] + 0.1


def test_a_batch_job_in_an_ascii_locale_still_prints_its_result(tmp_path):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "gp_modulation", *RUN, "--out", tmp_path]
    done = subprocess.run(command, env=os.environ | plain, check=True, capture_output=True)
    assert "±" in done.stdout.decode()
