"""Faults that strike at an exact moment.

As a script: `kill-everywhere DIR` leaves a toy run for each moment at which one can be killed,
and any other fault's name followed by gpmod's arguments runs gpmod with that fault.
"""

import itertools
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

WRITES = {"write", "flush", "fsync", "replace", "mkdir"}
CHANGES = WRITES | {"unlink", "truncate"}
_WRITERS = ("runs/folder.py", "runs/writer.py", "runs/lease.py", "common/files.py")


@contextmanager
def before_call(number, names, action):
    """Act just before the run's so-manieth call, from 0, of one of these built-in functions."""
    calls = itertools.count()

    def hook(frame, event, function):
        ours = event == "c_call" and frame.f_code.co_filename.endswith(_WRITERS)
        if ours and function.__name__ in names and next(calls) == number:
            action()

    sys.setprofile(hook)
    try:
        yield
    finally:
        sys.setprofile(None)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_everywhere(folder):
    from tests.runs.toy import run_toy

    run_toy(folder / "unbroken", steps=3)
    for moment in itertools.count():
        if not os.fork():
            with before_call(moment, CHANGES, die):
                run_toy(folder / f"killed-{moment}", steps=3)
            os._exit(0)
        if os.waitstatus_to_exitcode(os.wait()[1]) != -signal.SIGKILL:
            return


def kill_in_third_save():
    replace, saves = os.replace, itertools.count(1)

    def replace_or_die(source, target, **folders):
        if str(target).startswith("checkpoints") and next(saves) == 3:
            die()
        replace(source, target, **folders)

    os.replace = replace_or_die


def fail_on_rank_1():
    """The other ranks are by then in kernels that would run for hours."""
    from gp_modulation.parallel.team import Team

    def fail(item):
        raise RuntimeError("the memory is bad")

    do = Team._do_patiently
    Team._do_patiently = lambda team, work, items: do(team, fail if team.rank == 1 else work, items)


def limit_file_size():
    import resource

    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))


if __name__ == "__main__":
    fault, *words = sys.argv[1:]
    if fault == "kill-everywhere":
        kill_everywhere(Path(*words))
    else:
        from gp_modulation.cli.main import main

        globals()[fault.replace("-", "_")]()
        sys.exit(main(words))
