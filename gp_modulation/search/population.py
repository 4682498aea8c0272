"""A generation's programs with their scores and their descent."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.printers import program_text
from gp_modulation.numerics.jit import kernel
from gp_modulation.numerics.streams import open_stream
from gp_modulation.runs.arrays import Arrays
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.settings import Evolution
from gp_modulation.search.trees import ramped_program

NO_PARENT = -1


@dataclass(frozen=True)
class Population:
    """The programs of one generation."""

    forest: Forest
    costs: np.ndarray
    parents: np.ndarray
    """Slots of the generation before, shape (programs, 2): the parent that gave the root, and
    the one that gave a branch."""
    ids: np.ndarray
    """A number for each program, which stays with it when it migrates. At first, its slot."""

    @classmethod
    def new(cls, forest: Forest, costs: np.ndarray, parents: np.ndarray) -> "Population":
        return cls(forest, costs, parents, np.arange(len(costs)))

    def ranking(self) -> np.ndarray:
        """Slots from the best down; ties go to the earlier one."""
        return np.argsort(self.costs, kind="stable")

    @classmethod
    def joined(cls, parts: Sequence["Population"]) -> "Population":
        forests = [(part.forest.nodes, part.forest.sizes) for part in parts]
        columns = zip(*((part.costs, part.parents, part.ids) for part in parts), strict=True)
        return cls(Forest.joined(parts[0].forest.language, forests), *map(np.concatenate, columns))

    def take(self, slots: Any) -> "Population":
        slots = np.asarray(slots, np.int64)
        columns = self.costs[slots], self.parents[slots], self.ids[slots]
        return Population(self.forest.take(slots), *columns)

    def record(self, generation: int, starts: int = 0, learning_steps: int = 0) -> GenerationRecord:
        best, costs = int(np.argmin(self.costs)), self.costs.tolist()
        return GenerationRecord(
            generation=generation,
            best_cost=costs[best],
            median_cost=statistics.median(costs),
            mean_cost=math.fsum(costs) / len(costs),
            best_size=int(self.forest.sizes[best]),
            mean_size=len(self.forest.nodes) / len(costs),
            best_program=program_text(self.forest[best], self.forest.language),
            starts=starts,
            learning_steps=learning_steps,
        )

    def pack(self) -> Arrays:
        return self.forest.pack() | {"fitness": -self.costs, "parents": self.parents}

    @classmethod
    def unpack(cls, arrays: Arrays, language: Language) -> "Population":
        return cls.new(Forest.unpack(arrays, language), -arrays["fitness"], arrays["parents"])


class Offspring(NamedTuple):
    """The arrays that a kernel fills with new programs."""

    nodes: np.ndarray
    starts: np.ndarray
    parents: np.ndarray

    @classmethod
    def room_for(cls, children: int, grammar: Grammar) -> "Offspring":
        """With some to spare, since a child is written before it is found to be too big."""
        nodes = np.empty((children + 3) * (grammar.max_nodes + 16), np.int64)
        parents = np.full((children, 2), NO_PARENT, np.int32)
        return cls(nodes, np.zeros(children + 1, np.int64), parents)

    def born(self, language: Language) -> tuple[Forest, np.ndarray]:
        """The children, and their parents."""
        return Forest(language, self.nodes[: self.starts[-1]], self.starts), self.parents


def first_generation(
    key: np.uint64, grammar: Grammar, evolution: Evolution, founders: Forest
) -> tuple[Forest, np.ndarray]:
    """The founders and then random programs, with their lack of parents."""
    offspring = Offspring.room_for(evolution.population, grammar)
    offspring.nodes[: len(founders.nodes)] = founders.nodes
    offspring.starts[: len(founders) + 1] = founders.starts
    _fill_at_random(key, grammar, *evolution.start_depths, len(founders), offspring)
    return offspring.born(founders.language)


@kernel
def _fill_at_random(
    key: np.uint64, grammar: Grammar, least: int, most: int, first: int, offspring: Offspring
) -> None:
    nodes, starts, _ = offspring
    for slot in range(first, len(starts) - 1):
        stream, out = open_stream(key, slot), nodes[starts[slot] :]
        starts[slot + 1] = starts[slot] + ramped_program(stream, grammar, least, most, out)
