"""Runs a problem's `start` and `step` on traced arrays, and so turns them into graphs."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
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
    measures_in,
    state_name,
)
from gp_modulation.tracing.diversion import namespaces_of
from gp_modulation.tracing.graph import AGE, RULE, STATE, Graph, Trace
from gp_modulation.tracing.limits import naming_sizes
from gp_modulation.tracing.mistakes import Misuse, Place, blame_user, current_place, return_line
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.python_numbers import is_python_number, python_number
from gp_modulation.tracing.randomness import Random, strides_of
from gp_modulation.tracing.recording import recording
from gp_modulation.tracing.replay import at_age
from gp_modulation.tracing.tape import ZERO, Tape, each, has_nodes
from gp_modulation.tracing.ties import copied_with_ties, ties_among

_Codes = dict[StatePath, np.ndarray]


class Traces(NamedTuple):
    """A problem's graphs, and what the checks need to know of how they were made."""

    trace: Trace
    paths: list[StatePath]
    """The arrays that change or differ between lives. The others are constants of the step."""
    may_fail: bool
    """If a life can, the flat state ends with one more number: 0, or NaN once it has."""
    doubts: list[tuple[Place | None, str]]
    """The lines at which the trace may depart from the code, and why."""
    first_call: Place | None
    """Of a rule."""


class _Assumptions(NamedTuple):
    """What a step may take for granted."""

    variable: set[StatePath]
    """The other arrays of the state stay as they were born, and are the same in every life."""
    dtypes: dict[StatePath, np.dtype]
    python_numbers: set[StatePath]
    keeps_ties: bool
    """Whether the arrays that are tied at birth stay so, and no others become tied."""
    strides: dict[int, int]
    """How many cards it deals from each deck."""


class _Step(NamedTuple):
    graph: Graph
    measures: tuple[str, ...]
    measured: Graph | None


def _random(tape: Tape, strides: Mapping[int, int]) -> Random:
    return Random(lambda rows, dtype: Traced(list(map(tape.draw, rows.tolist())), dtype), strides)


def _flat(arrays: Iterable[np.ndarray]) -> list[int]:
    return [code for codes in arrays for code in codes.ravel().tolist()]


def _codes_of(arrays: Mapping[StatePath, Any]) -> _Codes:
    """They share memory where the arrays do. Numbers never do, since none changes in place."""

    def codes(value: Any) -> np.ndarray:
        if not np.ndim(value):
            return traced(value).codes.copy()
        is_float64 = type(value) is np.ndarray and value.dtype == float
        return value.view(np.int64) if is_float64 else traced(value).codes

    return {path: codes(value) for path, value in arrays.items()}


def _differing(first: _Codes, second: _Codes) -> set[StatePath]:
    return {path for path in first if not np.array_equal(first[path], second[path])}


