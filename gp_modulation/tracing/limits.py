"""Refuses a problem that is too large quickly, and names the settings that may have made it so."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from types import FrameType
from typing import Any

import numpy as np

from gp_modulation.tracing.diversion import diverting, is_own, namespaces_of
from gp_modulation.tracing.mistakes import blame_user, is_built_in, mistake, return_line
from gp_modulation.tracing.problem import Problem, setting_fields
from gp_modulation.tracing.simulation import ages_of
from gp_modulation.tracing.tape import TooLarge

MAX_LINES = 2_000_000
"""That `start` or `step` may run of the user's own code. A call counts as several."""
_LINES_OF_A_CALL = 20


@contextmanager
def naming_sizes(problem: Problem) -> Iterator[None]:
    """Add to a `TooLarge` error what to change. A built-in problem's line is of no use there."""
    try:
        yield
    except TooLarge as error:
        sizes, place = " and ".join(_sizes(problem)), return_line(problem.step)
        cause = f"the problem is too large with {sizes}: {error}"
        if sizes and place and is_built_in(place.file):
            raise mistake(None, cause) from None
        error.args = (
            cause if sizes else f"{error}; make its arrays smaller, or its loops shorter",
        )
        raise


def _sizes(problem: Problem) -> Iterator[str]:
    """Its tables, and the counts that are above their defaults."""
    for name, (_, default) in setting_fields(type(problem)).items():
        value = getattr(problem, name)
        if isinstance(value, np.ndarray):
            yield f"{' × '.join(f'{size:,}' for size in value.shape)} numbers in task.{name}"
        elif type(value) is int and name != "examples" and not _is_within(value, default):
            yield f"task.{name}={value}"


def _is_within(count: int, default: Any) -> bool:
    return isinstance(default, int) and count <= default


def rehearse(problem: Problem) -> None:
    """Run `start` and one step on real numbers, and count the lines of code that each takes.

    That finds an endless loop a thousand times sooner than a trace would. It also lets the code
    import and cache what it wants to. Any other fault is left for the trace, which explains better.
    """
    lines, owned = 0, dict[str, bool]()

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines
        if event == "call":
            if (file := frame.f_code.co_filename) not in owned:
                owned[file] = is_own(frame)
            if frame.f_back and owned.get(frame.f_back.f_code.co_filename):
                lines += _LINES_OF_A_CALL
            return count if owned[file] else None
        lines += 1
        if lines > MAX_LINES:
            raise TooLarge(f"this takes a step past the limit of {MAX_LINES:,} lines of Python")
        return count

    ages = ages_of(problem, dict.fromkeys(problem.rules, lambda *_, **__: 0.0), np.uint64(0), 0)
    namespaces, before = namespaces_of(type(problem)), sys.gettrace()
    with blame_user(), naming_sizes(problem), redirect_stdout(io.StringIO()), diverting(namespaces):
        sys.settrace(count)
        try:
            with np.errstate(all="ignore"):
                next(ages)
                lines = 0
                next(ages)
        except TooLarge:
            raise
        except Exception:
            pass
        finally:
            sys.settrace(before)
