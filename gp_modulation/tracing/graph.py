"""A problem as data: two graphs of operations on single numbers, which any run can store.

The `start` graph gives the state at birth. The `step` graph takes one state to the next, and
gives a loss. A state is a flat list of numbers.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.tracing.draws import are_sound
from gp_modulation.tracing.operations import OPERATIONS

MAX_INSTRUCTIONS = 500_000
"""Of one graph. An addition counts 1, and a function such as exp as `Operation.instructions`."""
LARGE_TRACE = 20_000
"""So many instructions take seconds to trace and compile, which the user is then told of."""
MAX_NUMBERS = 2**24
"""Constants, tables included. float32 counts exactly up to here."""
ANY_LIFE = 2**62

CONSTANT, AGE, STATE, DRAW, LOOKUP, RULE = "constant", "age", "state", "draw", "lookup", "rule"
KINDS = (CONSTANT, AGE, STATE, DRAW, LOOKUP, RULE, *OPERATIONS)
"""What a node can be. Besides the operations:

| Kind     | Operands        | Its detail says              | Its value                           |
|----------|-----------------|------------------------------|-------------------------------------|
| constant |                 | a place in `numbers`         | that number                         |
| age      |                 |                              | 1 for the first example             |
| state    |                 | a place in the state         | the number there, before the step   |
| draw     |                 | a row of `draws`             | that random number                  |
| lookup   | an index        | a place in `numbers`         | the number so much further on       |
| rule     | the rule's inputs | the rule's place           | the rule's value                    |

A lookup's index is cut to a whole number, and kept from 0 to the end of `numbers`; NaN counts as 0.
"""
KIND = {name: number for number, name in enumerate(KINDS)}
NO_OPERAND = -1


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes, each of which comes after its operands."""

    kinds: np.ndarray
    """Each node's place in `KINDS`."""
    operands: np.ndarray
    """Shape (nodes, at least 3), padded with `NO_OPERAND`."""
    details: np.ndarray
    numbers: np.ndarray
    """Float64 constants and tables."""
    draws: np.ndarray
    """The random numbers that it uses, as rows that `draws.py` describes."""
    outputs: np.ndarray
    """The nodes of the new state and then, for a step, that of the loss."""

    def __len__(self) -> int:
        return len(self.kinds)

    def of_kind(self, name: str) -> np.ndarray:
        return np.flatnonzero(self.kinds == KIND[name])

    @property
    def instructions(self) -> int:
        weights = [OPERATIONS[name].instructions if name in OPERATIONS else 1 for name in KINDS]
        return int(np.array(weights)[self.kinds].sum())


@dataclass(frozen=True, eq=False)
class Trace:
    """All that a scorer needs of a problem's code."""

    rules: Mapping[str, tuple[str, ...]]
    """Each rule's name and inputs, in the order of a rule node's detail and operands."""
    start: Graph
    step: Graph
    float32_life: int = ANY_LIFE
    """The longest life that float32 can be trusted with. A longer one is compiled in float64."""
    longest_life: int = ANY_LIFE
    """A longer life may fail, as when it reads past the end of a table."""
    measures: tuple[str, ...] = ()
    """The names of the further numbers that a step returns."""
    measured: Graph | None = None
    """The step with those for its last outputs, in the place of the loss."""

    def measuring(self, name: str) -> "Trace":
        """The trace whose loss is this measure. No check has seen that, so it takes float64."""
        assert self.measured
        outputs, size = self.measured.outputs, self.state_size
        own = np.append(outputs[:size], outputs[size + self.measures.index(name)])
        return Trace(self.rules, self.start, replace(self.measured, outputs=own), 0)

    @property
    def state_size(self) -> int:
        return len(self.start.outputs)

    @property
    def instructions(self) -> int:
        return self.start.instructions + self.step.instructions

    def pack(self) -> dict[str, np.ndarray]:
        lives = np.array([self.float32_life, self.longest_life], np.int64)
        return self._graphs() | ({"lives": lives} if lives.min() < ANY_LIFE else {})

    def _graphs(self) -> dict[str, np.ndarray]:
        """As arrays. They name their kinds, and so outlive changes to the table."""
        arrays = {"kind_names": np.array(KINDS)}
        graphs = {"start": self.start, "step": self.step}
        if self.measured:
            arrays["measure_names"], graphs["measured"] = np.array(self.measures), self.measured
        for part, graph in graphs.items():
            for field in fields(Graph):
                kind = np.float64 if field.name == "numbers" else np.int64
                arrays[f"{part}_{field.name}"] = np.asarray(getattr(graph, field.name), kind)
        return arrays

    def digest(self) -> str:
        """A hash that is equal for equal graphs."""
        digest = hashlib.sha256()
        for array in self._graphs().values():
            digest.update(repr(array.shape).encode() + array.tobytes())
        return digest.hexdigest()

    @classmethod
    def unpack(
        cls, arrays: Mapping[str, np.ndarray], rules: Mapping[str, Sequence[str]]
    ) -> "Trace":
        """Raises `InputError` unless the graphs are sound, since they are about to be compiled."""
        start, step = (_unpack_graph(arrays, part) for part in ("start", "step"))
        lives = arrays.get("lives", np.array([ANY_LIFE, ANY_LIFE]))
        _require(lives.dtype == np.int64 and lives.shape == (2,), "its lives have no lengths")
        named = {name: tuple(inputs) for name, inputs in rules.items()}
        trace = cls(named, start, step, *lives.tolist())
        if "measure_names" in arrays:
            names = tuple(map(str, np.ravel(arrays["measure_names"])))
            trace = replace(trace, measures=names, measured=_unpack_graph(arrays, "measured"))
        trace.check()
        return trace

    def check(self) -> None:
        _require(len(self.step.outputs) == self.state_size + 1, "its state changes size")
        _check_graph(self.start, 0, [])
        arities = [len(inputs) for inputs in self.rules.values()]
        _check_graph(self.step, self.state_size, arities)
        if self.measured:
            outputs = self.state_size + len(self.measures)
            _require(len(self.measured.outputs) == outputs, "its measures lack their names")
            _check_graph(self.measured, self.state_size, arities)


