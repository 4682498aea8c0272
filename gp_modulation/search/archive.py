"""Our scheme, for the best rule rather than the paper's dynamics.

The archive holds the best program of each size class, its *elite*, by cost on one fixed set of
replicas. Children are small edits of the elites, and race for their places. When the archive has
stopped improving it starts anew, and the front of all that it has held is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gp_modulation.language.algebra import tidy
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program, atoms_in, is_within_limits, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.edits import Editor
from gp_modulation.search.fitting import FIT_REPLICAS, fitted
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.listing import small_programs
from gp_modulation.search.population import NO_PARENT, Population, first_generation
from gp_modulation.search.progress import Progress
from gp_modulation.search.pruning import pruned
from gp_modulation.search.race import Race
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import above_zero, front, penalised, size_class

ARCHIVE_REPLICAS = 16
"""The fixed set, times `task.replicas`."""
_PRUNE_WHEN_IDLE, _WORTH_PRUNING = 4, 1.015
_DIGITS = 4
_FRONT_NODE_PRICE = 5e-5

_Entrants = dict[Program, tuple[int, int]]
"""Programs that compete for a place, with their parents."""


class _Member(NamedTuple):
    """A program with its cost on the fixed replicas."""

    program: Program
    cost: float
    parents: tuple[int, int]
    fitted: bool = False
    """Whether its numbers have had a Newton step."""


@dataclass(frozen=True)
class Archive:
    """The state of the archive scheme."""

    population: Population
    """The elites, from the smallest up, and then the rest of the front."""
    fitted: np.ndarray
    """For each elite, whether its numbers have had a Newton step."""
    progress: Progress
    learning_steps: int

    def record(self, generation: int) -> GenerationRecord:
        return self.population.record(generation, self.progress.starts, self.learning_steps)

    def pack(self) -> Arrays:
        numbers = {"learning_steps": self.learning_steps, **self.progress._asdict()}
        own = {"fitted": self.fitted} | {name: np.array(n) for name, n in numbers.items()}
        return self.population.pack() | own

    def members(self) -> list[_Member]:
        """As they enter the next generation, in which each is its own parent."""
        forest, costs = self.population.forest, self.population.costs.tolist()
        flags = self.fitted.tolist() + [False] * len(forest)
        return [_Member(forest[i], costs[i], (i, NO_PARENT), flags[i]) for i in range(len(forest))]


class ArchiveScheme:
    """Takes the archive from one generation to the next."""

    def __init__(self, settings: SearchSettings, scorer: Scorer, team: Team | None = None) -> None:
        """The team is not needed here, since the scorer shares out all the work."""
        self._settings, self._options, self._scorer = settings, settings.archive, scorer
        self._language, self._usable = settings.run_language, settings.usable_atoms
        self._founders, grammar = settings.founders, Grammar.of(settings)
        largest = max([settings.archive.max_nodes, *map(len, self._founders)])
        grammar = grammar._replace(max_nodes=min(grammar.max_nodes, largest))
        self._editor = Editor.of(grammar, self._language)

    def step(self, last: Archive | None, index: int, key: np.uint64) -> Archive:
        steps_before = self._scorer.steps
        known = last.members() if last else []
        elites = known[: len(last.fitted)] if last else []
        progress = last.progress if last else Progress()
        entrants = {} if last else dict.fromkeys(self._founders, (NO_PARENT, NO_PARENT))

        starts_anew = progress.has_stalled(self._options.patience)
        if starts_anew:
            progress = Progress(progress.starts + 1)
            elites = known if progress.polishes else []

        if not (starts_anew and progress.polishes):
            children, parents = self._breed(elites, known, index, key)
            winners = self._race(children, parents, elites, index)
            entrants |= {self._tidied(child): origin for child, origin in winners}
            entrants |= self._fit(elites)
        if self._options.prune and progress.idle == _PRUNE_WHEN_IDLE:
            entrants |= self._prune(elites, known)

        rivals = elites + self._score(entrants, elites)
        elites = self._best_of_each_class(rivals)
        return Archive(
            self._with_front(elites, known + rivals),
            np.array([elite.fitted for elite in elites]),
            progress.after((len(elite.program), elite.cost) for elite in elites),
            (last.learning_steps if last else 0) + self._scorer.steps - steps_before,
        )

    def emigrants(self, last: Archive) -> Archive:
        places = self._front_of(last.population)
        return replace(last, population=last.population.take(places), fitted=np.zeros(0, bool))

    def welcome(self, last: Archive, emigrants: Sequence[Archive], island: int) -> Archive:
        """The front of all islands joins this one's, to lend branches and to be polished.

        It takes no elite's place, so that the island goes on exploring by itself.
        """
        everyone, own = Population.joined([one.population for one in emigrants]), last.population
        held = set(own.forest)
        new = [place for place in self._front_of(everyone) if everyone.forest[place] not in held]
        return replace(last, population=Population.joined([own, everyone.take(new)]))

    @staticmethod
    def _front_of(population: Population) -> list[int]:
        return front(population.forest.sizes.tolist(), population.costs.tolist(), _FRONT_NODE_PRICE)

    def finalists(self, last: Archive) -> list[Program]:
        return [member.program for member in last.members()]

    def unpack(self, arrays: Arrays) -> Archive:
        population = Population.unpack(arrays, self._language)
        progress = Progress(*(arrays[name].item() for name in Progress._fields))
        return Archive(population, arrays["fitted"], progress, int(arrays["learning_steps"]))

    def _breed(
        self, elites: list[_Member], known: list[_Member], index: int, key: np.uint64
    ) -> tuple[Forest, np.ndarray]:
        """Edits of the elites or, at a start, random programs; at first, the listed ones too."""
        evolution = self._settings.evolution
        if not elites:
            children, _ = first_generation(key, self._editor.grammar, evolution, self._forest([]))
            if index == 0:
                children += Forest.of(small_programs(self._settings), self._language)
            return children, np.full((len(children), 2), NO_PARENT)
        costs = np.array([self._penalised(elite) for elite in elites])
        return self._editor.breed(key, self._forest(known), costs, evolution.population)

    def _race(
        self, children: Forest, parents: np.ndarray, elites: list[_Member], index: int
    ) -> list[tuple[Program, tuple[int, int]]]:
        """The children that come through the race, with their parents."""
        key = derive_key(self._settings.seed, "replicas", index)
        race = Race(self._scorer, key, self._forest(elites), self._options.node_price)
        slots = race.finalists(children, parents[:, 0])
        return [(children[slot], tuple(parents[slot])) for slot in slots]

    def _fit(self, elites: list[_Member]) -> _Entrants:
        """Newton steps for the best elites that have had none. These are marked in the list."""
        waiting = [slot for slot, elite in enumerate(elites) if not elite.fitted]
        waiting.sort(key=lambda slot: self._penalised(elites[slot]))
        found = {}
        for slot in waiting[: self._options.fits]:
            elites[slot] = elites[slot]._replace(fitted=True)
            moved = fitted(elites[slot].program, lambda forms: self._costs(forms, FIT_REPLICAS))
            found[self._tidied(moved)] = slot, NO_PARENT
        return found

    def _prune(self, elites: list[_Member], known: list[_Member]) -> _Entrants:
        """The best elite fitted with more care, and its ever smaller forms."""
        slot = min(range(len(elites)), key=lambda slot: self._penalised(elites[slot]))
        if elites[slot].cost > _WORTH_PRUNING * min(member.cost for member in known):
            return {}
        best = self._tidied(fitted(elites[slot].program, self._costs))
        return dict.fromkeys([best, *pruned(best, self._costs, self._tidied)], (slot, NO_PARENT))

    def _score(self, entrants: _Entrants, elites: list[_Member]) -> list[_Member]:
        """The entrants that are new, with their costs on the fixed replicas."""
        held = {elite.program for elite in elites}
        new = [program for program in entrants if program not in held]
        costs = self._costs(new).tolist() if new else []
        return [_Member(p, cost, entrants[p]) for p, cost in zip(new, costs, strict=True)]

    def _best_of_each_class(self, rivals: list[_Member]) -> list[_Member]:
        best: dict[int, _Member] = {}
        for member in sorted(rivals, key=self._penalised):
            best.setdefault(size_class(len(member.program)), member)
        return [best[group] for group in sorted(best)]

    def _with_front(self, elites: list[_Member], known: list[_Member]) -> Population:
        """The elites, and then whatever else is on the front of all known programs."""
        sizes, costs = [len(m.program) for m in known], [m.cost for m in known]
        on_front = [known[place] for place in front(sizes, costs, _FRONT_NODE_PRICE)]
        held = {elite.program for elite in elites}
        members = elites + [member for member in on_front if member.program not in held]
        parents = np.array([member.parents for member in members], np.int32)
        return Population.new(self._forest(members), np.array([m.cost for m in members]), parents)

    def _costs(self, programs: list[Program], times: int = ARCHIVE_REPLICAS) -> np.ndarray:
        """On the first of the fixed replicas: so many times `task.replicas`."""
        forest = Forest.of(programs, self._language)
        key = derive_key(self._settings.seed, "archive")
        return above_zero(self._scorer.costs(forest, key, times * self._scorer.replicas))

    def _tidied(self, program: Program) -> Program:
        """Tidied by algebra, unless that brings in an atom or a depth that is not allowed."""
        short = tidy(program, self._language)
        brings_in = atoms_in(short) - self._usable - atoms_in(program)
        allowed = not brings_in and is_within_limits(short, self._editor.grammar.max_depth)
        return rounded(short if allowed else program, _DIGITS)

    def _penalised(self, member: _Member) -> float:
        return penalised(member.cost, len(member.program), self._options.node_price)

    def _forest(self, members: list[_Member]) -> Forest:
        return Forest.of((member.program for member in members), self._language)
