import json
import os
import signal
import sys
from pathlib import Path

import pytest

from gp_modulation.common.errors import Failure
from gp_modulation.parallel.team import Team
from gp_modulation.runs.study import Study, condition_name
from tests.runs.processes import (
    ENDLESS,
    GPMOD,
    SHORT,
    files,
    has_begun,
    has_ended,
    mpiexec,
    results,
    starts,
    wait_until,
)
from tests.runs.toy import Toy, ToySettings, run_toy

TOY_GPMOD = (
    "import sys; from gp_modulation.api import kinds;"
    "from gp_modulation.cli.main import main;"
    "kinds.KINDS['toy'] = 'tests.runs.toy'; sys.exit(main())"
)
OUT = ("--out", "study")


def summary():
    return json.loads(Path("study/summary.json").read_text())


def states():
    return [run["state"] for run in summary()["runs"]]


@pytest.fixture
def study(gpmod, toy_config):
    return lambda *words: gpmod("study", toy_config, *OUT, "--threads", 1, *words)


def test_a_grid_has_a_run_for_each_seed_and_combination_and_a_summary(study):
    table = study("--seeds", "1-3", "--vary", "rate=2,5", "--vary", "steps=1,2")
    names = ["rate=2,steps=1", "rate=2,steps=2", "rate=5,steps=1", "rate=5,steps=2"]
    paths = [f"{name}/seed-{seed}" for name in names for seed in (1, 2, 3)]
    assert table.status == 0 and [run["path"] for run in summary()["runs"]] == paths
    sums = sorted(run_toy(f"alone-{s}", seed=s, rate=5, steps=2).sum for s in (1, 2, 3))
    assert results("study/rate=5,steps=2/seed-3") == results("alone-3")
    last = summary()["conditions"][-1]
    assert (last["counts"], last["medians"]) == ({"odd_seed": 2}, {"sum": sums[1]})
    assert f"rate=5,steps=2: 3 of 3 finished, 2 odd_seed, median sum {sums[1]}" in table.out


@pytest.mark.parametrize("value", ["../../up", "/etc", "$(x) y", "[]", "x" * 999])
def test_a_varied_value_becomes_one_plain_folder_name(value):
    name = condition_name({"key": value})
    assert name.startswith("key=") and len(name) < 200 and not set(name) & set("/ $()[]")


@pytest.mark.parametrize(
    ("fault", "threads", "expected"),
    [
        ("failing_seed", 1, "ZeroDivisionError"),
        ("failing_seed", 2, "ZeroDivisionError"),
        ("crashing_seed", 2, "its process ended"),
    ],
)
def test_one_failed_run_does_not_lose_the_others(study, gpmod, fault, threads, expected):
    outcome = study("--seeds", "1-5", "--set", f"{fault}=2", "--threads", threads)
    assert outcome.status == 1 and f"1 of 5 runs failed\nseed-2: {expected}" in outcome.err
    assert states() == ["finished", "failed", "finished", "finished", "finished"]
    assert gpmod("status", "study", "--json").json["runs"] == summary()["runs"]


def test_a_study_resumes_with_more_seeds_and_leaves_finished_runs_alone(study):
    study("--seeds", "1-2")
    before = files("study/seed-1")
    assert study("--seeds", "1-3").status == 2
    assert study("--seeds", "1-3", "--resume").status == 0
    assert states() == ["finished"] * 3 and files("study/seed-1") == before


def test_runs_that_are_still_to_be_extended_do_not_count_as_finished(study, gpmod):
    study("--seeds", "2-3")
    team = Team(1)
    team.halt.request()
    Study(Toy, {"": ToySettings(steps=6)}, [2, 3], Path("study")).conduct(team, True, print)
    assert gpmod("status", "study").out.startswith("stopped: 0 of 2 runs")
    assert gpmod("resume", "study", "--threads", 1).status == 0
    assert states() == ["finished"] * 2 and starts("study/seed-3")[-1]["to_step"] == 6


@pytest.mark.parametrize("change", ["rate=7", "steps=2"])
def test_a_study_refuses_settings_that_do_not_fit_its_runs(study, gpmod, change):
    study("--seeds", "1-2")
    before, refusal = files("study"), gpmod("resume", "study", "--set", change)
    assert refusal.status == 2 and change.split("=")[0] in refusal.err
    assert files("study") == before


