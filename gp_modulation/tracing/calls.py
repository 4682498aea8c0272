"""What passes between us and a user's `start` and `step`: the rules, the state and the loss."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from gp_modulation.common.errors import suggestion
from gp_modulation.tracing.arrays import holds_traced
from gp_modulation.tracing.mistakes import Misuse

StatePath = tuple[Any, ...]
"""The keys that lead to one array of a state, which may hold lists and dicts of arrays."""

MAX_MEASURES = 32
_DEEPEST_STATE, _LONGEST_NAME = 8, 60


class Rules:
    """The `rule` that a step is given. Each rule is an attribute, which takes its inputs."""

    def __init__(self, declared: Mapping[str, Sequence[str]], call: Callable[..., Any]) -> None:
        """`call` takes a rule's name, and its inputs by name in the order of their declaration."""
        for name, inputs in declared.items():
            vars(self)[name] = partial(_call_rule, name, inputs, call)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Misuse(f"there is no rule '{name}': {suggestion(name, vars(self))}")


def _call_rule(
    name: str, inputs: Sequence[str], call: Callable[..., Any], /, *values: Any, **named: Any
) -> Any:
    if not values and tuple(named) == tuple(inputs):
        return call(name, named)
    form = f"rule.{name}({', '.join(f'{one}=…' for one in inputs)})"
    given = dict(zip(inputs, values, strict=False))
    for word in named:
        if word not in inputs:
            raise Misuse(f"the rule {name} has no input '{word}': {suggestion(word, inputs)}")
    if len(values) > len(inputs) or given.keys() & named:
        raise Misuse(f"the rule {name} is given too many inputs; write {form}")
    given |= named
    for word in inputs:
        if word not in given:
            raise Misuse(f"the rule {name} also needs its input '{word}'; write {form}")
    return call(name, {word: given[word] for word in inputs})


def state_name(path: StatePath) -> str:
    return "state" + "".join(f"[{key!r}]" for key in path)


def map_state(function: Callable[[StatePath, Any], Any], state: Any, path: StatePath = ()) -> Any:
    """A state of the same form, with the function's value for each of its arrays."""
    if len(path) > _DEEPEST_STATE:
        raise Misuse(f"the state is nested deeper than the limit of {_DEEPEST_STATE}")
    if type(state) is np.ndarray and state.dtype.kind in "biuf":  # the usual case, quickly
        return function(path, state)
    if isinstance(state, Mapping):
        return {key: map_state(function, item, (*path, key)) for key, item in state.items()}
    if isinstance(state, list | tuple):
        items = [map_state(function, item, (*path, n)) for n, item in enumerate(state)]
        return items if isinstance(state, list) else tuple(items)
    if not holds_traced(state) and np.asarray(state).dtype.kind not in "biuf":
        raise Misuse(f"{state_name(path)} must be a number or an array, not {state!r:.40}")
    return function(path, state)


def arrays_in(state: Any) -> dict[StatePath, Any]:
    found: dict[StatePath, Any] = {}
    map_state(found.__setitem__, state)
    return found


def check_birth(state: Any) -> None:
    if not isinstance(state, Mapping):
        raise Misuse('start must return a dict of numbers and arrays, as in {"w": np.zeros(3)}')


def check_step(before: Any, outcome: Any) -> None:
    """Refuse all but a state like the one before, a loss, and perhaps some measures."""
    has_parts = isinstance(outcome, tuple | list) and len(outcome) in (2, 3)
    if not has_parts or not isinstance(outcome[0], Mapping):
        raise Misuse('step must return the new state and a loss, as in state | {"w": w}, loss')
    old, new, loss = arrays_in(before), arrays_in(outcome[0]), outcome[1]
    for path in new:
        if path not in old:
            raise Misuse(f"step adds {state_name(path)}; give it a first value in start")
    for path, value in old.items():
        if path not in new:
            advice = 'to keep what is unchanged, write state | {"w": w}'
            raise Misuse(f"step drops {state_name(path)}; {advice}")
        if np.shape(new[path]) != np.shape(value):
            raise Misuse(
                f"{state_name(path)} has the shape {np.shape(value)} before the step and "
                f"{np.shape(new[path])} after it; give it its final shape in start"
            )
    _check_number("the loss", loss)
    measures = measures_in(outcome)
    if not isinstance(measures, Mapping) or not all(isinstance(name, str) for name in measures):
        raise Misuse('after the loss, step may return named numbers, as in {"accuracy": a}')
    if len(measures) > MAX_MEASURES:
        raise Misuse(f"step returns more than the limit of {MAX_MEASURES} measures")
    for name, value in measures.items():
        if not name.isprintable() or not 0 < len(name.strip()) <= _LONGEST_NAME:
            raise Misuse(f"a measure's name is one line of up to {_LONGEST_NAME} characters")
        _check_number(f"the measure {name!r}", value)


def measures_in(outcome: Sequence[Any]) -> Mapping[str, Any]:
    """Of what a step has returned."""
    return outcome[2] if len(outcome) > 2 else {}


def _check_number(what: str, value: Any) -> None:
    if not holds_traced(value) and np.asarray(value).dtype.kind not in "biuf":
        raise Misuse(f"{what} must be a number, not {value!r:.40}")
    if shape := np.asarray(value).shape:
        raise Misuse(f"{what} must be one number, and has the shape {shape}; write np.mean(…)")
