"""Traces a problem, and checks all that can be checked before a run starts."""

import io
import itertools
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from gp_modulation.numerics.streams import derive_key
from gp_modulation.tracing.calls import arrays_in, state_name
from gp_modulation.tracing.frozen import repeatable_traces
from gp_modulation.tracing.graph import RULE, Trace
from gp_modulation.tracing.mistakes import blame_user, first_line, mistake, return_line
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.reference import Reference, RuleFunction, least_loss
from gp_modulation.tracing.simulation import ages_of
from gp_modulation.tracing.split import split
from gp_modulation.tracing.tracer import Traces

Functions = Mapping[str, RuleFunction]

_KEY = derive_key(0, "trial")
_COMPARED_LIVES, _COMPARED_AGES = 3, 40
_TRIAL_LIVES, _TRIAL_AGES, _TRIAL_NUMBERS = 8, 1000, 3 * 10**7
_TOLERANCE = 1e-5  # the user's own code may keep some arrays in float32


def checked_trace(problem: Problem, known: Functions | None = None) -> Trace:
    """Raises `InputError`, with the user's line. `known` is the first known program, if any."""
    traces = repeatable_traces(problem)
    _check_rules_matter(problem, traces.trace)
    zeros = dict.fromkeys(problem.rules, lambda **_: 0.0)
    with redirect_stdout(io.StringIO()), np.errstate(all="ignore"):  # it has printed often enough
        for functions in (known or zeros, dict.fromkeys(problem.rules, _probe)):
            _compare(problem, traces, functions)
    _check_losses(problem, traces.trace, known or zeros, bool(known))
    return traces.trace


def _probe(**inputs: np.ndarray) -> Any:
    """A gentle rule that shows a change in any of its inputs."""
    return 0.1 * np.tanh(0.3 + sum(value / n for n, value in enumerate(inputs.values(), 2)))


def _check_rules_matter(problem: Problem, trace: Trace) -> None:
    live = split(trace.step).live
    called = {trace.step.details[node] for node in trace.step.of_kind(RULE) if node in live}
    for place, (name, inputs) in enumerate(trace.rules.items()):
        if place not in called:
            call = f"rule.{name}({', '.join(f'{one}=…' for one in inputs)})"
            raise mistake(
                first_line(problem.step),
                f"the rule {name} is never called, or its value never reaches a loss. "
                f"Use {call} in the step, or take it out of `rules`",
            )


def _compare(problem: Problem, traces: Traces, functions: Functions) -> None:
    """Take the user's own code through a few lives, and ask the trace for each of their steps.

    Rounding can tip a comparison now and then, so it takes a difference in every life to refuse.
    """
    reference, ages = Reference(traces.trace), min(problem.examples, _COMPARED_AGES)
    names, states = [], []
    with blame_user(return_line(problem.step)):
        for replica in range(_COMPARED_LIVES):
            life = list(itertools.islice(ages_of(problem, functions, _KEY, replica), ages + 1))
            arrays = [(arrays_in(state), loss) for state, loss in life]
            states.append(
                [np.hstack([*(np.ravel(a[p]) for p in traces.paths), loss]) for a, loss in arrays]
            )
            names = [state_name(p) for p in traces.paths for _ in range(np.size(arrays[0][0][p]))]
    own = np.transpose(states, (1, 2, 0))  # by age, number and life

    found = own.copy()
    found[0, :-1] = reference.birth(_KEY, 0, _COMPARED_LIVES)
    for age in range(1, ages + 1):
        found[age, :-1], found[age, -1] = reference.step(own[age - 1, :-1], functions, _KEY, 0, age)
    differs = ~np.isclose(found, own, _TOLERANCE, _TOLERANCE) & np.isfinite(own)
    if differs.any(axis=(0, 1)).all():
        age, place, life_number = np.argwhere(differs)[0]
        raise mistake(
            return_line(problem.step if age else problem.start),
            f"at age {age} this code gives {[*names, 'the loss'][place]} = "
            f"{own[age, place, life_number]:.6g}, but its trace gives "
            f"{found[age, place, life_number]:.6g}. Keep in the state, not on self, whatever "
            "changes, and make any array that is changed in place with gpm.array(…)",
        )


def _check_losses(problem: Problem, trace: Trace, functions: Functions, is_known: bool) -> None:
    affordable = max(10, _TRIAL_NUMBERS // (_TRIAL_LIVES * len(trace.step)))
    lives = Reference(trace).losses(functions, _KEY, 0, _TRIAL_LIVES)
    for age in range(1, min(problem.examples, _TRIAL_AGES, affordable) + 1):
        losses = next(lives)
        for loss in losses[losses < least_loss(problem.worst)]:
            program = "the first known program" if is_known else "every rule 0"
            raise mistake(
                return_line(problem.step),
                f"with {program}, the loss is {loss:.4g} at age {age}. A loss may not be negative: "
                "subtract the least that it can be, as in best_reward - reward",
            )
