"""Our scheme, for the best rule rather than the paper's dynamics.

A few *starts* run side by side. Each holds its best program of each size class, its *elite*, by
cost on one fixed set of replicas. Children are small edits of the elites, and race for their
places. A start that has stopped improving gives way to a new one, and the front of all that the
starts have held is kept.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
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
from gp_modulation.scoring.batches import ranges
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.edits import Editor
from gp_modulation.search.fitting import fitted
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.honesty import honest_forms
from gp_modulation.search.opening import opening
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.population import NO_PARENT, Population, first_generation
from gp_modulation.search.pruning import pruned
from gp_modulation.search.race import Heat, Race
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import front
from gp_modulation.search.starts import Member, Prices, Progress, Start
from gp_modulation.search.units import Units

ARCHIVE_REPLICAS = 16
"""The fixed set, times `task.replicas`."""
_PRUNE_WHEN_IDLE, _WORTH_PRUNING = 4, 1.015
_WORTH_ANOTHER_FIT = 0.005
_DIGITS = 4
_FRONT_NODE_PRICE = 5e-5


class _Descent(NamedTuple):
    """What a `Member` knows of where it comes from."""

    parents: tuple[int, int] = (NO_PARENT, NO_PARENT)
    fitted: bool = False


_Entrants = dict[Program, _Descent]
"""Programs that compete for a place in one start."""


@dataclass(frozen=True)
class Archive:
    """The state of the archive scheme."""

    population: Population
    """The elites of each start, from the smallest up, and then the rest of the front."""
    fitted: np.ndarray
    """`Member.fitted` for each elite."""
    elites: list[int]
    """How many each start has."""
    progress: list[Progress]
    learning_steps: int
    units: Units | None
    """What generation 0 found, if it listed programs."""

    def record(self, generation: int) -> GenerationRecord:
        starts = max(one.starts for one in self.progress)
        return self.population.record(generation, starts, self.learning_steps)

    def pack(self) -> Arrays:
        columns = dict(zip(Progress._fields, zip(*self.progress, strict=True), strict=True))
        own = {"fitted": self.fitted, "elites": self.elites, "learning_steps": self.learning_steps}
        if self.units:
            own["units"] = [*self.units.inputs, *self.units.outputs]
        return self.population.pack() | {name: np.array(v) for name, v in (columns | own).items()}

    def members(self) -> list[Member]:
        """As they enter the next generation, in which each is its own parent."""
        forest, costs = self.population.forest, self.population.costs.tolist()
        flags = self.fitted.tolist() + [False] * len(forest)
        return [Member(forest[i], costs[i], (i, NO_PARENT), flags[i]) for i in range(len(forest))]


class _Brood(NamedTuple):
    """The children of one start."""

    children: Forest
    parents: np.ndarray
    """Places among its elites, shape (children, 2)."""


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
        self._broods = list(
            map(len, ranges(settings.evolution.population, self._options.starts, 1))
        )

    def step(self, last: Archive | None, index: int, key: np.uint64) -> Archive:
        steps_before = self._scorer.steps
        listed, units = ([], last.units) if last else opening(self._settings, self._scorer)
        known = last.members() if last else []
        prices = self._prices(known)
        starts = self._starts(last, known, prices)

        broods, lenders = [], self._forest(known)
        for place, start in enumerate(starts):
            own_key, count = derive_key(int(key), "start", place), self._broods[place]
            if start.elites:
                broods.append(self._edited(own_key, count, start.elites, lenders, prices, units))
            else:
                broods.append(self._random(own_key, count, listed[place :: len(starts)], units))
        entrants = self._race(starts, broods, prices, index)
        if not last:
            entrants[0] |= dict.fromkeys(self._founders, _Descent())
        for start, own in zip(starts, entrants, strict=True):
            if self._options.prune and start.progress.idle == _PRUNE_WHEN_IDLE:
                own |= self._prune(start.elites, known, prices)
        turn = index % len(starts)
        entrants[turn] |= self._fit(starts[turn].elites, prices)

        rivals = []
        for start, new in zip(starts, self._scored(entrants, known, index), strict=True):
            rivals.append(start.elites + new if start.elites or new else [self._idle()])
        known = known + list(chain(*rivals))
        prices = self._prices(known)
        elites = list(map(prices.elites_among, rivals))
        return Archive(
            self._with_front(list(chain(*elites)), known, prices.origin),
            np.array([elite.fitted for elite in chain(*elites)]),
            list(map(len, elites)),
            [
                start.progress.after(own, known, prices.origin)
                for start, own in zip(starts, elites, strict=True)
            ],
            (last.learning_steps if last else 0) + self._scorer.steps - steps_before,
            units,
        )

    def emigrants(self, last: Archive) -> Archive:
        population = last.population.take(self._front_of(last.population))
        no_elites = [0] * len(last.elites)
        return replace(last, population=population, fitted=np.zeros(0, bool), elites=no_elites)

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
        return [last.population.forest[place] for place in self._front_of(last.population)]

    def unpack(self, arrays: Arrays) -> Archive:
        """Formats 1 and 2 hold a single start, and do not say whether it polishes."""
        population, fits = Population.unpack(arrays, self._language), arrays["fitted"]
        columns = (arrays[name].ravel().tolist() for name in Progress._fields if name in arrays)
        progress = [Progress(*row) for row in zip(*columns, strict=True)]
        elites = arrays["elites"].tolist() if "elites" in arrays else [len(fits)]
        steps, units = int(arrays["learning_steps"]), None
        if "units" in arrays:
            exponents, inputs = tuple(arrays["units"].tolist()), len(self._language.inputs)
            units = Units(exponents[:inputs], exponents[inputs:])
        return Archive(population, fits, elites, progress, steps, units)

    def _starts(self, last: Archive | None, known: list[Member], prices: Prices) -> list[Start]:
        """Those of the last generation, with new ones in the place of any that have stalled."""
        starts, members = list[Start](), iter(known)
        for size, progress in zip(last.elites, last.progress, strict=True) if last else ():
            starts.append(Start(list(islice(members, size)), progress))
        count = max((start.progress.starts for start in starts), default=0)
        for place in range(len(self._broods)):
            if place == len(starts):
                count += 1
                starts.append(Start([], Progress(count)))
            elif starts[place].progress.has_stalled(self._options.patience):
                count += 1
                starts[place] = starts[place].successor(count, known, prices)
        return starts

    def _random(
        self, key: np.uint64, count: int, listed: list[Program], units: Units | None
    ) -> _Brood:
        """Half of them are negated, so that no sign is preferred. As in the list, half are ten
        times as large as the units say."""
        evolution = self._settings.evolution.model_copy(update={"population": count})
        children, _ = first_generation(key, self._editor.grammar, evolution, self._forest([]))
        programs = list(children)
        if units:
            for slot, child in enumerate(programs):
                scaled = units.raised(slot // 2 % 2).applied(child, self._language, (-1) ** slot)
                programs[slot] = scaled if self._fits(scaled) else child
        children = Forest.of(programs + listed, self._language)
        return _Brood(children, np.full((len(children), 2), NO_PARENT))

    def _edited(
        self,
        key: np.uint64,
        count: int,
        elites: list[Member],
        lenders: Forest,
        prices: Prices,
        units: Units | None,
    ) -> _Brood:
        editor = self._editor.in_units(units, self._language) if units else self._editor
        pool = self._forest(elites) + lenders
        return _Brood(*editor.breed(key, pool, prices.of(elites), count))

    def _race(
        self, starts: list[Start], broods: list[_Brood], prices: Prices, index: int
    ) -> list[_Entrants]:
        """For each start, the children that come through the race, tidied."""
        heats, entrants = [], []
        for (elites, _), (children, parents) in zip(starts, broods, strict=True):
            costs = above(prices.origin, [elite.cost for elite in elites])
            heats.append(
                Heat(self._forest(elites), costs, children, parents[:, 0], prices.node_price)
            )
        race = Race(self._scorer, derive_key(self._settings.seed, "replicas", index), heats)
        for start, brood, slots in zip(starts, broods, race.finalists(), strict=True):
            own: _Entrants = {}
            for slot in slots:
                descent = _Descent()
                if start.elites:
                    parent, mate = (start.elites[place] for place in brood.parents[slot])
                    descent = _Descent((parent.parents[0], mate.parents[0]))
                own[self._tidied(brood.children[slot])] = descent
            entrants.append(own)
        return entrants

    def _fit(self, elites: list[Member], prices: Prices) -> _Entrants:
        """Newton steps from the best elites that wait for one. These are marked in the list."""
        waiting = [place for place in prices.ranking(elites) if not elites[place].fitted]
        costs, found = partial(self._costs_above, prices.origin), {}
        for place in waiting[: self._options.fits]:
            elite = elites[place] = elites[place]._replace(fitted=True)
            form, gain = fitted(elite.program, costs)
            found[self._tidied(form)] = _Descent(elite.parents, gain < _WORTH_ANOTHER_FIT)
        return found

    def _prune(self, elites: list[Member], known: list[Member], prices: Prices) -> _Entrants:
        """Ever smaller forms of the best elite, unless that is far behind."""
        best, costs = elites[prices.ranking(elites)[0]], partial(self._costs_above, prices.origin)
        lowest = min(member.cost for member in known)
        if above(prices.origin, best.cost) > _WORTH_PRUNING * above(prices.origin, lowest):
            return {}
        return dict.fromkeys(pruned(best.program, costs, self._tidied), _Descent(best.parents))

    def _scored(
        self,
        entrants: list[_Entrants],
        known: list[Member],
        index: int,
    ) -> list[list[Member]]:
        """Each start's honest entrants, with their costs. No known program is scored again."""
        costs = {member.program: member.cost for member in known}
        programs = dict.fromkeys(chain(*entrants))
        forms = self._honest_forms([one for one in programs if one not in costs], index)
        if new := [form for form in forms if form not in costs]:
            costs |= zip(new, self._costs(new).tolist(), strict=True)
        forms |= {one: one for one in programs if one in costs}
        return [
            [Member(form, costs[form], *own[one]) for form, one in forms.items() if one in own]
            for own in entrants
        ]

    def _honest_forms(self, programs: list[Program], index: int) -> dict[Program, Program]:
        """The honest ones and repairs of the others, each as the key to its original."""
        key = derive_key(self._settings.seed, "honest", index)
        forms = honest_forms(programs, self._scorer, self._language, key, self._scorer.replicas)
        if index == 0 and not forms.keys() >= set(self._founders):
            warn_once(
                logging.getLogger(__name__),
                "the cost of a rule in start_from rests on the value of x/0 or log 0, so it enters "
                "only if a small number added to its divisors mends that",
            )
        return {
            form: source
            for form, source in forms.items()
            if form == source or (self._fits(form) and self._may_become(source, form))
        }

    def _idle(self) -> Member:
        """The program that does nothing, for a start that has found no honest one."""
        program = (0.0,) * len(self._language.rules)
        return Member(program, float(self._costs([program])[0]), *_Descent())

    def _with_front(self, elites: list[Member], known: list[Member], origin: float) -> Population:
        """The elites, and then whatever else is on the front of all known programs."""
        sizes, costs = [len(m.program) for m in known], above(origin, [m.cost for m in known])
        on_front = [known[place] for place in front(sizes, costs.tolist(), _FRONT_NODE_PRICE)]
        held = {elite.program for elite in elites}
        members = elites + [member for member in on_front if member.program not in held]
        parents = np.array([member.parents for member in members], np.int32)
        return Population.new(self._forest(members), np.array([m.cost for m in members]), parents)

    def _costs(self, programs: list[Program], times: int = ARCHIVE_REPLICAS) -> np.ndarray:
        """On the first of the fixed replicas: so many times `task.replicas`."""
        forest = Forest.of(programs, self._language)
        key = derive_key(self._settings.seed, "archive")
        return self._scorer.costs(forest, key, times * self._scorer.replicas)

    def _costs_above(self, origin: float, programs: list[Program], times: int) -> np.ndarray:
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

    def _prices(self, members: list[Member]) -> Prices:
        origin = origin_of(self._scorer, [m.program for m in members], [m.cost for m in members])
        return Prices(origin, self._options.node_price)

    def _forest(self, members: list[Member]) -> Forest:
        return Forest.of((member.program for member in members), self._language)
