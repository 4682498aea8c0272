import errno
import itertools
import os
import shutil

import pytest

from gp_modulation.common.errors import Failure, InputError
from gp_modulation.runs import checkpoint, lease
from gp_modulation.runs.directory import CHECKPOINTS, RunDirectory
from tests.runs.mishaps import WRITES, before_call
from tests.runs.processes import MISHAP, SHORT, files, results, starts
from tests.runs.toy import ToyRecord, ToySettings, run_toy


def checkpoints(run):
    return sorted((run / "checkpoints").iterdir())


def truncate(path):
    path.write_bytes(path.read_bytes()[:-9])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def empty(path):
    path.write_bytes(b"")


@pytest.mark.slow
def test_a_kill_before_any_change_to_the_disk_leaves_a_run_that_ends_the_same(
    start, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(lease, "PATIENCE_SECONDS", 0)  # a lock cut short names no process
    start(*MISHAP, "kill-everywhere", tmp_path).expect(0)
    killed = list(tmp_path.glob("killed-*"))
    assert len(killed) > 60 and any((run / ".draft").exists() for run in killed)
    for run in killed:
        run_toy(run, steps=3)
        assert results(run) == results(tmp_path / "unbroken"), run
        assert {path.suffix for path in checkpoints(run)} == {".npz"}
        assert not [*run.glob("*.lock"), *run.glob(".draft")]
    assert "damaged" not in caplog.text


def test_the_first_and_the_two_newest_checkpoints_are_kept(tmp_path):
    run_toy(tmp_path, steps=12)
    assert [int(path.stem) for path in checkpoints(tmp_path)] == [0, 11, 12]


def test_checkpoints_wait_for_the_timer(tmp_path):
    run_toy(tmp_path, steps=12, checkpoint={"seconds": 3600})
    assert [int(path.stem) for path in checkpoints(tmp_path)] == [0, 12]


@pytest.mark.parametrize("damage", [truncate, flip_a_bit, empty])
@pytest.mark.parametrize(("damaged", "origin"), [(1, 3), (2, 0)])
def test_damaged_checkpoints_fall_back_to_a_sound_one(toy, caplog, damage, damaged, origin):
    before = results(toy)
    for path in checkpoints(toy)[-damaged:]:
        damage(path)
    run_toy(toy)
    assert "0000000004.npz is damaged" in caplog.text
    assert f"falling back to step {origin}" in caplog.text
    assert (starts(toy)[-1]["from_step"], results(toy)) == (origin, before)


def tear_a_new_line(path):
    path.write_bytes(path.read_bytes() + b'{"step": 4, "su')


@pytest.mark.parametrize("damage", [truncate, tear_a_new_line, flip_a_bit, os.remove])
def test_a_torn_or_damaged_history_is_made_again(toy, caplog, damage):
    before = results(toy)
    damage(toy / "history.jsonl")
    run_toy(toy)
    assert "torn" in caplog.text and "falling back" in caplog.text
    assert results(toy) == before


def test_a_damaged_result_or_provenance_does_not_block_a_resume(toy):
    before = results(toy)
    truncate(toy / "result.json")
    truncate(toy / "provenance.json")
    run_toy(toy)
    assert (results(toy), len(starts(toy))) == (before, 1)


def test_with_no_readable_checkpoint_nothing_is_overwritten(toy):
    for path in checkpoints(toy):
        flip_a_bit(path)
    before = files(toy)
    with pytest.raises(InputError, match="no usable checkpoint"):
        run_toy(toy, steps=9)
    assert files(toy) == before


def test_a_checkpoint_of_a_newer_format_is_refused_and_not_passed_over(toy, monkeypatch):
    with monkeypatch.context() as later_release:
        later_release.setattr(checkpoint, "FORMAT", checkpoint.FORMAT + 1)
        run_toy(toy, steps=5)
    before = files(toy)
    with pytest.raises(InputError, match="upgrade"):
        run_toy(toy, steps=9)
    assert files(toy) == before


def test_another_engine_resumes_with_a_warning(toy, caplog):
    run_toy(toy, steps=5, model=type("Later", (ToySettings,), {"engine": 2}))
    assert "engine 1, and this is 2" in caplog.text
    assert len(RunDirectory(toy).history(ToyRecord)) == 5


def test_a_disk_that_fills_at_any_write_keeps_the_last_good_checkpoint(toy, tmp_path):
    def fill():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run_toy(tmp_path / "unbroken", steps=5)
    for moment in itertools.count():
        run = shutil.copytree(toy, tmp_path / str(moment))
        try:
            with before_call(moment, WRITES, fill):
                run_toy(run, steps=5)
            break
        except Failure as failure:
            assert f"cannot write {run}" in str(failure) and "No space left" in str(failure)
        assert RunDirectory(run).checkpoint().steps >= 4
        assert not (run / ".draft").exists()
        run_toy(run, steps=5)
        assert results(run) == results(tmp_path / "unbroken")
    assert moment > 20


def test_a_checkpoint_that_reads_back_wrong_replaces_and_prunes_nothing(toy, monkeypatch):
    def spoil(descriptor):
        draft = toy / ".draft"
        if draft.exists() and b"checkpoint.json" in draft.read_bytes():
            os.pwrite(descriptor, b"?", 0)

    before = files(toy / CHECKPOINTS)
    monkeypatch.setattr(os, "fsync", spoil)
    with pytest.raises(Failure, match="did not read back"):
        run_toy(toy, steps=9)
    assert files(toy / CHECKPOINTS) == before


def test_a_write_that_the_system_refuses_is_one_clear_error(start, gpmod, unbroken):
    run = start(*MISHAP, "limit-file-size", "run", *SHORT, "--out", "run").expect(1)
    assert run.messages == [
        "gpmod: error: cannot write run/checkpoints/0000000006.npz: File too large"
    ]
    assert gpmod("resume", "run").status == 0
    assert results("run") == unbroken


@pytest.mark.parametrize("name", ["result.json", "history.jsonl", "summary.json"])
def test_a_folder_with_files_of_something_else_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="holds"):
        run_toy(tmp_path)
    assert files(tmp_path) == {name: b"mine"}
