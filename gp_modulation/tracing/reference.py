"""A trace run slowly in float64 by NumPy, on the very random numbers that the fast path meets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.parallel.halt import Halt
from gp_modulation.tracing.draws import dealt_rows, draw_numbers, draws_by_age
from gp_modulation.tracing.graph import (
    AGE,
    CONSTANT,
    DRAW,
    KINDS,
    LOOKUP,
    NO_OPERAND,
    RULE,
    STATE,
    Graph,
    Trace,
)
from gp_modulation.tracing.losses import Tally
from gp_modulation.tracing.operations import OPERATIONS
from gp_modulation.tracing.rule_functions import KeptNumbers, RuleFunction, rule_functions

_NUMBERS_AT_ONCE = 2**22
_EXACT = "negative positive absolute less less_equal equal where maximum minimum rint floor".split()
_SHAKE = 1e-7


class _Interpreter:
    """Runs a graph in layers. All like nodes of a layer are one NumPy call."""

    def __init__(self, graph: Graph, rules: Mapping[str, Sequence[str]]) -> None:
        self._graph, self._rules = graph, list(rules.items())
        levels = [0] * (len(graph) + 1)  # the last is that of a missing operand
        groups: dict[tuple[int, str, int], list[int]] = {}
        nodes = zip(
            graph.kinds.tolist(), graph.operands.tolist(), graph.details.tolist(), strict=True
        )
        for node, (kind, operands, detail) in enumerate(nodes):
            levels[node] = 1 + max(levels[operand] for operand in operands)
            rule = detail if KINDS[kind] == RULE else 0
            groups.setdefault((levels[node], KINDS[kind], rule), []).append(node)
        self._groups = [(*group[1:], np.array(groups[group])) for group in sorted(groups)]

    def run(
        self,
        state: np.ndarray,
        drawn: np.ndarray,
        age: int | np.ndarray,
        rules: Mapping[str, RuleFunction],
        memories: dict[int, KeptNumbers],
        shaken: bool = False,
    ) -> np.ndarray:
        """The outputs, given the state and the draws. All have a column for each replica.

        It updates `memories`, which has what the rules keep, by the first node of a layer's call.
        If `shaken`, whatever has been rounded is moved a little, differently in each column.
        """
        graph, dice = self._graph, np.random.default_rng(0) if shaken else None
        values = np.empty((len(graph), drawn.shape[1]))
        for kind, rule, nodes in self._groups:
            details, columns = graph.details[nodes], graph.operands[nodes].T
            operands = [values[column] for column in columns if column[0] != NO_OPERAND]
            if kind == CONSTANT:
                values[nodes] = graph.numbers[details, None]
            elif kind == AGE:
                values[nodes] = age
            elif kind == STATE:
                values[nodes] = state[details]
            elif kind == DRAW:
                values[nodes] = drawn[details]
            elif kind == LOOKUP:
                last = len(graph.numbers) - 1 - details[:, None]
                index = np.fmin(np.fmax(operands[0], 0), last).astype(int)
                values[nodes] = graph.numbers[details[:, None] + index]
            elif kind == RULE:
                name, inputs = self._rules[rule]
                kept = memories.setdefault(int(nodes[0]), {})
                values[nodes] = rules[name](kept, **dict(zip(inputs, operands, strict=True)))
            else:
                values[nodes] = OPERATIONS[kind].float64(*operands)
            if dice and kind in (RULE, *OPERATIONS) and kind not in _EXACT:
                is_rounded = np.any([part % 1 != 0 for part in (values[nodes], *operands)], axis=0)
                values[nodes] *= 1 + _SHAKE * is_rounded * dice.uniform(-1, 1, is_rounded.shape)
        return values[graph.outputs]


class Reference:
    """Lives of a traced problem."""

    def __init__(self, trace: Trace, rows_at: Callable[[int], np.ndarray] | None = None) -> None:
        """`rows_at(age)` gives each replica's row of the recordings, if sessions are replayed."""
        self._trace, self._rows_at = trace, rows_at
        self._start, self._step = (_Interpreter(g, trace.rules) for g in (trace.start, trace.step))

    def _drawn(self, graph: Graph, key: np.uint64, first: int, count: int, age: int) -> np.ndarray:
        drawn = draw_numbers(graph.draws, key, first, count, age)
        if self._rows_at:
            drawn[dealt_rows(graph.draws)] = self._rows_at(age)
        return drawn

    def birth(self, key: np.uint64, first: int, replicas: int) -> np.ndarray:
        """The state, with the shape (its numbers, replicas)."""
        drawn = self._drawn(self._trace.start, key, first, replicas, 0)
        with np.errstate(all="ignore"):
            return self._start.run(np.empty((0, replicas)), drawn, 0, {}, {})

    def step(
        self,
        state: np.ndarray,
        rules: Mapping[str, RuleFunction],
        key: np.uint64,
        first: int,
        age: int,
        memories: dict[int, KeptNumbers],
    ) -> tuple[np.ndarray, np.ndarray]:
        """The next state, and each replica's loss as the step gives it. It updates `memories`."""
        drawn = self._drawn(self._trace.step, key, first, state.shape[1], age)
        with np.errstate(all="ignore"):
            outputs = self._step.run(state, drawn, age, rules, memories)
        return outputs[:-1], outputs[-1]

    def steps(
        self,
        states: np.ndarray,
        ages: np.ndarray,
        rules: Mapping[str, RuleFunction],
        key: np.uint64,
        replica: int,
        shaken: bool = False,
    ) -> np.ndarray:
        """The outputs of some steps of one replica, with a column for each. The age 0 is birth.

        The steps are taken side by side, so the rules remember nothing.
        """
        graph, interpreter = (
            (self._trace.step, self._step) if ages[0] else (self._trace.start, self._start)
        )
        drawn = draws_by_age(graph.draws, key, replica, ages)
        with np.errstate(all="ignore"):
            return interpreter.run(states, drawn, ages, rules, {}, shaken)

    def losses(
        self, rules: Mapping[str, RuleFunction], key: np.uint64, first: int, replicas: int
    ) -> Iterator[np.ndarray]:
        """The replicas' losses at each age, without end."""
        state, memories = self.birth(key, first, replicas), dict[int, KeptNumbers]()
        for age in count(1):
            state, losses = self.step(state, rules, key, first, age, memories)
            yield losses

    def tallies(
        self,
        program: Program,
        key: np.uint64,
        replicas: int,
        weights: np.ndarray,
        worst: float,
        halt: Halt | None = None,
        first: int = 0,
    ) -> list[Tally]:
        """The tallies of the replicas, in batches. A halt leaves nonsense."""
        rules, tallies = rule_functions(program, self._trace.rules), []
        batch = max(1, _NUMBERS_AT_ONCE // max(len(self._trace.start), len(self._trace.step)))
        for start in range(0, replicas, batch):
            lives = min(batch, replicas - start)
            tallies.append(Tally(lives, weights, worst))
            life = islice(self.losses(rules, key, first + start, lives), len(weights))
            for index, losses in enumerate(life):
                if halt and halt.reason:
                    return tallies
                tallies[-1].add(index, losses)
        return tallies
