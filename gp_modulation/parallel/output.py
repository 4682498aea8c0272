"""Output that outlives its reader, so that a run can still save when a pipe or terminal closes."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from gp_modulation.parallel.halt import Halt


class _Outliving:
    """A stream that discards its text once nobody reads it."""

    def __init__(self, stream: TextIO, halt: Halt) -> None:
        self._stream, self._halt = stream, halt

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._unread_is_discarded():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._unread_is_discarded():
            self._stream.flush()

    @contextmanager
    def _unread_is_discarded(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            self._halt.request(signal.SIGPIPE)
            discard(self._stream)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            discard(self._stream)  # a terminal has closed; if the job is to stop, SIGHUP says so


def discard(stream: TextIO) -> None:
    """Send the rest of a stream nowhere, with what Python would flush at its exit."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)


def replace_closed_streams() -> None:
    """Let a standard stream that was closed from the start, as by `>&-`, lead nowhere.

    Otherwise the next file to be opened would take its place, and get a library's messages.
    """
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            nowhere = os.open(os.devnull, os.O_RDWR)  # it gets the lowest free number
            os.set_inheritable(nowhere, True)
            setattr(sys, name, os.fdopen(nowhere, "w" if number else "r", errors="replace"))


def outliving(stream: TextIO | None, halt: Halt) -> Any:
    """The stream, on which a closed pipe is a request to stop and no error amid a step."""
    return stream and _Outliving(stream, halt)
