import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.runs.processes import SHORT, results, starts


@contextmanager
def unread(ends):
    """Both output streams go to a pipe or a terminal whose other end has closed."""
    reader, writer = ends()
    os.close(reader)
    with pytest.MonkeyPatch.context() as patch, os.fdopen(writer, "w") as stream:
        patch.setattr(sys, "stdout", stream)
        patch.setattr(sys, "stderr", stream)
        yield


def test_a_closed_pipe_stops_a_run_with_its_steps_saved(gpmod, unbroken):
    with unread(os.pipe):
        assert gpmod("run", *SHORT, "--out", "run").status == 75
    assert gpmod("status", "run", "--json").json["checkpoint"] == starts("run")[0]["to_step"]
    assert starts("run")[0]["outcome"] == "stopped"
    assert gpmod("resume", "run").status == 0 and results("run") == unbroken


def test_a_closed_pipe_stops_a_study_with_its_summary_written(gpmod, toy_config):
    with unread(os.pipe):
        outcome = gpmod("study", toy_config, "--seeds", "1-9", "--out", "study", "--threads", 1)
    assert outcome.status == 75 and '"finished",' in Path("study/summary.json").read_text()


def test_a_closed_terminal_that_sends_no_signal_lets_a_run_finish(gpmod, unbroken):
    with unread(os.openpty):
        assert gpmod("run", *SHORT, "--out", "run").status == 0
    assert results("run") == unbroken