class _Tracer:
    """Traces one problem.

    What a step may assume is known only after it has run, so it is traced until that settles.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, self._namespaces = problem, namespaces_of(type(problem))
        self._first_call: Place | None = None
        with self._recording(problem.start) as self._birth_tape:
            with at_age(random := _random(self._birth_tape, {}), None):
                self._born = problem.start(random)
            check_birth(self._born)
            arrays = arrays_in(self._born)
            self._birth_codes = copied_with_ties(_codes_of(arrays))
            self._born = map_state(lambda path, _: self._birth_codes[path], self._born)
            self._assumed = _Assumptions(
                {path for path, codes in self._birth_codes.items() if has_nodes(codes)},
                {path: traced(value).dtype for path, value in arrays.items()},
                {path for path, value in arrays.items() if is_python_number(value)},
                keeps_ties=True,
                strides={},
            )
        self._birth_ties = ties_among(self._birth_codes)

    @contextmanager
    def _recording(self, method: Callable[..., Any]) -> Iterator[Tape]:
        blaming = blame_user(return_line(method))
        with blaming, naming_sizes(self._problem), recording(self._namespaces) as tape:
            yield tape

    def traces(self) -> Traces:
        step, birth = None, self._birth_tape
        while step is None:
            with self._recording(self._problem.step) as tape:
                step = self._step(tape)
        with self._recording(self._problem.start):
            born = _flat(self._birth_codes[path] for path in self._paths)
            may_fail = birth.may_fail or tape.may_fail
            start = birth.graph([*born, birth.unless_failed(ZERO)] if may_fail else born)
        rules = {name: tuple(inputs) for name, inputs in self._problem.rules.items()}
        doubts = [*tape.doubts, *birth.doubts]
        trace = Trace(rules, start, step.graph, measures=step.measures, measured=step.measured)
        return Traces(trace, self._paths, may_fail, doubts, self._first_call)

    @property
    def _paths(self) -> list[StatePath]:
        return [path for path in self._birth_codes if path in self._assumed.variable]

    def _step(self, tape: Tape) -> _Step | None:
        """None if the step has shown that an assumption was wrong."""
        assumed, places = self._assumed, itertools.count()
        codes = copied_with_ties(self._birth_codes)
        if not assumed.keeps_ties:
            codes = {path: array.copy() for path, array in codes.items()}
        for path in self._paths:
            codes[path][...] = each(lambda _: tape.node(STATE, detail=next(places)), codes[path])
        before = {path: array.copy() for path, array in codes.items()}

        state = map_state(lambda path, _: self._given(path, codes[path]), self._born)
        rules = Rules(self._problem.rules, partial(self._call, tape))
        random, age = _random(tape, assumed.strides), python_number(Traced(tape.node(AGE), INT))
        with at_age(random, age):
            outcome = self._problem.step(state, rules, random, age)
        check_step(self._born, outcome)

        returned = arrays_in(outcome[0])
        arrays = {path: returned[path] for path in codes}
        after = _codes_of(arrays)
        self._assumed = _Assumptions(
            assumed.variable | _differing(self._birth_codes, after),
            {p: np.result_type(assumed.dtypes[p], traced(arrays[p]).dtype) for p in codes},
            {path for path in assumed.python_numbers if is_python_number(arrays[path])},
            assumed.keeps_ties and ties_among(after) == self._birth_ties,
            assumed.strides or strides_of(random),
        )
        if self._assumed != assumed:
            return None
        if not assumed.keeps_ties:
            _refuse_ties(_differing(before, codes), [*self._birth_ties, *ties_among(after)])
        outputs, measures = _flat(after[path] for path in self._paths), measures_in(outcome)
        numbers = [int(traced(number).codes) for number in (outcome[1], *measures.values())]
        if tape.may_fail or self._birth_tape.may_fail:
            outputs.append(failure := tape.unless_failed(tape.node(STATE, detail=next(places))))
            numbers = [tape.operation("add", number, failure) for number in numbers]
        measured = tape.graph([*outputs, *numbers[1:]]) if measures else None
        return _Step(tape.graph([*outputs, numbers[0]]), tuple(measures), measured)

    def _given(self, path: StatePath, codes: np.ndarray) -> Any:
        value = Traced(codes, self._assumed.dtypes[path])
        if path in self._assumed.python_numbers:
            return python_number(value)
        return value if value.ndim else value[()]

    def _call(self, tape: Tape, name: str, inputs: dict[str, Any]) -> Traced:
        self._first_call = self._first_call or current_place()
        node = partial(tape.node, RULE, detail=list(self._problem.rules).index(name))
        return Traced(each(node, *(traced(value).codes for value in inputs.values())))


def _refuse_ties(changed_in_place: set[StatePath], tied: list[StatePath]) -> None:
    for path in tied:
        if path in changed_in_place:
            raise Misuse(
                f"{state_name(path)} is changed in place, and at some ages but not at all it "
                "shares its memory with another array of the state. Store a .copy() in one of them"
            )


def traces_of(problem: Problem) -> Traces:
    return _Tracer(problem).traces()