@pytest.mark.parametrize(
    "words",
    [
        ("--vary", "task.dimension=11,1"),
        ("--vary", "seed=1,2"),
        ("--vary", "task.dimension="),
        ("--set", "seed=3"),
        ("--set", "evolution.population=1000000", "--vary", "task.examples=100,1000000"),
    ],
)
def test_bad_input_in_any_condition_is_refused_before_anything_is_written(gpmod, words):
    assert gpmod("study", "paper", "--seeds", "1-2", *OUT, "--time-limit", 1, *words).status == 2
    assert not Path("study").exists()


@pytest.mark.parametrize("content", ["[", "[]", '{"seeds": [], "conditions": [], "runs": []}'])
def test_a_damaged_summary_is_a_clear_error_and_the_first_command_mends_it(study, gpmod, content):
    study("--seeds", "1")
    Path("study/summary.json").write_text(content)
    assert gpmod("status", "study").status == gpmod("resume", "study").status == 2
    assert study("--seeds", "1", "--resume").status == 0


def test_a_study_that_is_moved_while_it_runs_ends_and_resumes_in_its_new_place(gpmod, toy_config):
    plan = Study(Toy, {"": ToySettings()}, [1, 2, 3], Path("old"))
    with pytest.raises(Failure, match="no longer in old"):
        plan.conduct(Team(1), False, lambda *_: Path("old").rename("study"))
    assert gpmod("resume", "study", "--threads", 1).status == 0
    assert states() == ["finished"] * 3 and not Path("old").exists()


def test_outcomes_arrive_though_this_host_does_not_yet_see_the_runs_files(study, monkeypatch):
    monkeypatch.setattr("gp_modulation.runs.study.holds_run", lambda path: False)
    outcome = study("--seeds", "1-2")
    assert outcome.status == 0 and "seed-2 finished" in outcome.err
    assert [run["sum"] for run in summary()["runs"]] == [
        run_toy(f"alone-{seed}", seed=seed).sum for seed in (1, 2)
    ]


def test_a_host_that_remembers_the_study_as_missing_looks_again(study, monkeypatch):
    """As under NFS, a missing name stays missing until its folder is opened."""
    stale, real_open = {Path(), Path("study")}, os.open

    def opening(path, flags, *rest, **options):
        if not flags & os.O_DIRECTORY:  # that is the writer, who would be on another host
            stale.discard(Path(path))
        return real_open(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", opening)
    monkeypatch.setattr("gp_modulation.runs.study.holds_study", lambda path: not stale)
    assert study("--seeds", "1").status == 0


def test_runs_go_to_whichever_rank_is_free(start, mpi, toy_config):
    """Seed 1 lasts until seed 5 is done, which a fixed share for each rank would never reach."""
    slow = "waits_for=study/seed-5/result.json"
    words = ("study", toy_config, "--seeds", "1-5", *OUT, "--set", slow)
    job = start(*mpiexec(mpi, 2), sys.executable, "-c", TOY_GPMOD, *words).expect(0)
    assert states() == ["finished"] * 5 and job.output.count("5 of 5 finished") == 1


def test_a_run_in_a_study_equals_one_alone_and_any_rank_tells_of_damage(start, gpmod, unbroken):
    gpmod("study", *SHORT, "--seeds", "2,1", *OUT, "--threads", 1)
    Path("study/seed-1/checkpoints/0000000006.npz").write_bytes(b"")
    job = start(*mpiexec("openmpi", 2), *GPMOD, "resume", "study").expect(0)
    assert job.output.count("falling back") == 1 and results("study/seed-1") == unbroken


def two_endless_runs(start):
    job = start(*GPMOD, "study", *ENDLESS, "--seeds", "1-3", *OUT, "--threads", 2)
    return job.until(has_begun("study/seed-1")).until(has_begun("study/seed-2"))


@pytest.mark.slow
def test_a_signal_to_the_whole_process_group_stops_a_study_in_good_order(start):
    job = two_endless_runs(start)
    os.killpg(job.popen.pid, signal.SIGUSR1)
    assert "stopped by SIGUSR1" in job.expect(75).output and "Warning" not in job.output
    assert states() == ["stopped", "stopped", "waiting"]


def test_a_second_job_is_refused_and_workers_die_with_the_first(start, gpmod):
    job = two_endless_runs(start)
    second, workers = gpmod("resume", "study", "--time-limit", 5), job.popen.children()
    job.popen.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    assert second.status == 2 and "in use by another job" in second.err