def _require(holds: Any, fault: str) -> None:
    if not np.all(holds):
        raise InputError(f"the stored problem is damaged: {fault}")


def _unpack_graph(arrays: Mapping[str, np.ndarray], part: str) -> Graph:
    found = {}
    for field in fields(Graph):
        array = arrays.get(f"{part}_{field.name}", np.array(None))
        kind = np.float64 if field.name == "numbers" else np.int64
        dimensions = 2 if field.name in ("operands", "draws") else 1
        _require(array.dtype == kind and array.ndim == dimensions, f"it lacks its {field.name}")
        found[field.name] = np.ascontiguousarray(array)
    names = [str(name) for name in np.ravel(arrays.get("kind_names", []))]
    _require((found["kinds"] >= 0) & (found["kinds"] < len(names)), "a node is of no kind")
    for stored in np.unique(found["kinds"]).tolist():
        _require(names[stored] in KIND, f"this release has no operation {names[stored]!r:.40}")
    found["kinds"] = np.array([KIND.get(name, 0) for name in names], np.int64)[found["kinds"]]
    return Graph(**found)


def _check_graph(graph: Graph, state_size: int, rule_arities: list[int]) -> None:
    nodes, width = graph.operands.shape
    _require(nodes == len(graph) == len(graph.details) and width >= 3, "its arrays differ in size")
    _require(len(graph.numbers) <= MAX_NUMBERS, "its tables are too large")
    sizes = graph.instructions, width, len(graph.draws), len(graph.outputs)
    _require(max(sizes) <= MAX_INSTRUCTIONS, "it is too large")
    ranges = {CONSTANT: len(graph.numbers), LOOKUP: len(graph.numbers), STATE: state_size}
    ranges |= {DRAW: len(graph.draws), RULE: len(rule_arities)}
    for kind, count in ranges.items():
        details = graph.details[graph.of_kind(kind)]
        _require((details >= 0) & (details < count), f"a {kind} node points nowhere")
    arities = [
        OPERATIONS[name].arity if name in OPERATIONS else int(name == LOOKUP) for name in KINDS
    ]
    arity, calls = np.array(arities)[graph.kinds], graph.of_kind(RULE)
    arity[calls] = np.array(rule_arities, np.int64)[graph.details[calls]]
    is_earlier = (graph.operands >= 0) & (graph.operands < np.arange(nodes)[:, None])
    is_used = np.arange(width) < arity[:, None]
    _require(arity <= width, "a rule lacks inputs")
    _require(np.where(is_used, is_earlier, graph.operands == NO_OPERAND), "an operand is wrong")
    _require((graph.outputs >= 0) & (graph.outputs < nodes), "an output points nowhere")
    _require(are_sound(graph.draws), "a random number is of no kind")
