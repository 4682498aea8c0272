"""Our scheme, for the best rule rather than the paper's dynamics.

The archive holds the best program of each size class, its *elite*, by cost on one fixed set of
replicas. Children are small edits of the elites, and race for their places. When the archive has
stopped improving it starts anew, and the front of all that it has held is kept.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.language.algebra import tidy
from gp_modulation.language.forest import Forest
from gp_modulation.language.memory import numbers_kept
from gp_modulation.language.program import Program, atoms_in, is_within_limits, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.edits import Editor
from gp_modulation.search.fitting import FIT_REPLICAS, fitted
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.honesty import honest_forms
from gp_modulation.search.opening import opening
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.population import NO_PARENT, Population, first_generation
from gp_modulation.search.progress import Progress
from gp_modulation.search.pruning import pruned
from gp_modulation.search.race import Race
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import front, penalised, size_class
from gp_modulation.search.units import Units

ARCHIVE_REPLICAS = 16
"""The fixed set, times `task.replicas`."""
_PRUNE_WHEN_IDLE, _WORTH_PRUNING = 4, 1.015
_DIGITS = 4
_FRONT_NODE_PRICE = 5e-5
_NO_PARENTS = NO_PARENT, NO_PARENT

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
    units: Units | None
    """What generation 0 found, if it listed programs."""

    def record(self, generation: int) -> GenerationRecord:
        return self.population.record(generation, self.progress.starts, self.learning_steps)

    def pack(self) -> Arrays:
        numbers = {"learning_steps": self.learning_steps, **self.progress._asdict()}
        own = {"fitted": self.fitted} | {name: np.array(n) for name, n in numbers.items()}
        if self.units:
            own["units"] = np.array([*self.units.inputs, *self.units.outputs])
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
        entrants = {} if last else dict.fromkeys(self._founders, _NO_PARENTS)
        listed, units = ([], last.units) if last else opening(self._settings, self._scorer)

        starts_anew = progress.has_stalled(self._options.patience)
        if starts_anew:
            progress = Progress(progress.starts + 1)
            elites = known if progress.polishes else []

        origin = self._origin(known)
        if not (starts_anew and progress.polishes):
            if elites:
                children, parents = self._edited(elites, known, key, origin, units)
            else:
                children = self._random(key, units) + Forest.of(listed, self._language)
                parents = np.full((len(children), 2), NO_PARENT)
            winners = self._race(children, parents, elites, index)
            entrants |= {self._tidied(child): descent for child, descent in winners}
            entrants |= self._fit(elites, origin)
        if self._options.prune and progress.idle == _PRUNE_WHEN_IDLE:
            entrants |= self._prune(elites, known, origin)

        rivals = elites + self._score(self._admitted(entrants, elites, index))
        origin = self._origin(known + rivals)
        elites = self._best_of_each_class(rivals, origin)
        return Archive(
            self._with_front(elites, known + rivals, origin),
            np.array([elite.fitted for elite in elites]),
            progress.after(((len(elite.program), elite.cost) for elite in elites), origin),
            (last.learning_steps if last else 0) + self._scorer.steps - steps_before,
            units,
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

    def _front_of(self, population: Population) -> list[int]:
        forest, costs = population.forest, population.costs
        costs = above(origin_of(self._scorer, forest, costs), costs)
        return front(forest.sizes.tolist(), costs.tolist(), _FRONT_NODE_PRICE)

    def finalists(self, last: Archive) -> list[Program]:
        return [member.program for member in last.members()]

    def unpack(self, arrays: Arrays) -> Archive:
        population = Population.unpack(arrays, self._language)
        progress = Progress(*(arrays[name].item() for name in Progress._fields))
        steps, units = int(arrays["learning_steps"]), None
        if "units" in arrays:
            exponents, inputs = tuple(arrays["units"].tolist()), len(self._language.inputs)
            units = Units(exponents[:inputs], exponents[inputs:])
        return Archive(population, arrays["fitted"], progress, steps, units)

    def _random(self, key: np.uint64, units: Units | None) -> Forest:
        """The children of a new start. Half of them are negated, so that no sign is preferred."""
        grammar, evolution = self._editor.grammar, self._settings.evolution
        children, _ = first_generation(key, grammar, evolution, self._forest([]))
        if units is None:
            return children
        programs = []
        for slot, child in enumerate(children):
            scaled = units.applied(child, self._language, sign=(-1) ** slot)
            programs.append(scaled if self._fits(scaled) else child)
        return Forest.of(programs, self._language)

    def _edited(
        self,
        elites: list[_Member],
        known: list[_Member],
        key: np.uint64,
        origin: float,
        units: Units | None,
    ) -> tuple[Forest, np.ndarray]:
        editor = self._editor.in_units(units, self._language) if units else self._editor
        costs, count = self._penalised(elites, origin), self._settings.evolution.population
        return editor.breed(key, self._forest(known), costs, count)

    def _race(
        self, children: Forest, parents: np.ndarray, elites: list[_Member], index: int
    ) -> list[tuple[Program, tuple[int, int]]]:
        """The children that come through the race, with their parents."""
        key = derive_key(self._settings.seed, "replicas", index)
        race = Race(self._scorer, key, self._forest(elites), self._options.node_price)
        slots = race.finalists(children, parents[:, 0])
        return [(children[slot], tuple(parents[slot])) for slot in slots]

    def _fit(self, elites: list[_Member], origin: float) -> _Entrants:
        """Newton steps for the best elites that have had none. These are marked in the list."""
        waiting = [slot for slot in self._ranking(elites, origin) if not elites[slot].fitted]
        costs, found = partial(self._costs_above, origin, times=FIT_REPLICAS), {}
        for slot in waiting[: self._options.fits]:
            elites[slot] = elites[slot]._replace(fitted=True)
            found[self._tidied(fitted(elites[slot].program, costs))] = slot, NO_PARENT
        return found

    def _prune(self, elites: list[_Member], known: list[_Member], origin: float) -> _Entrants:
        """The best elite fitted with more care, and its ever smaller forms."""
        slot, costs = self._ranking(elites, origin)[0], partial(self._costs_above, origin)
        lowest = min(member.cost for member in known)
        if above(origin, elites[slot].cost) > _WORTH_PRUNING * above(origin, lowest):
            return {}
        best = self._tidied(fitted(elites[slot].program, costs))
        return dict.fromkeys([best, *pruned(best, costs, self._tidied)], (slot, NO_PARENT))

    def _admitted(self, entrants: _Entrants, elites: list[_Member], index: int) -> _Entrants:
        """Those that are new and honest. Repairs of the dishonest ones take their places."""
        held, key = (
            {elite.program for elite in elites},
            derive_key(self._settings.seed, "honest", index),
        )
        new = [program for program in entrants if program not in held]
        forms = honest_forms(new, self._scorer, self._language, key, self._scorer.replicas)
        if index == 0 and not forms.keys() >= set(self._founders):
            warn_once(
                logging.getLogger(__name__),
                "the cost of a rule in start_from rests on the value of x/0 or log 0, so it enters "
                "only if a small number added to its divisors mends that",
            )
        admitted = {
            form: entrants[source]
            for form, source in forms.items()
            if form == source or (self._fits(form) and self._may_become(source, form))
        }
        return admitted if admitted or elites else {(0.0,) * len(self._language.rules): _NO_PARENTS}

    def _score(self, entrants: _Entrants) -> list[_Member]:
        """With their costs on the fixed replicas."""
        costs = self._costs(list(entrants)).tolist() if entrants else []
        return list(map(_Member, entrants, costs, entrants.values()))

    def _best_of_each_class(self, rivals: list[_Member], origin: float) -> list[_Member]:
        best: dict[int, _Member] = {}
        for place in self._ranking(rivals, origin):
            best.setdefault(size_class(len(rivals[place].program)), rivals[place])
        return [best[group] for group in sorted(best)]

    def _with_front(self, elites: list[_Member], known: list[_Member], origin: float) -> Population:
        """The elites, and then whatever else is on the front of all known programs."""
        sizes, costs = [len(m.program) for m in known], above(origin, [m.cost for m in known])
        on_front = [known[place] for place in front(sizes, costs, _FRONT_NODE_PRICE)]
        held = {elite.program for elite in elites}
        members = elites + [member for member in on_front if member.program not in held]
        parents = np.array([member.parents for member in members], np.int32)
        return Population.new(self._forest(members), np.array([m.cost for m in members]), parents)

    def _costs(self, programs: list[Program], times: int = ARCHIVE_REPLICAS) -> np.ndarray:
        """On the first of the fixed replicas: so many times `task.replicas`."""
        forest = Forest.of(programs, self._language)
        key = derive_key(self._settings.seed, "archive")
        return self._scorer.costs(forest, key, times * self._scorer.replicas)

    def _costs_above(
        self, origin: float, programs: list[Program], times: int = ARCHIVE_REPLICAS
    ) -> np.ndarray:
        return above(origin, self._costs(programs, times))

    def _tidied(self, program: Program) -> Program:
        """Tidied by algebra, unless that brings in an atom or a depth that is not allowed."""
        short = tidy(program, self._language)
        allowed = self._fits(short) and self._may_become(program, short)
        return rounded(short if allowed else program, _DIGITS)

    def _fits(self, program: Program) -> bool:
        grammar = self._editor.grammar
        if len(program) > grammar.max_nodes or not is_within_limits(program, grammar.max_depth):
            return False
        return not grammar.max_memory or numbers_kept(program) <= grammar.max_memory

    def _may_become(self, program: Program, form: Program) -> bool:
        """Whether the form brings in no atom that evolution may not use."""
        return atoms_in(form) <= self._usable | atoms_in(program)

    def _origin(self, members: list[_Member]) -> float:
        return origin_of(self._scorer, [m.program for m in members], [m.cost for m in members])

    def _penalised(self, members: list[_Member], origin: float) -> np.ndarray:
        sizes, costs = np.array([len(m.program) for m in members]), [m.cost for m in members]
        return penalised(above(origin, costs), sizes, self._options.node_price)

    def _ranking(self, members: list[_Member], origin: float) -> list[int]:
        """Their places, from the best down."""
        return np.argsort(self._penalised(members, origin), kind="stable").tolist()

    def _forest(self, members: list[_Member]) -> Forest:
        return Forest.of((member.program for member in members), self._language)
