"""The request to stop early. It imports little, so that its handlers are set at once."""

import atexit
import signal
import threading
from typing import Any

STOP_SIGNALS = (
    signal.SIGTERM,
    signal.SIGINT,
    signal.SIGHUP,  # the terminal has closed
    signal.SIGUSR1,
    signal.SIGUSR2,  # the warning of LSF and of Grid Engine
    signal.SIGXCPU,  # a soft limit on processor time
)


class Halt:
    """One byte that Python and running kernels both poll: 0, or why to stop."""

    _TIME_LIMIT = 255

    def __init__(self, flag: Any = None) -> None:
        self.flag = bytearray(1) if flag is None else flag

    @property
    def reason(self) -> str | None:
        if self.flag[0] == self._TIME_LIMIT:
            return "the time limit"
        return signal.Signals(self.flag[0]).name if self.flag[0] else None

    def request(self, cause: int = signal.SIGTERM) -> None:
        self.flag[0] = self.flag[0] or cause

    def on_signals(self) -> None:
        for number in STOP_SIGNALS:
            if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
                continue  # nohup has asked that the job outlive its terminal
            signal.signal(number, lambda cause, _: self.request(cause))
            # Python drops its handlers before MPI shuts down, and a launcher may signal twice.
            atexit.register(signal.signal, number, signal.SIG_IGN)

    def after(self, seconds: float) -> None:
        timer = threading.Timer(seconds, self.request, [self._TIME_LIMIT])
        timer.daemon = True
        timer.start()
