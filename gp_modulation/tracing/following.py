"""Follows the user's own code through a life, and asks its graph for each of the same steps.

The graph always starts from the code's own state. So rounding cannot pile up, and even a chaotic
learner must agree with its graph at every age. What a rule remembers is no part of that state, so
only a life whose rules remember nothing can be compared in this way.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.tracing.calls import StatePath, state_name
from gp_modulation.tracing.graph import STATE
from gp_modulation.tracing.mistakes import Mistake, blame_user, mistake, return_line
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.rule_functions import Functions
from gp_modulation.tracing.simulation import ages_of
from gp_modulation.tracing.split import split
from gp_modulation.tracing.tracer import Traces

_TOLERANCE = 1e-5  # the user's own code may keep some arrays in float32
_WILD = 1e30
_NUMBERS_AT_ONCE = 2**22
_SHAKES = 24
_ADVICE = (
    "a trace cannot follow what changes outside the state, as on self; a row that is kept in the "
    "state without .copy(); or whole numbers above 2**53"
)


class Stretch(NamedTuple):
    """Some steps of a life. Each array has a column for each."""

    ages: np.ndarray
    before: np.ndarray
    """The flat state."""
    after: np.ndarray
    """The flat state, and then the loss."""


class Failure(NamedTuple):
    """An error that ended a life."""

    mistake: Mistake
    is_of_index: bool


class Follower:
    """Makes the lives of one problem."""

    def __init__(self, problem: Problem, traces: Traces, key: np.uint64) -> None:
        self.problem, self.traces, self.key = problem, traces, key
        self.reference, step = Reference(traces.trace), traces.trace.step
        live = split(step).live
        places = [step.details[node] for node in step.of_kind(STATE).tolist() if node in live]
        self.live = np.array([*sorted(places), traces.trace.state_size])
        """The places in the flat state that some loss depends on, and then that of the loss."""

    def is_sane(self, states: np.ndarray) -> Any:
        """A state that has overflowed proves nothing. Infinity may be there on purpose, though."""
        sizes = abs(states[self.live[:-1]])
        return ((sizes < _WILD) | (sizes == np.inf)).all(axis=0)


class OwnLife:
    """One replica's life under some rules. It raises `InputError` where the graph differs."""

    def __init__(
        self, follower: Follower, functions: Functions, replica: int, leap: int = 1
    ) -> None:
        """With a leap, each step finds the learner so much older."""
        self._follower, self._functions, self._replica = follower, functions, replica
        self._ages = ages_of(follower.problem, functions, follower.key, replica, leap)
        self._leap = leap
        self._state = np.zeros(follower.traces.trace.state_size)
        self._sizes: list[int] = []
        """Of the arrays in the flat state."""
        self._has_ended = False
        self.losses: list[float] = []
        self.failure: Failure | None = None
        """None also if it ended only because its state had overflowed."""
        for born in self._flat_states(1, is_birth=True):
            self._compare(Stretch(np.array([0]), np.empty((0, 1)), born[:-1, None]))

    def follow(self, examples: int) -> None:
        """Go on until it has met so many examples."""
        for stretch in self.stretches(examples):
            self._compare(stretch)

    def go_on(self, examples: int) -> None:
        """The same without the graph, for the losses and the failure alone."""
        for _ in self.stretches(examples):
            pass

    def stretches(self, examples: int) -> Iterator[Stretch]:
        most = max(8, _NUMBERS_AT_ONCE // len(self._follower.traces.trace.step))
        while (lived := len(self.losses)) < examples and not self._has_ended:
            first = self._state
            if rows := list(self._flat_states(min(most, examples - lived))):
                after = np.array(rows).T
                before = np.column_stack((first, after[:-1, :-1]))
                yield Stretch(1 + self._leap * (lived + np.arange(len(rows))), before, after)

    def _flat_states(self, count: int, is_birth: bool = False) -> Iterator[np.ndarray]:
        """Each with its loss at the end."""
        follower = self._follower
        try:
            for state, loss, _ in islice(self._ages, count):
                arrays = [_at(state, path) for path in follower.traces.paths]
                if is_birth:
                    self._sizes = list(map(np.size, arrays))
                else:
                    self.losses.append(loss)
                rest = [0.0, loss] if follower.traces.may_fail else [loss]
                flat = np.concatenate([*arrays, rest], axis=None, dtype=float)
                self._state = flat[:-1]
                yield flat
        except (Exception, SystemExit) as error:
            self._has_ended = True
            if follower.is_sane(self._state):
                when = "" if is_birth else f"at age {len(self.losses) + 1}, "
                self.failure = Failure(_blamed(error, when), isinstance(error, IndexError))

    def from_graph(self, stretch: Stretch, functions: Functions, **options: Any) -> np.ndarray:
        """What the graph gives for `stretch.after`."""
        follower = self._follower
        steps = stretch.before, stretch.ages, functions, follower.key, self._replica
        return follower.reference.steps(*steps, **options)

    def _compare(self, stretch: Stretch) -> None:
        follower, is_birth = self._follower, not stretch.ages[0]
        found = self.from_graph(stretch, self._functions)
        places = follower.live[:-1] if is_birth else follower.live
        differs = np.zeros(found.shape, bool)
        differs[places] = ~_agree(found[places], stretch.after[places], _TOLERANCE)
        if not is_birth:
            differs &= follower.is_sane(stretch.before)
        for column in np.flatnonzero(differs.any(axis=0)):
            own, traced = stretch.after[:, column], found[:, column]
            step = Stretch(*(part[..., [column] * _SHAKES] for part in stretch))
            shaken = self.from_graph(step, self._functions, shaken=True)
            is_wrong = differs[:, column] & ~_is_rounding(own, traced, shaken)
            for place in np.flatnonzero(is_wrong).tolist():
                raise self._difference(stretch.ages[column], place, own[place], traced[place])

    def _difference(self, age: int, place: int, own: float, traced: float) -> Mistake:
        problem, traces = self._follower.problem, self._follower.traces
        names = np.repeat(list(map(state_name, traces.paths)), self._sizes).tolist()
        if place < len(names) or place == traces.trace.state_size:
            name = names[place] if place < len(names) else "the loss"
            finding = f"gives {name} = {own:.6g}, but its trace gives {traced:.6g}"
        else:
            finding = "goes on, but its trace fails"
        line = return_line(problem.step if age else problem.start)
        line, cause = next(iter(traces.doubts), (line, _ADVICE))
        return mistake(line, f"at age {age} this code {finding}: {cause}")


def _at(state: Any, path: StatePath) -> Any:
    for key in path:
        state = state[key]
    return state


def _blamed(error: BaseException, when: str) -> Mistake:
    try:
        with blame_user(when=when):
            raise error
    except Mistake as blamed:
        return blamed


def _agree(a: np.ndarray, b: np.ndarray, tolerance: float) -> np.ndarray:
    """All ways of overflowing count as one."""
    return np.isclose(a, b, tolerance, tolerance) | ~((abs(a) < _WILD) | (abs(b) < _WILD))


def _is_rounding(own: np.ndarray, traced: np.ndarray, shaken: np.ndarray) -> np.ndarray:
    """Whether shaking the last digits moves the graph's values about as far as they are off.

    So it does where a sum is 0 but for rounding, and its sign depends on the order of its terms.
    """
    moves = np.where(_agree(shaken, traced[:, None], 0), 0, abs(shaken - traced[:, None]))
    largest = np.nan_to_num(moves, nan=np.inf).max(axis=1)
    return (abs(own - traced) <= 4 * largest) | (largest > _WILD)
