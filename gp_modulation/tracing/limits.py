"""Refuses a problem that is too large quickly, and names the settings that may have made it so."""

import io
import itertools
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
"""That `start` or `step` may run of the user's own code."""
_LINES_OF_A_CALL = 5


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
        error.args = (cause if sizes else f"{error}; make its arrays smaller, or its loops shorter",)
        raise


def _sizes(problem: Problem) -> Iterator[str]:
    """Its tables, and the counts that are above their defaults."""
    for name, (_, default) in setting_fields(type(problem)).items():
        value = getattr(problem, name)
        if isinstance(value, np.ndarray):
            yield f"{' × '.join(f'{size:,}' for size in value.shape)} numbers in task.{name}"
        elif type(value) is int and name != "examples":
            if not isinstance(default, int) or value > default:
                yield f"task.{name}={value}"


def rehearse(problem: Problem) -> int:
    """Run `start` and one step on real numbers, and give the lines of code that the step took.

    That finds an endless loop a thousand times sooner than a trace would. It also lets the code
    import and cache what it wants to. Any other fault is left for the trace, which explains better.
    """
    lines = 0

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines
        if event == "call":
            lines += _LINES_OF_A_CALL * bool(frame.f_back and is_own(frame.f_back))
            return count if is_own(frame) else None
        lines += 1
        if lines > MAX_LINES:
            raise TooLarge(f"this takes a step past the limit of {MAX_LINES:,} lines of Python")
        return count

    ages = ages_of(problem, dict.fromkeys(problem.rules, lambda **_: 0.0), np.uint64(0), 0)
    with blame_user(), naming_sizes(problem), redirect_stdout(io.StringIO()):
        with np.errstate(all="ignore"), diverting(namespaces_of(type(problem))):
            before = sys.gettrace()
            sys.settrace(count)
            try:
                for age, _ in enumerate(itertools.islice(ages, 2)):
                    lines *= age  # birth has a count of its own
            except TooLarge:
                raise
            except Exception:
                pass
            finally:
                sys.settrace(before)
    return lines
