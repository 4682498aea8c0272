"""The entry point: signals first, then MPI, then the command, and one message if it fails."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from gp_modulation.cli.arguments import EVOLVING, parse_arguments
from gp_modulation.common.errors import Failure, Stopped
from gp_modulation.common.interpreter import tuned_for_search
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.launcher import launcher
from gp_modulation.parallel.mpi import BadLaunch, connect
from gp_modulation.parallel.notices import show_notices
from gp_modulation.parallel.output import discard, outliving, replace_closed_streams


def main(argv: Sequence[str] | None = None) -> int:
    words, halt = list(sys.argv[1:] if argv is None else argv), Halt()
    evolves = bool(words) and words[0] in EVOLVING
    if evolves:
        halt.on_signals()
    replace_closed_streams()
    # Our threads are the parallelism; a BLAS pool in each rank would only crowd the node.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    launched = launcher()
    speaks = not launched or launched.rank == 0
    show_notices(speaks)
    with ExitStack() as stack:
        if not speaks:
            stack.enter_context(redirect_stdout(stack.enter_context(Path(os.devnull).open("w"))))
        if isinstance(sys.stdout, TextIOWrapper):  # formulas and exports are not ASCII
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        if evolves:
            stack.enter_context(tuned_for_search())  # while it imports, too
            stack.enter_context(redirect_stdout(outliving(sys.stdout, halt)))
            stack.enter_context(redirect_stderr(outliving(sys.stderr, halt)))
        return _status_of(words, halt, speaks)


def _status_of(words: list[str], halt: Halt, speaks: bool) -> int:
    try:
        try:
            _dispatch(words, halt)
        finally:
            sys.stdout.flush()  # a study prints its table even if it was stopped
        return 0
    except BrokenPipeError:
        discard(sys.stdout)
        return 1
    except (Failure, OSError, MemoryError, KeyboardInterrupt) as error:
        if isinstance(error, BadLaunch):
            speaks = error.speaks
        if speaks:
            label = "" if isinstance(error, Stopped | KeyboardInterrupt) else "error: "
            print(
                f"gpmod: {label}{str(error) or type(error).__name__}", file=sys.stderr, flush=True
            )
        return getattr(error, "status", 1)


def _dispatch(words: list[str], halt: Halt) -> None:
    communicator = connect()
    arguments = parse_arguments(words)
    if communicator is not None and arguments.command in EVOLVING:
        halt.on_signals()  # again, since UCX, which many MPIs load, takes SIGHUP for itself
    if arguments.time_limit:
        halt.after(arguments.time_limit)
    from gp_modulation.parallel.crowding import warn_of_crowding
    from gp_modulation.parallel.team import Team

    team = Team(arguments.threads, communicator, halt, arguments.device)
    with team.together():
        if arguments.command != "doctor":  # which says so among its findings
            warn_of_crowding(team)
        module = import_module(f"gp_modulation.cli.{arguments.command}")
        module.command(arguments, team)
