"""A run of the first experiment, as analysis reads it afterwards."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gp_modulation.analysis.onsets import Census
from gp_modulation.errors import InputError
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program, branch_end
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.directory import POPULATIONS, RunDirectory
from gp_modulation.runs.settings import validate
from gp_modulation.runs.team import Team


class Stored(NamedTuple):
    forest: Forest
    fitness: np.ndarray
    parents: np.ndarray


class Ancestor(NamedTuple):
    generation: int
    """When it was born."""
    program: Program
    fitness: float
    change: range
    """The positions of the branch in which it differs from its parent."""


def changed_branch(old: Program, new: Program) -> range:
    """The smallest branch of the new program that holds all that differs from the old."""
    if old == new:
        return range(0)
    shared = next(i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    for start in range(shared, 0, -1):
        end = branch_end(new, start)
        if new[end:] == old[branch_end(old, start) :]:
            return range(start, end)
    return range(len(new))


class StoredRun:
    """The run as it stood when it was opened."""

    def __init__(self, directory: RunDirectory, team: Team) -> None:
        table = directory.table()
        self.directory, self.result = directory, directory.result()
        self.history = directory.history()
        self.task, self.seed = validate(Task, table.get("task", {})), table.get("seed", 1)
        self.evaluator = Evaluator(self.task, team)
        self.generations = [g for g in directory.steps_in(POPULATIONS) if g < len(self.history)]
        self.load = lru_cache(16)(self._load)
        self.census = Census(
            self.generations, lambda g: self.load(g).forest, self.evaluator, self.seed
        )

    def _load(self, generation: int) -> Stored:
        arrays = self.directory.population(generation)
        return Stored(Forest.unpack(arrays), arrays["fitness"], arrays["parents"])

    def ancestry(self, program: Program, generation: int) -> Iterator[Ancestor]:
        """The program's birth, and then that of each parent that gave the root, back in time."""
        forest = self.load(generation).forest
        slots = (i for i in range(len(forest)) if forest[i] == program)
        slot = next(slots, None)
        if slot is None:
            raise InputError(f"the rule is not a member of generation {generation}")
        while slot >= 0:
            stored = self.load(generation)
            program, fitness = stored.forest[slot], float(stored.fitness[slot])
            slot = stored.parents[slot, 0]
            parent = self.load(generation - 1).forest[slot] if slot >= 0 else ("none",)
            if change := changed_branch(parent, program):
                yield Ancestor(generation, program, fitness, change)
            generation -= 1
