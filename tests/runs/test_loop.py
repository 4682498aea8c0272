import gc
import shlex
from pathlib import Path

import pytest

from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.team import Team
from tests.runs.processes import SHORT, files, results, starts
from tests.runs.toy import run_toy


def stop_after(steps, path, **changes):
    team = Team(1)
    with pytest.raises(Stopped) as stop:
        run_toy(path, lambda done, *_: done == steps and team.halt.request(), team, **changes)
    return str(stop.value)


def test_a_stop_saves_the_steps_done_whatever_the_timer_says(toy, tmp_path):
    message = stop_after(2, tmp_path / "run", checkpoint={"seconds": 3600})
    assert "stopped by SIGTERM after 2 of 4 steps" in message
    run_toy(tmp_path / "run")
    assert [(s["from_step"], s["to_step"], s["outcome"]) for s in starts(tmp_path / "run")] == [
        (0, 2, "stopped"),
        (2, 4, "finished"),
    ]
    assert results(tmp_path / "run") == results(toy)


@pytest.mark.parametrize("name", ["it's $(a run); b", "--out"])
def test_the_command_to_continue_takes_any_folder_name_as_text(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *_, path = words = shlex.split(stop_after(1, name).partition("continue with: ")[2])
    assert len(words) == 3 and Path(path) == Path(name) and not path.startswith("-")


def test_garbage_is_seldom_collected_in_a_run_and_as_before_after_it(tmp_path):
    before, during = gc.get_threshold(), []
    run_toy(tmp_path / "finished", lambda *_: during.append(gc.get_threshold()[0]))
    stop_after(1, tmp_path / "stopped")
    assert min(during) > before[0] and gc.get_threshold() == before


def test_threads_do_not_change_a_run(gpmod, unbroken):
    assert gpmod("run", *SHORT, "--out", "run", "--threads", 3).status == 0
    assert results("run") == unbroken


def test_an_extended_run_equals_one_that_was_that_long_from_the_start(gpmod, unbroken):
    gpmod("run", *SHORT, "--out", "run", "--resume", "--set", "evolution.generations=2")
    assert gpmod("resume", "run", "--set", "evolution.generations=6").status == 0
    assert results("run") == unbroken


def test_resuming_a_finished_run_prints_its_result_and_changes_nothing(gpmod):
    first, before = gpmod("run", *SHORT, "--out", "run"), files("run")
    assert gpmod("resume", "run") == (0, first.out, "")
    assert gpmod("run", *SHORT, "--out", "run", "--resume") == (0, first.out, "")
    assert files("run") == before


def test_what_would_change_or_lose_results_is_refused_by_name(gpmod):
    gpmod("run", *SHORT, "--out", "run")
    before = files("run")
    for words, expected in [
        (("run", *SHORT, "--out", "run"), ["--resume"]),
        (("run", *SHORT, "--out", "run", "--resume", "--seed", 2), ["seed was 1, and is now 2"]),
        (("run", *SHORT, "--resume"), ["--out"]),
        (("resume", "run", "--set", "evolution.generations=3"), ["cannot be under the 6"]),
        (
            ("resume", "run", "--set", "task.dimension=21", "--set", "evolution.elite=0.5"),
            ["task.dimension was 11", "evolution.elite was 0.1"],
        ),
        (("run", "backprop", "--out", "run", "--resume"), ['experiment was "modulation"']),
        (("resume", "nowhere"), ["not a run directory"]),
    ]:
        refusal = gpmod(*words)
        assert refusal.status == 2 and all(text in refusal.err for text in expected), refusal
    assert files(".") == {f"run/{name}": content for name, content in before.items()}


def test_an_edit_to_the_stored_configuration_is_noticed(gpmod):
    gpmod("run", *SHORT, "--out", "run")
    config = Path("run/config.toml")
    config.write_text(config.read_text().replace("dimension = 11", "dimension = 12"))
    assert "task.dimension was 11" in gpmod("resume", "run").err


def test_status_tells_how_far_a_run_is(gpmod, toy_config):
    seen = []
    stop_after(2, "run")
    assert gpmod("status", "run").out.startswith("stopped: 2 of 4 steps\n")
    run_toy("run", lambda *_: seen.append(gpmod("status", "run", "--json").json))
    assert [(status["state"], status["done"]) for status in seen] == [
        ("running", n) for n in (3, 4)
    ]
    assert gpmod("status", "run").out.startswith("finished: 4 of 4 steps\n")
