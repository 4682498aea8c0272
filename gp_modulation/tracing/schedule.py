"""Puts a graph's work in order, and cuts it into pieces that LLVM compiles quickly.

Every number is a row of lanes in one of a few arrays. Within a piece, values stay in the CPU's
registers as far as they fit. One that a later piece needs gets a row of the scratch array.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gp_modulation.tracing.graph import CONSTANT, KINDS, RULE, Graph
from gp_modulation.tracing.operations import OPERATIONS

WORLD, DRAWS, EXAMPLE, LEARNER, SCRATCH, NUMBERS, ARRAYS = range(7)
"""The arrays: the world's state; this age's random numbers, and then the age; what the world shows
the learner at this age; one program's state; scratch; and the graph's tables."""

_PIECE_INSTRUCTIONS = 600


class Row(NamedTuple):
    """Where a value is kept."""

    array: int
    number: int
    is_wide: bool = False
    """Whether it holds float64, and so takes the next row too."""

    @property
    def size(self) -> int:
        return 2 if self.is_wide else 1


class Action(NamedTuple):
    """Compute a node or, given a row, store it there."""

    node: int
    row: Row | None = None


class Call(NamedTuple):
    """One rule, run on several sets of inputs at once.

    From `first_row` on, the scratch has `elements` rows for each input, and then for the results.
    """

    rule: int
    first_row: int
    elements: int


@dataclass
class Piece:
    """Actions that become one function, and the call that follows it, if any."""

    actions: list[Action] = field(default_factory=list)
    call: Call | None = None


class Schedule:
    """The work that takes some given nodes of a graph to some wanted ones."""

    def __init__(
        self, graph: Graph, given: Mapping[int, Row], is_wide: bool, scratch_rows: int = 0
    ) -> None:
        """If it `is_wide`, it computes in float64. The rows of a `Call` hold float32 even so."""
        self.graph, self.is_wide, self.scratch_rows = graph, is_wide, scratch_rows
        self.rows = dict(given)
        """Where to load each node from, outside the piece that computes it."""
        self.kinds = [KINDS[kind] for kind in graph.kinds.tolist()]
        self.operands = [[node for node in row if node >= 0] for row in graph.operands.tolist()]
        self._ready = set(given) | set(graph.of_kind(CONSTANT).tolist())
        self._work: list[Action | Call] = []

    def pieces(self, wanted: Sequence[tuple[int, Row]], rows_a_call: int = 1) -> list[Piece]:
        """Store each of these nodes in its row. That may be the row of a given node.

        The elements of a rule's call are padded to a multiple of `rows_a_call`.
        """
        wanted = [(self._copy(node) if node in self.rows else node, row) for node, row in wanted]
        needed = self._unready([node for node, _ in wanted])
        for calls in self._calls(needed):
            self._call(calls, rows_a_call)
        # A node with several readers comes in the user's own order, which usually reads the old
        # state before it makes the new one. Any other waits until its reader needs it.
        readers = Counter(operand for node in needed for operand in self.operands[node])
        for node in sorted({node for node, _ in wanted} | {n for n in needed if readers[n] > 1}):
            self._compute(node)
        pieces = self._cut(self._with_stores(wanted))
        self._keep_between(pieces)
        return pieces

    def _copy(self, node: int) -> int:
        """A new node with the same value, which outlives any change to the old one's row."""
        self.kinds.append("positive")
        self.operands.append([node])
        return len(self.kinds) - 1

    def _unready(self, nodes: list[int]) -> list[int]:
        """What must be computed for these nodes, each after its operands."""
        order, seen, path = [], set(), [(node, False) for node in reversed(nodes)]
        while path:
            node, has_operands = path.pop()
            if has_operands:
                order.append(node)
            elif node not in seen and node not in self._ready:
                seen.add(node)
                path.append((node, True))
                path += [(operand, False) for operand in reversed(self.operands[node])]
        return order

    def _compute(self, node: int) -> None:
        order = self._unready([node])
        self._ready.update(order)
        self._work += map(Action, order)

    def _calls(self, needed: list[int]) -> list[list[int]]:
        """The rule nodes, in groups of one rule whose members do not depend on each other."""
        calls_before: dict[int, int] = {}
        groups: dict[tuple[int, int], list[int]] = {}
        for node in needed:
            before = max((calls_before.get(source, 0) for source in self.operands[node]), default=0)
            calls_before[node] = before
            if self.kinds[node] == RULE:
                calls_before[node] += 1
                groups.setdefault((before, int(self.graph.details[node])), []).append(node)
        return [sorted(groups[key]) for key in sorted(groups)]

    def _call(self, nodes: list[int], rows_a_call: int) -> None:
        first, inputs = self.scratch_rows, len(self.operands[nodes[0]])
        elements = rows_a_call * math.ceil(len(nodes) / rows_a_call)
        self.scratch_rows += (inputs + 1) * elements
        for element, node in enumerate(nodes):
            for place, operand in enumerate(self.operands[node]):
                self._compute(operand)
                self._work.append(Action(operand, Row(SCRATCH, first + place * elements + element)))
            self.rows[node] = Row(SCRATCH, first + inputs * elements + element)
        self._ready.update(nodes)
        self._work.append(Call(int(self.graph.details[nodes[0]]), first, elements))

    def _reads(self, action: Action) -> list[int]:
        return [action.node] if action.row else self.operands[action.node]

    def _with_stores(self, wanted: Sequence[tuple[int, Row]]) -> list[Action | Call]:
        """Each store comes as soon as its value exists, and its row's old value has been read."""
        made: dict[int, int] = {}
        last_read: dict[Row | None, int] = {}
        for time, action in enumerate(self._work):
            if isinstance(action, Action):
                made.setdefault(action.node, time)
                last_read |= {self.rows.get(node): time for node in self._reads(action)}
        after: dict[int, list[Action]] = {}
        for node, row in wanted:
            is_result = self.kinds[node] == RULE
            exists = len(self._work) - 1 if is_result else made.get(node, -1)
            after.setdefault(max(exists, last_read.get(row, -1)), []).append(Action(node, row))
        work: list[Action | Call] = [*after.get(-1, [])]
        for time, action in enumerate(self._work):
            work += [action, *after.get(time, [])]
        return work

    def _cut(self, work: list[Action | Call]) -> list[Piece]:
        pieces, size = [Piece()], 0
        for action in work:
            if pieces[-1].call or (
                size >= _PIECE_INSTRUCTIONS and isinstance(action, Action) and not action.row
            ):
                pieces.append(Piece())
                size = 0
            if isinstance(action, Call):
                pieces[-1].call = action
            else:
                pieces[-1].actions.append(action)
                operation = None if action.row else OPERATIONS.get(self.kinds[action.node])
                size += operation.instructions if operation else 1
        return pieces

    def _keep_between(self, pieces: list[Piece]) -> None:
        """Give a row to each node that a later piece reads, unless it is stored anyway."""
        last_piece = {
            node: number
            for number, piece in enumerate(pieces)
            for action in piece.actions
            for node in self._reads(action)
        }
        free: list[Row] = []
        freed_after: dict[int, list[Row]] = {}
        for number, piece in enumerate(pieces):
            stored = {
                node: row for node, row in piece.actions if row and row.is_wide == self.is_wide
            }
            actions = []
            for action in piece.actions:
                actions.append(action)
                if action.row or last_piece.get(action.node, number) == number:
                    continue
                if action.node in stored:
                    self.rows[action.node] = stored[action.node]
                    continue
                self.rows[action.node] = row = free.pop() if free else self._new_row()
                freed_after.setdefault(last_piece[action.node], []).append(row)
                actions.append(Action(action.node, row))
            piece.actions = actions
            free += freed_after.pop(number, [])

    def _new_row(self) -> Row:
        row = Row(SCRATCH, self.scratch_rows, self.is_wide)
        self.scratch_rows += row.size
        return row
