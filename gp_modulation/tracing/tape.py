"""The tape: a record of the arithmetic that a user's code does, which then becomes a `Graph`.

While code is traced, each number that it holds is a *code*: an int64 that is either a constant's
float64 bits, or the complement of a node's place on the tape. The two cannot clash, as small
negative integers are the bits of NaNs. So NumPy itself can slice, stack and reshape traced numbers.
"""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from gp_modulation.tracing.draws import COLUMNS, INTEGER
from gp_modulation.tracing.graph import (
    CONSTANT,
    DRAW,
    KIND,
    MAX_INSTRUCTIONS,
    MAX_NUMBERS,
    NO_OPERAND,
    Graph,
)
from gp_modulation.tracing.mistakes import Misuse, Place, current_place
from gp_modulation.tracing.operations import OPERATIONS

_MOST_NODES = 2**32
_INSTRUCTIONS = {name: operation.instructions for name, operation in OPERATIONS.items()}


def codes_of(numbers: Any) -> np.ndarray:
    return np.array(numbers, np.float64).view(np.int64)


def numbers_in(codes: Any) -> np.ndarray:
    """The values of constants. A node gives NaN."""
    return np.asarray(codes, np.int64).view(np.float64)


def is_node(codes: Any) -> Any:
    return (codes < 0) & (codes > -_MOST_NODES)


def has_nodes(codes: np.ndarray) -> bool:
    """The first code usually tells."""
    return bool(codes.size) and (is_node(codes.item(0)) or bool(is_node(codes).any()))


ZERO, ONE, NOT_A_NUMBER = codes_of([0, 1, np.nan]).tolist()
_NEUTRAL_ON_THE_RIGHT = {"add": ZERO, "subtract": ZERO, "multiply": ONE, "divide": ONE}
_NEUTRAL_ON_THE_LEFT = {"add": ZERO, "multiply": ONE}


class TooLarge(Misuse):
    """Code has gone past a limit."""


def require_array_room(size: int) -> None:
    if size > MAX_NUMBERS:
        raise TooLarge(f"an array of {size:,} numbers is past the limit of {MAX_NUMBERS:,}")


def require_room(size: int) -> None:
    """Refuse so many operations on single numbers, if that is past the limit."""
    if size > MAX_INSTRUCTIONS:
        limit = f"{MAX_INSTRUCTIONS:,} operations on single numbers"
        raise TooLarge(f"this takes a step past the limit of {limit}")


