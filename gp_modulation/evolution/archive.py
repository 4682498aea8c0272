"""Our scheme, for the best rule rather than the paper's dynamics.

The archive holds the best program of each size class, by its cost on one fixed set of replicas.
Children are small edits of its members, and race for their places. When the archive has stopped
improving it starts anew from random trees, and the front of all that it has held is kept.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gp_modulation.analysis.algebra import tidy
from gp_modulation.evolution.edits import Editor
from gp_modulation.evolution.fitting import fitted
from gp_modulation.evolution.population import NO_PARENT, Population, first_generation
from gp_modulation.evolution.race import FINAL_REPLICAS, Race, burdened, size_class
from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.evolution.variation import Grammar
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program, depth, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.runs.experiment import Arrays, Record

_PROGRESS = 0.002  # the least fall in cost that postpones a new start
_FIT_REPLICAS = 4  # times task.replicas
_DIGITS = 4
_FRONT_PARSIMONY = 5e-5


class _Member(NamedTuple):
    program: Program
    cost: float
    parents: tuple[int, int]
    fitted: bool = False

    @property
    def burden(self) -> float:
        return burdened(self.cost, len(self.program))


@dataclass(frozen=True)
class Archive:
    population: Population
    """The holders of the size classes, from the smallest up, and then the rest of the front."""
    fitted: np.ndarray
    """For each holder, whether its numbers have had a Newton step."""
    mark: float = np.inf
    """The lowest cost when the archive last made progress."""
    idle: int = 0
    """Generations since then."""
    starts: int = 1
    learning_steps: int = 0

    def record(self, generation: int) -> Record:
        effort = {"starts": self.starts, "learning_steps": self.learning_steps}
        return self.population.record(generation) | effort

    def pack(self) -> Arrays:
        counters = np.array([self.idle, self.starts, self.learning_steps])
        own = {"fitted": self.fitted, "mark": np.array(self.mark), "counters": counters}
        return self.population.pack() | own

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Archive":
        counters = arrays["counters"].tolist()
        return cls(Population.unpack(arrays), arrays["fitted"], float(arrays["mark"]), *counters)


def front(sizes: Iterable[int], costs: Iterable[float], parsimony: float = 0.0) -> list[int]:
    """The places of the programs that beat all smaller ones, from the smallest up."""
    places, lowest = [], np.inf
    for size, cost, place in sorted(
        (s, c, i) for i, (s, c) in enumerate(zip(sizes, costs, strict=True))
    ):
        if cost * (1 + parsimony * size) < lowest:
            places.append(place)
            lowest = cost * (1 + parsimony * size)
    return places


class ArchiveScheme:
    State = Archive

    def __init__(self, settings: ModulationSettings, evaluator: Evaluator) -> None:
        self._settings, self._evaluator = settings, evaluator
        self._founders, grammar = settings.evolution.founders, Grammar.of(settings)
        largest = max([settings.archive.max_nodes, *map(len, self._founders)])
        self._editor = Editor.of(grammar._replace(max_nodes=min(grammar.max_nodes, largest)))
        self._usable = settings.language.usable

    def _costs(self, programs: list[Program], times: int = FINAL_REPLICAS) -> np.ndarray:
        key, replicas = (
            derive_key(self._settings.seed, "archive"),
            times * self._settings.task.replicas,
        )
        return self._evaluator.costs(Forest.of(programs), key, replicas)

    def step(self, last: Archive | None, index: int) -> Archive:
        spent, patience = self._evaluator.steps, self._settings.archive.patience
        known = _members(last) if last else []
        afresh = last is None or 0 < patience <= last.idle
        holders = [] if last is None or afresh else known[: len(last.fitted)]

        entrants = {} if last else dict.fromkeys(self._founders, (NO_PARENT, NO_PARENT))
        entrants |= self._children(holders, index) | self._fit(holders)
        for holder in holders:
            entrants.pop(holder.program, None)
        costs = self._costs(list(entrants)).tolist() if entrants else []
        rivals = holders + list(map(_Member, entrants, costs, entrants.values()))

        best: dict[int, _Member] = {}
        for member in sorted(rivals, key=lambda member: member.burden):
            best.setdefault(size_class(len(member.program)), member)
        holders, known = [best[group] for group in sorted(best)], known + rivals
        places = front((len(m.program) for m in known), (m.cost for m in known), _FRONT_PARSIMONY)
        held = {holder.program for holder in holders}
        members = holders + [known[place] for place in places if known[place].program not in held]

        state = Archive(_population(members), np.array([holder.fitted for holder in holders]))
        lowest, spent = min(holder.burden for holder in holders), self._evaluator.steps - spent
        if last is None:
            return replace(state, mark=lowest, learning_steps=spent)
        state = replace(
            state, starts=last.starts + afresh, learning_steps=last.learning_steps + spent
        )
        if afresh or lowest < last.mark * (1 - _PROGRESS):
            return replace(state, mark=lowest)
        return replace(state, mark=last.mark, idle=last.idle + 1)

    def _children(self, holders: list[_Member], index: int) -> dict[Program, tuple[int, int]]:
        """The children that come through the race, with their parents."""
        seed, evolution = self._settings.seed, self._settings.evolution
        key, pool = derive_key(seed, "breed", index), Forest.of(h.program for h in holders)
        if holders:
            burdens = np.array([holder.burden for holder in holders])
            children, parents = self._editor.breed(key, pool, burdens, evolution.population)
        else:
            at_random = evolution.model_copy(update={"start_from": ()})
            children, parents = first_generation(key, self._editor.grammar, at_random)
        race = Race(self._evaluator, derive_key(seed, "replicas", index), pool)
        slots = race.finalists(children, parents[:, 0])
        return {self._trimmed(children[slot]): tuple(parents[slot]) for slot in slots}

    def _trimmed(self, program: Program) -> Program:
        """Tidied by algebra, unless that brings in an atom or a depth that is not allowed."""
        short = tidy(program)
        new = {node for node in short if isinstance(node, str)} - self._usable - set(program)
        allowed = not new and depth(short) <= self._editor.grammar.max_depth
        return rounded(short if allowed else program, _DIGITS)

    def _fit(self, holders: list[_Member]) -> dict[Program, tuple[int, int]]:
        """Newton steps for the best holders that have had none. These are marked in the list."""
        waiting = sorted((h.burden, slot) for slot, h in enumerate(holders) if not h.fitted)
        found = {}
        for _, slot in waiting[: self._settings.archive.fits]:
            holders[slot] = holders[slot]._replace(fitted=True)
            moved = fitted(holders[slot].program, lambda forms: self._costs(forms, _FIT_REPLICAS))
            found[self._trimmed(moved)] = slot, NO_PARENT
        return found

    def finalists(self, last: Archive) -> list[Program]:
        return [member.program for member in _members(last)]


def _members(archive: Archive) -> list[_Member]:
    """As they enter the next generation, in which each is its own parent."""
    forest, costs = archive.population.forest, (-archive.population.fitness).tolist()
    flags = archive.fitted.tolist() + [False] * len(forest)
    return [_Member(forest[i], costs[i], (i, NO_PARENT), flags[i]) for i in range(len(forest))]


def _population(members: list[_Member]) -> Population:
    programs, costs, parents, _ = zip(*members, strict=True)
    return Population(Forest.of(programs), -np.array(costs), np.array(parents, np.int32))
