"""A run of programs, as analysis reads it afterwards."""

import logging
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.programs.entries import stored_text
from gp_modulation.experiments.registry import kind_of, run_settings
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, branch_end
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import POPULATIONS, RunDirectory, step_file
from gp_modulation.runs.experiment import Arrays
from gp_modulation.search.population import Population

_MOST_FAULTS_NAMED = 3


class Ancestor(NamedTuple):
    """A program in a line of descent."""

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
    for start in range(shared, -1, -1):
        end = branch_end(new, start)
        if new[end:] == old[branch_end(old, start) :]:
            return range(start, end)
    return range(len(new))


class StoredRun:
    """The run as it stood when it was opened."""

    def __init__(self, directory: RunDirectory, team: Team) -> None:
        self.directory, self.result = directory, directory.result()
        self.history, self.settings = directory.history(), run_settings(directory)
        self.language: Language = self.settings.run_language
        self.scorer = kind_of(directory.table()).scorer(self.settings, team, held_out=True)
        self.report_key = derive_key(self.settings.seed, "report")
        self.load = lru_cache(16)(self._load)

    @cached_property
    def generations(self) -> list[int]:
        """Those whose programs are stored and sound. A power cut may have damaged some."""
        sound, faults = [], []
        for generation in self.directory.steps_in(POPULATIONS):
            try:
                if generation < len(self.history):
                    self._arrays(generation)
                    sound.append(generation)
            except InputError as error:
                faults.append(f"{error}; generation {generation} is skipped")
        if len(faults) > _MOST_FAULTS_NAMED:
            faults[_MOST_FAULTS_NAMED:] = [f"so are {len(faults) - _MOST_FAULTS_NAMED:,} more"]
        if faults:
            warn_once(logging.getLogger(__name__), "\n".join(faults))
        return sound

    def _arrays(self, generation: int) -> Arrays:
        arrays = self.directory.population(generation)
        best = self.history[generation]["best_fitness"]
        if "parents" not in arrays or arrays["fitness"].max() != best:
            path = self.directory.path / step_file(POPULATIONS, generation)
            raise InputError(f"{path} is not the population that the history describes")
        return arrays

    def _load(self, generation: int) -> Population:
        return Population.unpack(self._arrays(generation), self.language)

    def best(self) -> Program:
        return parse_program(stored_text(self.directory), self.language)

    def populations(self, generations: Iterable[int]) -> Iterator[tuple[int, Forest, np.ndarray]]:
        for generation in generations:
            population = self.load(generation)
            yield generation, population.forest, population.fitness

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
            change = range(len(program))
            if slot >= 0:
                change = changed_branch(self.load(generation - 1).forest[slot], program)
            if change:
                yield Ancestor(generation, program, fitness, change)
            generation -= 1
