"""Who reads our messages: somebody at the command line, or a Python program."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_python = ContextVar("is_python", default=False)
_listener = ContextVar[Callable[[str], None] | None]("listener", default=None)
_warned: set[str] = set()


def worded(for_command: str, for_python: str) -> str:
    """Advice that the caller can follow: a flag, or else an argument."""
    return for_python if _is_python.get() else for_command


def warn_once(log: logging.Logger, message: str) -> None:
    """For a fault that one command or call may meet many times."""
    if message not in _warned:
        _warned.add(message)
        log.warning(message)


def warn_of_ignored(asked: Iterable[str], reason: str) -> None:
    """A flag or a setting that has no effect must not seem to have had one."""
    if names := list(asked):
        verb = "are" if len(names) > 1 else "is"
        logging.getLogger(__name__).warning(f"{', '.join(names)} {verb} ignored: {reason}")


def tell_progress(note: str) -> None:
    """From deep within long work, to whatever shows the caller's progress."""
    if listener := _listener.get():
        listener(note)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def begin_call() -> None:
    """A new command or call is to be told all warnings again."""
    _warned.clear()


@contextmanager
def called_from_python() -> Iterator[None]:
    """Within this block, or a function that it decorates, messages speak in Python's terms."""
    if not _is_python.get():
        begin_call()
    token = _is_python.set(True)
    try:
        yield
    finally:
        _is_python.reset(token)
