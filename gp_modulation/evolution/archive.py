"""Our scheme, for the best rule rather than the paper's dynamics.

The archive holds the best program of each size class, by its cost on one fixed set of replicas.
Children are small edits of its members, and race for their places. When the archive has stopped
improving it starts anew, and the front of all that it has held is kept.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp_modulation.analysis.algebra import tidy
from gp_modulation.evolution.edits import Editor
from gp_modulation.evolution.fitting import FIT_REPLICAS, fitted
from gp_modulation.evolution.population import NO_PARENT, Population, first_generation
from gp_modulation.evolution.progress import Progress
from gp_modulation.evolution.pruning import pruned
from gp_modulation.evolution.race import FINAL_REPLICAS, Race, burdened, size_class
from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.evolution.variation import Grammar
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program, depth, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.runs.experiment import Arrays, Record

_PRUNE_WHEN_IDLE, _WORTH_PRUNING = 4, 1.015
_DIGITS = 4
_FRONT_PARSIMONY = 5e-5


_Entrants = dict[Program, tuple[int, int]]
"""Programs that compete for a place, with their parents."""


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
    progress: Progress
    learning_steps: int

    def record(self, generation: int) -> Record:
        effort = {"starts": self.progress.starts, "learning_steps": self.learning_steps}
        return self.population.record(generation) | effort

    def pack(self) -> Arrays:
        numbers = {"learning_steps": self.learning_steps, **self.progress._asdict()}
        own = {"fitted": self.fitted} | {name: np.array(n) for name, n in numbers.items()}
        return self.population.pack() | own

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Archive":
        progress = Progress(*(arrays[name].item() for name in Progress._fields))
        return cls(
            Population.unpack(arrays), arrays["fitted"], progress, int(arrays["learning_steps"])
        )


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
        key = derive_key(self._settings.seed, "archive")
        return self._evaluator.costs(Forest.of(programs), key, times * self._settings.task.replicas)

    def step(self, last: Archive | None, index: int) -> Archive:
        spent, options = self._evaluator.steps, self._settings.archive
        known, progress = (_members(last), last.progress) if last else ([], Progress())
        holders = known[: len(last.fitted)] if last else []
        if progress.has_stalled(options.patience):
            progress, holders = Progress(progress.starts + 1), []

        entrants = {} if last else dict.fromkeys(self._founders, (NO_PARENT, NO_PARENT))
        if holders or not progress.polishes:
            entrants |= self._children(holders, known, index) | self._fit(holders)
        else:
            holders = known
        if options.prune and progress.idle == _PRUNE_WHEN_IDLE:
            entrants |= self._prune(holders, known)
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
        return Archive(
            _population(members),
            np.array([holder.fitted for holder in holders]),
            progress.after((len(holder.program), holder.cost) for holder in holders),
            (last.learning_steps if last else 0) + self._evaluator.steps - spent,
        )

    def _children(self, holders: list[_Member], known: list[_Member], index: int) -> _Entrants:
        """The children that come through the race."""
        seed, evolution = self._settings.seed, self._settings.evolution
        key, pool = derive_key(seed, "breed", index), Forest.of(h.program for h in holders)
        if holders:
            burdens = np.array([holder.burden for holder in holders])
            children, parents = self._editor.breed(
                key, Forest.of(m.program for m in known), burdens, evolution.population
            )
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

    def _fit(self, holders: list[_Member]) -> _Entrants:
        """Newton steps for the best holders that have had none. These are marked in the list."""
        waiting = sorted((h.burden, slot) for slot, h in enumerate(holders) if not h.fitted)
        found = {}
        for _, slot in waiting[: self._settings.archive.fits]:
            holders[slot] = holders[slot]._replace(fitted=True)
            moved = fitted(holders[slot].program, lambda forms: self._costs(forms, FIT_REPLICAS))
            found[self._trimmed(moved)] = slot, NO_PARENT
        return found

    def _prune(self, holders: list[_Member], known: list[_Member]) -> _Entrants:
        """The best holder fitted with more care, and its ever smaller forms."""
        slot = min(range(len(holders)), key=lambda slot: holders[slot].burden)
        if holders[slot].cost > _WORTH_PRUNING * min(member.cost for member in known):
            return {}
        best = self._trimmed(fitted(holders[slot].program, self._costs))
        return dict.fromkeys([best, *pruned(best, self._costs, self._trimmed)], (slot, NO_PARENT))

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
