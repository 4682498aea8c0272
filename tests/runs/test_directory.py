import shutil

import pytest

from gp_modulation.common.errors import InputError
from gp_modulation.runs.checkpoint import Checkpoint
from gp_modulation.runs.directory import RunDirectory
from tests.runs.mishaps import CHANGES, before_call
from tests.runs.processes import SHORT, results
from tests.runs.toy import ToyRecord, ToyResult, run_toy


def test_a_run_that_was_moved_continues(gpmod, unbroken):
    gpmod("run", *SHORT, "--out", "here/run", "--set", "evolution.generations=3")
    shutil.copytree("here/run", "there")
    shutil.rmtree("here")
    assert gpmod("resume", "there", "--set", "evolution.generations=6").status == 0
    assert results("there") == unbroken


def test_a_run_that_is_moved_while_it_is_written_ends_in_its_new_place(toy, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    run_toy(old, lambda done, *_: done == 2 and old.rename(new))
    assert results(new) == results(toy) and not old.exists()


def test_a_reader_sees_a_true_beginning_before_every_change_to_the_disk(toy, tmp_path, caplog):
    class EveryCall:
        def __eq__(self, number):
            return True

    whole, path, lengths = RunDirectory(toy).history(ToyRecord), tmp_path / "run", set()
    run_toy(path, steps=1)

    def read():
        run = RunDirectory(path)
        history, saved = run.history(ToyRecord), run.checkpoint()
        assert history == whole[: len(history)] and saved.steps <= len(history)
        assert run.population(len(history) - 1)["state"].sum() == history[-1].sum
        assert run.table()["steps"] in (1, 4) and run.provenance()
        assert run.result(ToyResult) is None or run.result(ToyResult).sum == history[-1].sum
        lengths.add(len(history))

    with before_call(EveryCall(), CHANGES, read):
        run_toy(path)
    assert lengths == {1, 2, 3, 4} and not caplog.text


def test_a_checkpoint_that_is_pruned_under_a_reader_is_no_damage(toy, monkeypatch, caplog):
    def overtaken(path):
        monkeypatch.undo()
        run_toy(toy, steps=8)
        return Checkpoint.read(path)

    monkeypatch.setattr(Checkpoint, "read", overtaken)
    assert RunDirectory(toy).checkpoint().steps == 8 and not caplog.text


def test_a_line_that_is_still_being_written_is_left_out(toy):
    with (toy / "history.jsonl").open("a") as history:
        history.write('{"step": 4')
    assert len(RunDirectory(toy).history(ToyRecord)) == 4


def test_a_damaged_line_is_an_error_with_its_number(toy):
    (toy / "history.jsonl").write_text('{"step": 0, "sum": 1}\n{"st\n')
    with pytest.raises(InputError, match="line 2"):
        RunDirectory(toy).history(ToyRecord)
