"""Splits a step in two: the world, which depends on no rule, and the learner.

The world holds the teachers, the examples and the data. It is computed once for all programs.
"""

from typing import NamedTuple

from gp_modulation.tracing.graph import RULE, STATE, Graph


class Split(NamedTuple):
    """Two sets of a step's nodes."""

    live: set[int]
    """Those that some later loss depends on."""
    learned: set[int]
    """Those that depend on a rule, in this step or through the state in an earlier one."""


def split(step: Graph) -> Split:
    sources = [[operand for operand in row if operand >= 0] for row in step.operands.tolist()]
    for node in step.of_kind(STATE).tolist():  # it comes from an output of the step before
        sources[node].append(int(step.outputs[step.details[node]]))
    readers: list[list[int]] = [[] for _ in sources]
    for node, own in enumerate(sources):
        for source in own:
            readers[source].append(node)
    live = _reachable([int(step.outputs[-1])], sources)
    return Split(live, _reachable(step.of_kind(RULE).tolist(), readers))


def _reachable(starts: list[int], edges: list[list[int]]) -> set[int]:
    found, waiting = set(starts), list(starts)
    while waiting:
        for node in edges[waiting.pop()]:
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found
