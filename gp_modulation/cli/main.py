"""The entry point: signals first, then MPI, then the command, and one message if it fails."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from gp_modulation.cli.arguments import EVOLVING, parse_arguments
from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.launcher import NoLibrary, connect, launcher
from gp_modulation.parallel.notices import show_notices

_GRACE_SECONDS = 3


def main(argv: Sequence[str] | None = None) -> int:
    words, halt = list(sys.argv[1:] if argv is None else argv), Halt()
    if words and words[0] in EVOLVING:
        halt.on_signals()
    # Our threads are the parallelism; a BLAS pool in each rank would only crowd the node.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    launched = launcher()
    speaks = not launched or launched.rank == 0
    show_notices(speaks)
    try:
        with ExitStack() as stack:
            if not speaks:
                stack.enter_context(
                    redirect_stdout(stack.enter_context(Path(os.devnull).open("w")))
                )
            if isinstance(sys.stdout, TextIOWrapper):  # formulas and exports are not ASCII
                sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
            _dispatch(words, halt, speaks)
            sys.stdout.flush()
        return 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Failure, OSError, MemoryError, KeyboardInterrupt) as error:
        if speaks or (isinstance(error, NoLibrary) and launched and not launched.rank_on_host):
            label = "" if isinstance(error, Stopped | KeyboardInterrupt) else "error: "
            print(
                f"gpmod: {label}{str(error) or type(error).__name__}", file=sys.stderr, flush=True
            )
        return getattr(error, "status", 1)


def _dispatch(words: list[str], halt: Halt, speaks: bool) -> None:
    try:
        communicator = connect()
    except InputError:
        if not speaks:
            time.sleep(_GRACE_SECONDS)  # or the launcher ends task 0 before it has said why
        raise
    arguments = parse_arguments(words)
    if arguments.time_limit:
        halt.after(arguments.time_limit)
    from gp_modulation.parallel.team import Team

    team = Team(arguments.threads, communicator, halt, arguments.device)
    with team.together():
        module = import_module(f"gp_modulation.cli.{arguments.command}")
        module.command(arguments, team)
