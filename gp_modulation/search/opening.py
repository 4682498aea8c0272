"""Finds the best of the listed programs, whatever signs and sizes the learner's numbers have.

1. The simplest shapes are tried at many scales, which gives the units of the rules' values.
2. Lives under the best of those give the units of the inputs.
3. All shapes are tried in these units, and the best of them at other scales again.
"""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gp_modulation.language.forest import Forest
from gp_modulation.language.operators import MULTIPLY
from gp_modulation.language.program import Program, is_within_limits, trees
from gp_modulation.language.protections import reprotected
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.listing import shapes
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import size_class
from gp_modulation.search.units import Units, input_units, times

# Times the population.
_ALL_SHAPES, _SIMPLEST_SHAPES, _RESCALED = 6, 0.3, 0.1
_SCALES = (0, -1, 1, -2, 2, -3, 3, -4)  # powers of ten
_NEARBY_SCALES, _BETWEEN_SCALES = (-1, 1, -2, 2), (0.3, 3.0)
_USUAL_SCALE = -1
_CLEAR_GAIN, _CLEAR_HARM, _MUCH_WORSE = 0.02, 1.25, 1.1
_SECOND_LOOK, _KEPT_A_CLASS = 4, 16


class Opening(NamedTuple):
    """What the list gives to generation 0."""

    programs: list[Program]
    """The best few of each size class, from the best down."""
    units: Units | None
    """Those of the best program. None if nothing is listed, or if nothing can be multiplied."""


class _Listed(NamedTuple):
    shape: Program
    units: Units


_Costs = dict[_Listed, float]
"""From the best down."""


def opening(settings: SearchSettings, scorer: Scorer) -> Opening:
    population = settings.evolution.population
    most = _ALL_SHAPES * population * (2 if settings.language.memory else 1)
    listed, trials = shapes(settings, most), _Trials(settings, scorer)
    if not listed:
        return Opening([], None)
    if MULTIPLY not in settings.usable_atoms:
        plain = Units.plain(settings.run_language)
        return Opening(trials.shortlist(trials.costs(listed, [plain])), None)
    units = trials.best_units(listed[: 1 + int(_SIMPLEST_SHAPES * population)])
    costs = trials.rescaled(trials.costs(listed, [units, units.raised(1)]))
    return Opening(trials.shortlist(costs), trials.clear_winner(costs, units)[0].units)


class _Trials:
    """All are on the same replicas, and with other protections, from which nothing should gain."""

    def __init__(self, settings: SearchSettings, scorer: Scorer) -> None:
        self._scorer, self._language = scorer, settings.run_language
        self._limits = settings.evolution
        self._most_nodes = min(settings.evolution.max_nodes, settings.archive.max_nodes)
        self._key = derive_key(settings.seed, "listed")
        self._idle = (0.0,) * len(self._language.rules)

    def _program(self, one: _Listed) -> Program:
        return one.units.applied(one.shape, self._language)

    def _ranked(self, entries: Iterable[_Listed], replicas: int) -> _Costs:
        programs = {
            one: program
            for one in entries
            if len(program := self._program(one)) <= self._most_nodes
            and is_within_limits(program, self._limits.max_depth)
        }
        if not programs:
            return {}
        forest = Forest.of(map(reprotected, programs.values()), self._language)
        costs = self._scorer.costs(forest, self._key, replicas)
        return _sorted(dict(zip(programs, costs.tolist(), strict=True)))

    def _glanced(self, entries: Iterable[_Listed]) -> _Costs:
        return self._ranked(entries, self._scorer.glance)

    def costs(self, listed: Sequence[Program], units: Sequence[Units]) -> _Costs:
        return self._glanced(_Listed(shape, one) for shape in listed for one in units)

    def rescaled(self, costs: _Costs) -> _Costs:
        """With the best programs at other scales too, for each rule and for all."""
        best = list(costs)[: 1 + int(_RESCALED * self._limits.population)]
        others = [
            _Listed(shape, units.raised(by, rule))
            for shape, units in best
            for by in _NEARBY_SCALES
            for rule in (None, *range(len(units.outputs)))
        ]
        others += [
            _Listed(sum((times(factor, tree) for tree in trees(shape)), ()), units)
            for shape, units in best
            for factor in _BETWEEN_SCALES
        ]
        return _sorted(costs | self._glanced(one for one in others if one not in costs))

    def clear_winner(self, costs: _Costs, usual: Units) -> tuple[_Listed, float]:
        """The best on a second look, with its cost. Doing nothing wins unless it clearly loses."""
        idle = _Listed(self._idle, usual)
        again = self._ranked(
            [idle, *list(costs)[:_KEPT_A_CLASS]], _SECOND_LOOK * self._scorer.replicas
        )
        best = next(iter(again))
        origin = origin_of(self._scorer, [self._program(best)], [again[best]])
        gain = 1 - above(origin, again[best]) / above(origin, again[idle])
        winner = best if gain > _CLEAR_GAIN else idle
        return winner, again[winner]

    def best_units(self, simplest: Sequence[Program]) -> Units:
        def winner_in(units: Units) -> tuple[_Listed, float]:
            costs = self.costs(simplest, [units.raised(by) for by in _SCALES])
            return self.clear_winner(self.rescaled(costs), self._telling_units(costs, units))

        plain = Units.plain(self._language)
        first, its_cost = winner_in(plain)
        inputs = input_units(self._scorer.situations(self._program(first)), self._language)
        if inputs == plain.inputs:
            return first.units
        second, cost = winner_in(plain._replace(inputs=inputs))
        origin = origin_of(self._scorer, [self._program(first)], [its_cost])
        is_much_worse = above(origin, cost) > _MUCH_WORSE * above(origin, its_cost)
        return first.units if is_much_worse else second.units

    def _telling_units(self, costs: _Costs, units: Units) -> Units:
        """For when no simple shape learns: the smallest in which most of them do clear harm."""
        ((idle, idle_cost),) = self._glanced([_Listed(self._idle, units)]).items()
        origin = origin_of(self._scorer, [idle.shape], [idle_cost])
        harmful = origin + _CLEAR_HARM * above(origin, idle_cost)
        for tried in map(units.raised, sorted(_SCALES)):
            own = [cost for one, cost in costs.items() if one.units == tried]
            if own and statistics.median(own) > harmful:
                return tried
        return units.raised(_USUAL_SCALE)

    def shortlist(self, costs: _Costs) -> list[Program]:
        kept, counts = list[Program](), Counter[int]()
        for program in dict.fromkeys(map(self._program, costs)):
            counts[size_class(len(program))] += 1
            if counts[size_class(len(program))] <= _KEPT_A_CLASS:
                kept.append(program)
        return kept


def _sorted(costs: _Costs) -> _Costs:
    return {one: costs[one] for one in sorted(costs, key=costs.__getitem__)}
