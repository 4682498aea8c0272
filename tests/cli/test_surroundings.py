"""Commands whose process was started in an odd way."""

import subprocess
import sys

import gp_modulation as gpm
from tests.api.support import FEW, TINY
from tests.support import flags


def shell(script, *words, folder):
    """The script gets the command as "$@"."""
    command = ["sh", "-c", script, "sh", sys.executable, "-m", "gp_modulation", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_run_is_done_with_all_its_streams_closed(tmp_path):
    done = shell(
        '"$@" <&- >&- 2>&-', "run", "paper", *flags(TINY | FEW), "--out", "a", folder=tmp_path
    )
    assert done.returncode == 0 and gpm.open_run(tmp_path / "a").result


def test_without_the_compiler_a_run_is_refused_before_it_is_begun(tmp_path):
    done = shell('NUMBA_DISABLE_JIT=1 "$@"', "run", "paper", "--out", "a", folder=tmp_path)
    assert done.returncode == 2 and "NUMBA_DISABLE_JIT is set" in done.stderr
    assert not list(tmp_path.iterdir())
