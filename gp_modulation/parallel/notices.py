"""Warnings and notes on standard error, each said once however many ranks there are."""

import logging
import sys

from gp_modulation.common.callers import begin_call


class _Notices(logging.Handler):
    """Writes to whatever standard error is just now, and above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
        write(prefix + record.getMessage(), file=sys.stderr)


def show_notices(speaks: bool) -> None:
    """A process that does not speak for the job still tells of the directories that it writes."""
    begin_call()
    log, handler = logging.getLogger("gp_modulation"), _Notices()
    handler.addFilter(logging.Filter("" if speaks else "gp_modulation.runs"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
