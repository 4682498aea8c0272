"""Finds code that a trace would freeze into a constant, such as `np.random.normal()`.

Such code gives another graph each time that it is traced, or moves a generator on.
"""

import itertools
import logging
import pickle
import random
import sys
from types import FrameType
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import Traced
from gp_modulation.tracing.diversion import namespaces_of
from gp_modulation.tracing.graph import LARGE_TRACE
from gp_modulation.tracing.mistakes import Place, first_line, is_users, mistake
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.tape import current_tape
from gp_modulation.tracing.tracer import Traces, traces_of

_ADVICE = (
    "this gives another value each time that it runs, and a trace would freeze it into a constant. "
    "Draw random numbers from the argument `random`, not from np.random; count with `age`; and "
    "keep in the state, not on self, whatever changes"
)
_SAMPLE = 64  # of an array's numbers

log = logging.getLogger(__name__)


def _generators(problem: Problem) -> int:
    """Changes whenever a global generator is used, or one that the user's code keeps."""
    homes = [vars(problem), *map(vars, type(problem).__mro__), *namespaces_of(type(problem))]
    kinds = np.random.Generator, np.random.RandomState, random.Random
    own = [value for home in homes for value in home.values() if isinstance(value, kinds)]
    return hash((pickle.dumps([np.random.get_state(), *own]), random.getstate()))


def repeatable_traces(problem: Problem) -> Traces:
    """Raises `InputError` unless two traces are the same."""
    traces = traces_of(problem)
    if (operations := traces.trace.instructions) > LARGE_TRACE:
        log.info(f"Checking the problem's trace, which has {operations:,} operations.")
    require_same_trace(problem, traces)
    return traces


def require_same_trace(problem: Problem, earlier: Traces) -> None:
    generators, digest = _generators(problem), traces_of(problem).trace.digest()
    if generators != _generators(problem) or digest != earlier.trace.digest():
        watched = zip(_watched(problem), _watched(problem), strict=False)
        differing = (one[0] for one, other in watched if one != other)
        raise mistake(next(differing, first_line(problem.step)), _ADVICE)


def _summary(value: Any, depth: int = 0) -> Any:
    if isinstance(value, Traced):
        value = vars(value).get("_codes")
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.hasobject or np.ravel(value)[:_SAMPLE].tobytes()
    if isinstance(value, dict | list | tuple) and depth < 3:
        items = value.values() if isinstance(value, dict) else value
        return [_summary(item, depth + 1) for item in itertools.islice(items, _SAMPLE)]
    return repr(value) if isinstance(value, int | float) else None


def _watched(problem: Problem) -> list[tuple[Place, Any]]:
    """Trace it, and note after each of the user's lines what that line has left behind."""
    notes: list[tuple[Place, Any]] = []

    def outside_the_state() -> tuple[int, Any]:
        return _generators(problem), _summary(vars(problem))

    outside, running = outside_the_state(), dict[FrameType, Place]()

    def watch(frame: FrameType, event: str, returned: Any) -> Any:
        if not is_users(frame.f_code.co_filename):
            return None
        if frame in running and event in ("line", "return"):
            now, tape = outside_the_state(), current_tape.get()
            newest = list(itertools.islice(reversed(tape.nodes), 10 * _SAMPLE)) if tape else []
            variables = _summary([returned, dict(frame.f_locals)])
            changes = [new for new, old in zip(now, outside, strict=True) if new != old]
            notes.append((running[frame], (changes, hash(tuple(newest)), variables)))
        if event == "line":
            running[frame] = Place(frame.f_code.co_filename, frame.f_lineno)
        return watch

    before = sys.gettrace()
    sys.settrace(watch)
    try:
        traces_of(problem)
    finally:
        sys.settrace(before)
    return notes
