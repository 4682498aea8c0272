import json
import os
from contextlib import closing

import pytest

from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.runs import lease
from gp_modulation.runs.folder import Folder
from gp_modulation.runs.lease import Lease
from tests.runs.processes import ENDLESS, GPMOD, files, has_begun
from tests.runs.toy import run_toy


@pytest.fixture
def foreign_lock(toy):
    lock = toy / "writer-7.lock"
    lock.write_text(json.dumps({"host": "node9", "pid": 42}))
    return lock


def test_a_second_job_is_refused_until_the_first_is_dead_and_then_starts_at_once(start, gpmod):
    first = start(*GPMOD, "run", *ENDLESS, "--out", "run", "--threads", 1).until(has_begun("run"))
    first.popen.suspend()
    first.until(lambda: first.popen.status() == "stopped")
    before = files("run")
    for words in [("resume", "run"), ("run", *ENDLESS, "--out", "run")]:
        second = gpmod(*words, "--time-limit", "5s")
        assert second.status == 2 and f"another job: process {first.popen.pid}" in second.err
    assert files("run") == before
    first.kill()
    assert gpmod("status", "run").out.startswith("stopped")
    third = gpmod("resume", "run", "--time-limit", "0.1s")
    assert third.status == 75 and "Checking" not in third.err


def test_a_writer_on_another_host_is_replaced_once_it_has_been_silent(
    toy, foreign_lock, monkeypatch
):
    monkeypatch.setattr(lease, "PATIENCE_SECONDS", 0.3)
    run_toy(toy, steps=5)
    assert not list(toy.glob("*.lock"))


def test_a_writer_on_another_host_that_lives_is_respected_whatever_its_clock_says(
    toy, foreign_lock, monkeypatch
):
    monkeypatch.setattr(lease.time, "sleep", lambda _: os.utime(foreign_lock, (1, 1)))
    with pytest.raises(InputError, match="process 42 on node9"):
        run_toy(toy, steps=5)


def test_the_holder_keeps_showing_that_it_lives(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.02)
    with closing(Folder(tmp_path)) as folder:
        held = Lease(folder, Halt())
        monkeypatch.setattr(lease.socket, "gethostname", lambda: "another host")
        with pytest.raises(InputError, match="in use"):
            Lease(folder, Halt())
        held.release()


def test_a_signal_ends_the_wait_for_another_host(toy, foreign_lock):
    halt = Halt()
    halt.request()
    with closing(Folder(toy)) as folder, pytest.raises(Stopped):
        Lease(folder, halt)


def test_of_two_jobs_that_find_the_same_dead_writer_one_is_refused(toy, foreign_lock, monkeypatch):
    rival = toy / "writer-8.lock"
    monkeypatch.setattr(lease, "_outlive", lambda *_: rival.write_text("the quicker job"))
    with pytest.raises(InputError, match="just started"):
        run_toy(toy, steps=5)
    assert rival.read_text() == "the quicker job"


def test_a_writer_that_was_replaced_while_frozen_writes_nothing_more(toy):
    seen = {}

    def replace_writer(*_):
        (toy / "writer-1.lock").rename(toy / "writer-2.lock")
        seen.update(files(toy))

    with pytest.raises(Failure, match="taken it over"):
        run_toy(toy, replace_writer, steps=9)
    assert files(toy) == seen
