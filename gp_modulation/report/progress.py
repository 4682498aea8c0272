"""Progress: a bar in a terminal or a notebook, and plain lines in a command's log."""

import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context

from gp_modulation.common.callers import listening

ShowProgress = Callable[[int, int, str], None]
"""Told how many units are done, how many there are, and a note."""

PATIENCE_SECONDS = 1.0
"""How long a call that is usually quick goes without a bar."""
_REDRAW_SECONDS = 0.25
_NOTE_SECONDS, _LOG_SECONDS, _LOG_LINES = 5, 60, 10
_COUNTING = "{bar:20} {n:,}/{total:,} {unit}  {elapsed}<{remaining}{postfix}"
_one_bar = threading.Lock()


def announce(text: str) -> None:
    """For a Python caller, who is not shown the log's notes."""
    print(text, file=sys.stderr)


def _is_watched() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    is_terminal = bool(sys.stderr and sys.stderr.isatty())
    return (is_terminal or hasattr(shell, "kernel")) and not multiprocessing.parent_process()


@contextmanager
def progress_bar(unit: str, wanted: bool = True, at_once: bool = True) -> Iterator[ShowProgress]:
    """A call within another's bar, or in a worker process, has none."""
    if not (wanted and _is_watched() and _one_bar.acquire(blocking=False)):
        yield lambda done, total, note: None
        return
    from tqdm import tqdm

    def show(done: int, total: int, note: str) -> None:
        bar.n, bar.total, bar.postfix, bar.bar_format = done, total, note, _COUNTING

    def keep_drawing() -> None:
        """So that the clock runs on while a kernel does."""
        while not ended.wait(_REDRAW_SECONDS):
            bar.update(0)

    delay, ended = 0 if at_once else PATIENCE_SECONDS, threading.Event()
    with ExitStack() as cleanup:
        cleanup.callback(_one_bar.release)
        look = {"unit": unit, "bar_format": "{unit}  {elapsed}{postfix}", "dynamic_ncols": True}
        bar = cleanup.enter_context(tqdm(delay=delay, leave=False, miniters=0, smoothing=0, **look))
        # A notebook knows by the context which cell a thread's output belongs to.
        painter = threading.Thread(target=copy_context().run, args=[keep_drawing], daemon=True)
        painter.start()
        cleanup.callback(painter.join)
        cleanup.callback(ended.set)
        cleanup.enter_context(listening(lambda note: bar.set_postfix_str(note, refresh=False)))
        yield show


@contextmanager
def progress_lines(unit: str, every: bool) -> Iterator[ShowProgress]:
    """A line at each tenth or minute, or at `every` call, and now and then a note from within."""
    line_due, note_due = 0.0, time.monotonic() + _NOTE_SECONDS

    def show(done: int, total: int, note: str) -> None:
        nonlocal line_due
        passes_a_tenth = done * _LOG_LINES % total < _LOG_LINES
        if every or passes_a_tenth or time.monotonic() > line_due:
            print(f"{done}/{total} {unit}: {note}".removesuffix(": "), file=sys.stderr, flush=True)
            line_due = time.monotonic() + _LOG_SECONDS

    def hear(note: str) -> None:
        nonlocal note_due
        if time.monotonic() >= note_due:
            note_due = time.monotonic() + _NOTE_SECONDS  # first, as another thread may have a note
            print(note, file=sys.stderr, flush=True)

    with listening(hear):
        yield show
