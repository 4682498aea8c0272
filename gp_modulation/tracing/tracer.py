"""Runs a problem's `start` and `step` on traced arrays, and so turns them into graphs."""

import itertools
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.tracing.arrays import INT, Traced, traced
from gp_modulation.tracing.calls import (
    Rules,
    StatePath,
    arrays_in,
    check_birth,
    check_step,
    map_state,
)
from gp_modulation.tracing.graph import AGE, RULE, STATE, Graph, Trace
from gp_modulation.tracing.mistakes import blame_user, return_line
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.randomness import Random, strides_of
from gp_modulation.tracing.recording import recording
from gp_modulation.tracing.tape import Tape, each


class Traces(NamedTuple):
    """A problem's graphs, and how their flat state is made from the user's."""

    trace: Trace
    paths: list[StatePath]
    """The arrays that change or differ between lives. The others are constants of the step."""


def _random(tape: Tape, strides: Mapping[int, int]) -> Random:
    return Random(lambda rows: Traced([tape.draw(row) for row in rows]), strides)


def _flat(arrays: Iterable[Traced]) -> list[int]:
    return [code for array in arrays for code in array.codes.ravel().tolist()]


class _Tracer:
    """Traces one problem.

    What a step may assume is known only after it has run: which arrays of the state stay as they
    were born, their types, and how many cards it deals. So it is traced until those settle.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._strides: dict[int, int] = {}
        with blame_user(return_line(problem.start)), recording() as tape:
            state = problem.start(_random(tape, {}))
            check_birth(state)
            self._born = map_state(lambda _, value: traced(value).copy(), state)
            arrays = arrays_in(self._born)
            self._birth_tape, self._birth_codes = tape, {p: a.codes for p, a in arrays.items()}
            self._dtypes = {path: array.dtype for path, array in arrays.items()}
            self._variable = {path for path, array in arrays.items() if not array.is_constant}

    def traces(self) -> Traces:
        step = None
        while step is None:
            with blame_user(return_line(self._problem.step)), recording() as tape:
                step = self._step(tape)
        with blame_user(return_line(self._problem.start)):
            start = self._birth_tape.graph(_flat(Traced(self._birth_codes[p]) for p in self._paths))
        rules = {name: tuple(inputs) for name, inputs in self._problem.rules.items()}
        return Traces(Trace(rules, start, step), self._paths)

    @property
    def _paths(self) -> list[StatePath]:
        return [path for path in self._birth_codes if path in self._variable]

    def _step(self, tape: Tape) -> Graph | None:
        """None if the step has shown that an assumption was wrong."""
        codes, places = dict(self._birth_codes), itertools.count()
        for path in self._paths:
            codes[path] = each(lambda _: tape.node(STATE, detail=next(places)), codes[path])
        state = map_state(
            lambda path, _: Traced(codes[path].copy(), self._dtypes[path]), self._born
        )
        rules = Rules(self._problem.rules, partial(self._call, tape))
        random = _random(tape, self._strides)
        outcome = self._problem.step(state, rules, random, Traced(tape.node(AGE), INT))
        check_step(map_state(lambda path, _: codes[path], self._born), outcome)

        after = {path: traced(value) for path, value in arrays_in(outcome[0]).items()}
        changed = {path for path in codes if not np.array_equal(codes[path], after[path].codes)}
        dtypes = {path: np.result_type(self._dtypes[path], after[path].dtype) for path in codes}
        found = self._variable | changed, dtypes, self._strides or strides_of(random)
        if found != (self._variable, self._dtypes, self._strides):
            self._variable, self._dtypes, self._strides = found
            return None
        return tape.graph(_flat([*map(after.__getitem__, self._paths), traced(outcome[1])]))

    def _call(self, tape: Tape, name: str, inputs: dict[str, Any]) -> Traced:
        node = partial(tape.node, RULE, detail=list(self._problem.rules).index(name))
        return Traced(each(node, *(traced(value).codes for value in inputs.values())))


def traces_of(problem: Problem) -> Traces:
    return _Tracer(problem).traces()
