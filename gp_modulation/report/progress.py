"""A progress bar, in a terminal or a notebook. A command's log gets plain lines instead."""

import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from datetime import timedelta
from typing import Any, NamedTuple

from gp_modulation.common.callers import listening
from gp_modulation.common.tables import html_text

PATIENCE_SECONDS = 1.0
"""How long a call that is usually quick goes without a bar."""
_REDRAW_SECONDS = 0.25
_NOTE_SECONDS = 5
_one_bar = threading.Lock()


class _State(NamedTuple):
    """How far the work is. Some work has no known total."""

    done: int = 0
    total: int | None = None
    note: str = ""

    def text(self, unit: str, seconds: float) -> str:
        count = unit if self.total is None else f"{self.done:,}/{self.total:,} {unit}"
        return "  ".join(filter(None, [count, str(timedelta(seconds=int(seconds))), self.note]))


class _TerminalBar:
    """Rich's. If it takes over the streams, what is printed meanwhile appears above it."""

    def __init__(self, takes_over: bool) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        self._bar = Progress(
            BarColumn(20),
            TextColumn("{task.description}", markup=False),
            TimeRemainingColumn(),
            console=Console(file=sys.stderr),
            auto_refresh=False,
            transient=True,
            redirect_stdout=takes_over and _is_terminal(sys.stdout),
            redirect_stderr=takes_over,
        )
        self._task = self._bar.add_task("", total=None)
        self._bar.start()

    def draw(self, state: _State, text: str) -> None:
        progress: dict[str, Any] = {"completed": state.done, "total": state.total}
        self._bar.update(self._task, **progress, description=text, refresh=True)

    def close(self) -> None:
        self._bar.stop()


class _NotebookBar:
    """Plain HTML that is replaced in place, so it needs no widgets."""

    def __init__(self) -> None:
        self._handle = sys.modules["IPython"].display.DisplayHandle()
        self._handle.display({"text/plain": ""}, raw=True)

    def draw(self, state: _State, text: str) -> None:
        share = "" if state.total is None else f' value="{state.done}" max="{state.total}"'
        html = f"<progress{share}></progress> <code>{html_text(text)}</code>"
        self._handle.update({"text/html": html, "text/plain": text}, raw=True)

    def close(self) -> None:
        self._handle.update({"text/plain": ""}, raw=True)


def _is_terminal(stream: Any) -> bool:
    return bool(stream and getattr(stream, "isatty", bool)())


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


@contextmanager
def progress_bar(
    unit: str, wanted: bool = True, at_once: bool = True
) -> Iterator[Callable[[int, int, str], None]]:
    """Gives a function to tell how many units are done, how many there are, and a note.

    A thread redraws the bar, so that its clock runs on while a kernel does. A call within
    another's bar, or in a worker process, has none.
    """
    state, began, ended = _State(), time.monotonic(), threading.Event()
    bars: list[_TerminalBar | _NotebookBar] = []

    def show(done: int, total: int, note: str) -> None:
        nonlocal state
        state = _State(done, total, note)

    def hear(note: str) -> None:
        nonlocal state
        state = state._replace(note=note)

    def draw() -> None:
        if not bars:
            bars.append(_NotebookBar() if _in_notebook() else _TerminalBar(takes_over=at_once))
        bars[0].draw(state, state.text(unit, time.monotonic() - began))

    def keep_drawing() -> None:
        while not ended.wait(_REDRAW_SECONDS if bars else PATIENCE_SECONDS):
            draw()

    def finish() -> None:
        ended.set()
        painter.join()
        for bar in bars:
            draw()
            bar.close()

    is_seen = (_in_notebook() or _is_terminal(sys.stderr)) and not multiprocessing.parent_process()
    with ExitStack() as cleanup:
        if wanted and is_seen and _one_bar.acquire(blocking=False):
            cleanup.callback(_one_bar.release)
            if at_once:
                draw()
            # A notebook knows by the context which cell a thread's output belongs to.
            painter = threading.Thread(target=copy_context().run, args=[keep_drawing], daemon=True)
            painter.start()
            cleanup.callback(finish)
            cleanup.enter_context(listening(hear))
        yield show


@contextmanager
def logged_notes(wanted: bool = True) -> Iterator[None]:
    """Where a command can show no bar, notes from within long work get a line now and then."""
    due = time.monotonic() + _NOTE_SECONDS

    def write(note: str) -> None:
        nonlocal due
        if wanted and not _is_terminal(sys.stderr) and time.monotonic() >= due:
            print(note, file=sys.stderr, flush=True)
            due = time.monotonic() + _NOTE_SECONDS

    with listening(write):
        yield
