"""Ctrl-C, or a notebook's stop button, while a run is being written."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.halt import Halt


@contextmanager
def saving_on_interrupt(halt: Halt) -> Iterator[None]:
    """The first interrupt stops the work in good order, and only then takes its usual course.

    A second one does not wait.
    """
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[FrameType | None] = []

    def hold(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, usual)
        held.append(frame)
        halt.request(number)

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    except Stopped as stop:
        if not held:
            raise
        logging.getLogger(__name__).warning(str(stop))
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        with suppress(KeyboardInterrupt):
            usual(signal.SIGINT, held[0])
        raise KeyboardInterrupt from None