class Tape:
    """The nodes of one call of `start` or `step`. Equal nodes are recorded once."""

    def __init__(self) -> None:
        self.nodes: dict[tuple[Any, ...], int] = {}
        """The code of each node, which is its kind, its detail and its operands' codes."""
        self.writes = 0
        """How often an array has been changed in place."""
        self.doubts: dict[tuple[Place | None, str], None] = {}
        self._instructions = 0
        self._required: dict[int, None] = {}
        self._draws: list[list[int]] = []
        self._choices: dict[int, int] = {}
        self._tables: dict[bytes, int] = {}
        self._numbers = 0

    def node(self, kind: str, *operands: int, detail: int = 0) -> int:
        key = kind, detail, *operands
        if (code := self.nodes.get(key)) is None:
            self._instructions += _INSTRUCTIONS.get(kind, 1)
            require_room(self._instructions)
            code = self.nodes[key] = ~len(self.nodes)
        return code

    def operation(self, name: str, *operands: int) -> int:
        """One operation on single numbers. It leaves no node if its value is known already."""
        for operand in operands:  # `is_node`, written out since large arrays spend their time here
            if -_MOST_NODES < operand < 0:
                break
        else:
            return int(_folded(name, *operands))
        if name == "where" and not is_node(operands[0]):
            return operands[1] if numbers_in(operands[0]) else operands[2]
        if name == "where" and operands[1] == operands[2]:
            return operands[1]
        if operands[-1] == _NEUTRAL_ON_THE_RIGHT.get(name):
            return operands[0]
        if operands[0] == _NEUTRAL_ON_THE_LEFT.get(name):
            return operands[1]
        return self.node(name, *operands)

    def apply(self, name: str, *operands: Any) -> np.ndarray:
        """An operation on arrays of codes, which broadcast."""
        arrays = list(map(np.asarray, operands))
        if not any(array.ndim for array in arrays):
            return np.array(self.operation(name, *map(int, arrays)))
        if not any(map(has_nodes, arrays)):
            return _folded(name, *arrays)
        return _laid_out_like(arrays, each(partial(self.operation, name), *arrays))

    def draw(self, row: list[int]) -> int:
        """A random number, as `draws.py` describes it."""
        self._draws.append(row)
        code = self.node(DRAW, detail=len(self._draws) - 1)
        if row[0] >= INTEGER:
            self._choices[code] = row[2]
        return code

    def require(self, truths: np.ndarray) -> None:
        """A life fails unless all of these hold, as the real code would with an error."""
        self._required |= dict.fromkeys(code for code in truths.ravel().tolist() if code != ONE)

    @property
    def may_fail(self) -> bool:
        return bool(self._required)

    def unless_failed(self, code: int) -> int:
        """This number if all holds that is required, and otherwise NaN."""
        for truth in self._required:
            code = self.operation("where", truth, code, NOT_A_NUMBER)
        return code

    def doubt(self, cause: str) -> None:
        """Should the trace prove to differ from the code, the present line is the likely reason."""
        self.doubts[current_place(), cause] = None

    def note_index(self, codes: np.ndarray, choices: int) -> None:
        """These are sure to lie in 0 … choices − 1."""
        for code in codes.ravel().tolist():
            self._choices[code] = min(choices, self._choices.get(code, choices))

    def is_index(self, codes: np.ndarray, length: int) -> bool:
        """Whether all of these are sure to lie in 0 … length − 1."""
        return all(self._choices.get(code, math.inf) <= length for code in codes.ravel().tolist())

    def table(self, constants: np.ndarray) -> int:
        """Where these constants begin among the graph's numbers, for lookups."""
        content = constants.tobytes()
        if content not in self._tables:
            self._tables[content] = self._numbers
            self._numbers += constants.size
        if self._numbers + MAX_INSTRUCTIONS > MAX_NUMBERS:
            room = MAX_NUMBERS - MAX_INSTRUCTIONS
            raise TooLarge(f"a step's tables may hold {room:,} numbers, and these hold more")
        return self._tables[content]

    def graph(self, outputs: Sequence[int]) -> Graph:
        """The nodes that these codes need, in the order in which they were recorded."""
        needed = set(outputs)
        for (_, _, *operands), code in reversed(self.nodes.items()):
            if code in needed:
                needed.update(operands)
        constants = sorted(code for code in needed if not is_node(code))
        rows = {code: (CONSTANT, self._numbers + n) for n, code in enumerate(constants)}
        nodes = rows | {code: key for key, code in self.nodes.items() if code in needed}
        places = {code: place for place, code in enumerate(nodes)}

        width = max([3, *(len(key) - 2 for key in nodes.values())])
        kinds, details, operands, draws = [], [], [], list[list[int]]()
        for kind, detail, *codes in nodes.values():
            if kind == DRAW:
                draws.append(self._draws[detail])
            kinds.append(KIND[kind])
            details.append(len(draws) - 1 if kind == DRAW else detail)
            operands.append([places[code] for code in codes] + [NO_OPERAND] * (width - len(codes)))
        tables = np.frombuffer(b"".join(self._tables), np.float64)
        graph = Graph(
            np.array(kinds, np.int64),
            np.array(operands, np.int64).reshape(-1, width),
            np.array(details, np.int64),
            np.concatenate((tables, numbers_in(constants))),
            np.array(draws, np.int64).reshape(-1, COLUMNS),
            np.array([places[code] for code in outputs], np.int64),
        )
        require_room(max(graph.instructions, len(outputs)))
        return graph


def each(function: Callable[..., int], *operands: Any) -> np.ndarray:
    """The function of each set of single codes, from arrays that broadcast."""
    shape = np.broadcast(0, *operands).shape
    require_room(math.prod(shape))
    spread, columns = np.empty(shape, np.int64), []
    for operand in operands:
        spread[...] = operand
        columns.append(spread.ravel().tolist())
    codes = list(map(function, *columns)) if operands else [function()]
    return np.array(codes, np.int64).reshape(shape)


def _laid_out_like(operands: Sequence[Any], codes: np.ndarray) -> np.ndarray:
    """In the order that NumPy's result has in memory, which decides if its `ravel` is a view."""
    if codes.ndim < 2:
        return codes
    result = np.nditer([*operands, None], ["zerosize_ok"]).operands[-1]
    result[...] = codes
    return result


def _folded(name: str, *constants: Any) -> np.ndarray:
    with np.errstate(all="ignore"):
        return codes_of(OPERATIONS[name].float64(*map(numbers_in, constants)))


current_tape: ContextVar[Tape | None] = ContextVar("current_tape", default=None)
"""The tape that is recording, if one is."""
