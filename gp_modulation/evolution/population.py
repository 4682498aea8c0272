"""A generation's programs with their scores and their descent."""

import math
from dataclasses import dataclass, fields

import numpy as np

from gp_modulation.evolution.settings import Evolution
from gp_modulation.evolution.variation import Grammar, ramped_tree
from gp_modulation.language.forest import Forest
from gp_modulation.language.printers import lisp
from gp_modulation.numerics.jit import kernel
from gp_modulation.numerics.streams import open_stream
from gp_modulation.runs.experiment import Arrays, Record

NO_PARENT = -1


@dataclass(frozen=True)
class Population:
    forest: Forest
    fitness: np.ndarray
    parents: np.ndarray
    """Slots of the generation before, shape (programs, 2): the parent that gave the root, and
    the one that gave a branch."""

    def ranking(self) -> np.ndarray:
        """Slots from the fittest down; ties go to the earlier one."""
        return np.argsort(-self.fitness, kind="stable")

    def record(self, generation: int) -> Record:
        best = int(np.argmax(self.fitness))
        return {
            "generation": generation,
            "best_fitness": float(self.fitness[best]),
            "median_fitness": float(np.median(self.fitness)),
            "mean_fitness": math.fsum(self.fitness.tolist()) / len(self.forest),
            "best_size": int(self.forest.sizes[best]),
            "mean_size": len(self.forest.nodes) / len(self.forest),
            "best_program": lisp(self.forest[best]),
        }

    def pack(self) -> Arrays:
        return self.forest.pack() | {"fitness": self.fitness, "parents": self.parents}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Population":
        return cls(Forest.unpack(arrays), *(arrays[field.name] for field in fields(cls)[1:]))


def nursery(children: int, grammar: Grammar) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes, starts and parents that a kernel fills, with room for a child that is too big."""
    nodes = np.empty((children + 3) * (grammar.max_nodes + 16), np.int64)
    return nodes, np.zeros(children + 1, np.int64), np.full((children, 2), NO_PARENT, np.int32)


def first_generation(
    key: np.uint64, grammar: Grammar, evolution: Evolution
) -> tuple[Forest, np.ndarray]:
    """The rules to start from and then random trees, with their lack of parents."""
    nodes, starts, parents = nursery(evolution.population, grammar)
    founders = Forest.of(evolution.founders)
    nodes[: len(founders.nodes)], starts[: len(founders) + 1] = founders.nodes, founders.starts
    _plant(key, grammar, *evolution.start_depths, len(founders), nodes, starts)
    return Forest(nodes[: starts[-1]], starts), parents


@kernel
def _plant(
    key: np.uint64,
    grammar: Grammar,
    least: int,
    most: int,
    first: int,
    nodes: np.ndarray,
    starts: np.ndarray,
) -> None:
    for slot in range(first, len(starts) - 1):
        length = ramped_tree(open_stream(key, slot), grammar, least, most, nodes[starts[slot] :])
        starts[slot + 1] = starts[slot] + length
