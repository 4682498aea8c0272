"""Rules that remember, beside the same arithmetic with its state laid out by hand."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import gp_modulation as gpm
from benchmarks import Figure
from benchmarks.evaluator import _seconds
from benchmarks.problems import KEY, REPLICAS, _scorer
from gp_modulation.language.parser import parse_program
from gp_modulation.problems.built_in.optimiser import Optimiser

PROGRAMS = 100
ADAM = "{} * (1 - t) * average(g, 0.3) / (sqrt(average(g * g, 0.1)) + 1e-5)"
CHANGE = "dw = {} * (1 - t) * m / (sqrt(v) + 1e-5)"


class WithSlots(Optimiser):
    """The user keeps Adam's two averages in the state, and has a rule for each."""

    rules = {"first": ["g", "m"], "second": ["g", "v"], "dw": ["m", "v", "t"]}

    def start(self, random: Any) -> dict:
        state = super().start(random)
        names = "line", "lower", "upper"
        return state | {slot: {n: np.zeros(state[n].shape) for n in names} for slot in "mv"}

    def averages(self, rule: Any, g: Any, m: Any, v: Any) -> tuple[Any, Any]:
        return rule.first(g=g, m=m), rule.second(g=g, v=v)

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        of_line, squared_error = self.regression(state, random)
        of_network, cross_entropy = self.network(state, random)
        m, v = state["m"], state["v"]
        for name, g in (of_line | of_network).items():
            m[name], v[name] = self.averages(rule, g, m[name], v[name])
            state[name] = state[name] + rule.dw(m=m[name], v=v[name], t=age / self.examples)
        return state, (squared_error + cross_entropy) / 2


class WithFixedAverages(WithSlots):
    """The averages are compiled into the step, so that evolution could not change them."""

    rules = {"dw": ["m", "v", "t"]}

    def averages(self, rule: Any, g: Any, m: Any, v: Any) -> tuple[Any, Any]:
        return m + 0.3 * (g - m), v + 0.1 * (g * g - v)


def _work(problem: gpm.Problem, text: str) -> Any:
    scorer, rates = _scorer(problem), np.linspace(-0.1, -0.2, PROGRAMS)
    forest = scorer.forest(parse_program(text.format(rate), scorer.language) for rate in rates)
    return partial(scorer.costs, forest, KEY, REPLICAS)


def figures() -> Iterator[Figure]:
    ours = _work(Optimiser(), ADAM)
    slots = f"first = m + 0.3 * (g - m), second = v + 0.1 * (g * g - v), {CHANGE}"
    rivals = {
        "a slot and a rule for each average": (_work(WithSlots(), slots), "at most 1×"),
        "averages that are fixed in `step`": (_work(WithFixedAverages(), CHANGE), ""),
    }
    for name, (theirs, target) in rivals.items():
        assert np.allclose(ours(), theirs(), rtol=1e-3)
        turns = [(_seconds(ours, 2), _seconds(theirs, 2)) for _ in range(3)]
        own, other = (1e6 * min(times) / PROGRAMS / REPLICAS for times in zip(*turns, strict=True))
        measured = f"{own / other:.2f}× the time ({own:.1f} against {other:.1f} µs a life)"
        yield f"Adam on `optimiser`, beside {name}", target, measured
