"""Our scheme, for the best rule rather than the paper's dynamics.

A few *starts* run side by side. Each holds its best program of each size class, its *elite*, by
cost on one fixed set of replicas. Children are small edits of the elites, and race for their
places. A start that has stopped improving gives way to a new one, and the front of all that the
starts have held is kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.scoring.batches import ranges
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.entrants import Entrants, Scene
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.opening import opening
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.population import NO_PARENT, Population
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import front
from gp_modulation.search.starts import Member, Prices, Progress, Start
from gp_modulation.search.units import Units

_PRUNE_WHEN_IDLE, _WORTH_PRUNING = 4, 1.015
_FRONT_NODE_PRICE = 5e-5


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


class _Piece(NamedTuple):
    """A piece of a generation's work, which one thread can do alone."""

    start: int
    """The place of the start that gets its entrants."""
    entrants: Callable[[], list[Member]]


class ArchiveScheme:
    """Takes the archive from one generation to the next."""

    def __init__(self, settings: SearchSettings, scorer: Scorer, team: Team | None = None) -> None:
        self._settings, self._options, self._scorer = settings, settings.archive, scorer
        self._language, self._team = settings.run_language, team or Team(1)
        self._entrants = Entrants(settings, scorer)
        shares = ranges(settings.evolution.population, self._options.starts, 1)
        self._broods = list(map(len, shares))

    def step(self, last: Archive | None, index: int, key: np.uint64) -> Archive:
        steps_before = self._scorer.steps
        listed, units = ([], last.units) if last else opening(self._settings, self._scorer)
        known = last.members() if last else []
        prices, costs = self._prices(known), {member.program: member.cost for member in known}
        starts = self._starts(last, known, prices)
        scene = Scene(index, costs, self._forest(known), prices, units)

        fits = self._fits(scene, starts, index % len(starts))
        pieces = self._prunings(scene, starts) + self._races(scene, starts, key, listed) + fits
        if not last:
            pieces.append(_Piece(0, partial(self._entrants.founders, scene)))
        rivals = [list(start.elites) for start in starts]
        found = self._team.at_once(*(piece.entrants for piece in pieces))
        for piece, entrants in zip(pieces, found, strict=True):
            rivals[piece.start] += entrants
        rivals = [own or [self._entrants.idle()] for own in rivals]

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

    def _races(
        self, scene: Scene, starts: list[Start], key: np.uint64, listed: list[Program]
    ) -> list[_Piece]:
        pieces = []
        for place, start in enumerate(starts):
            brood = scene, derive_key(int(key), "start", place), self._broods[place]
            if start.elites:
                race = partial(self._entrants.edited, *brood, start)
            else:
                race = partial(self._entrants.random, *brood, listed[place :: len(starts)])
            pieces.append(_Piece(place, race))
        return pieces

    def _fits(self, scene: Scene, starts: list[Start], turn: int) -> list[_Piece]:
        """Of the best elites of one start that wait for one. These are marked in its list."""
        elites, pieces = starts[turn].elites, []
        waiting = [place for place in scene.prices.ranking(elites) if not elites[place].fitted]
        for place in waiting[: self._options.fits]:
            elites[place] = elites[place]._replace(fitted=True)
            pieces.append(_Piece(turn, partial(self._entrants.fitted, scene, elites[place])))
        return pieces

    def _prunings(self, scene: Scene, starts: list[Start]) -> list[_Piece]:
        """Of the best elite of each start that has paused, unless that is far behind."""
        prices, pieces = scene.prices, []
        for place, (elites, progress) in enumerate(starts):
            if self._options.prune and progress.idle == _PRUNE_WHEN_IDLE:
                best, lowest = elites[prices.ranking(elites)[0]], min(scene.known.values())
                if above(prices.origin, best.cost) <= _WORTH_PRUNING * above(prices.origin, lowest):
                    pieces.append(_Piece(place, partial(self._entrants.pruned, scene, best)))
        return pieces

    def _with_front(self, elites: list[Member], known: list[Member], origin: float) -> Population:
        """The elites, and then whatever else is on the front of all known programs."""
        sizes, costs = [len(m.program) for m in known], above(origin, [m.cost for m in known])
        on_front = [known[place] for place in front(sizes, costs.tolist(), _FRONT_NODE_PRICE)]
        held = {elite.program for elite in elites}
        members = elites + [member for member in on_front if member.program not in held]
        parents = np.array([member.parents for member in members], np.int32)
        return Population.new(self._forest(members), np.array([m.cost for m in members]), parents)

    def _prices(self, members: list[Member]) -> Prices:
        origin = origin_of(self._scorer, [m.program for m in members], [m.cost for m in members])
        return Prices(origin, self._options.node_price)

    def _forest(self, members: list[Member]) -> Forest:
        return Forest.of((member.program for member in members), self._language)
