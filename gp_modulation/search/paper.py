"""The scheme of Caticha and Neirotti: an elite, tournaments at a random age, fresh replicas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.jit import kernel, loop
from gp_modulation.numerics.streams import below, bits, derive_key, open_stream, uniform
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.scoring.batches import ranges
from gp_modulation.scoring.mixture import Mixture
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.opening import opening
from gp_modulation.search.population import Offspring, Population, first_generation
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.trees import (
    append,
    change_atom,
    cut_points,
    end_at,
    is_allowed,
    splice,
)

_FEWEST_BRED = 32
"""Children that are worth handing to another worker."""
_EMIGRATING_SHARE = 0.02


@dataclass(frozen=True)
class Generation:
    """The state of the paper's scheme."""

    population: Population
    curves: np.ndarray
    """The loss by program and age, which the tournaments compare. A mixture's parts follow
    one another."""

    def record(self, generation: int) -> GenerationRecord:
        return self.population.record(generation)

    def pack(self) -> Arrays:
        return self.population.pack() | {"curves": self.curves}

    def take(self, slots: np.ndarray) -> "Generation":
        return Generation(self.population.take(slots), self.curves[slots])


class Losses(NamedTuple):
    """What tournaments compare."""

    curves: np.ndarray
    starts: np.ndarray
    """The column at which each part's life starts, and that at which the last one ends."""


class PaperScheme:
    """Breeds each generation from the last, and scores all of it on new replicas."""

    def __init__(self, settings: SearchSettings, scorer: Scorer, team: Team | None = None) -> None:
        self._team = team or Team(1)
        self._seed, self._evolution, self._scorer = settings.seed, settings.evolution, scorer
        self._language, self._grammar = settings.run_language, Grammar.of(settings)
        self._settings = settings
        self._elite = max(1, round(self._evolution.elite * self._evolution.population))

    def step(self, last: Generation | None, index: int, key: np.uint64) -> Generation:
        if last is None:
            forest, parents = first_generation(
                key, self._grammar, self._evolution, self._founders()
            )
        else:
            forest, parents = self.breed(last, key, index)
        replicas = derive_key(self._seed, "replicas", index), self._scorer.replicas
        costs, curves = self._scorer.curves(forest, *replicas)
        return Generation(Population.new(forest, costs, parents), curves.astype(np.float32))

    def _founders(self) -> Forest:
        """The rules to start from, and the best listed programs, as many as the elite holds."""
        founders, listed = self._settings.founders, opening(self._settings, self._scorer).programs
        room = min(self._elite, self._evolution.population - len(founders))
        return Forest.of(founders + listed[:room], self._language)

    def breed(self, last: Generation, key: np.uint64, index: int) -> tuple[Forest, np.ndarray]:
        forest, costs, curves = last.population.forest, last.population.costs, last.curves
        everyone = np.arange(len(forest))
        if self._evolution.selection == "none":
            dealt = np.argsort(bits.py_func(derive_key(self._seed, "deal", index), everyone))
            costs, curves = costs[dealt], curves[dealt]
        elite = np.argsort(costs, kind="stable")[: self._elite]
        pools, old = (elite, everyone), (forest.nodes, forest.starts)
        size, mutation = self._evolution.tournament, self._evolution.mutation
        parts = self._scorer.parts if isinstance(self._scorer, Mixture) else []
        lives = np.cumsum([0, *(part.examples for part in parts[:-1])])
        losses = Losses(curves, np.append(lives, curves.shape[1]))

        def bred(slots: range) -> tuple[np.ndarray, ...]:
            grammar = self._grammar.for_a_thread()
            nodes, starts, parents = offspring = Offspring.room_for(len(slots) + 1, grammar)
            bounds = slots.start, slots.stop
            count = _breed(key, grammar, old, losses, pools, size, mutation, bounds, offspring)
            return nodes[: starts[count]], np.diff(starts[: count + 1]), parents[:count]

        shares = ranges(len(forest), self._team.workers, _FEWEST_BRED)
        broods = self._team.map_arrays(bred, shares, brief=True)
        children = Forest.joined(self._language, [brood[:2] for brood in broods])
        return children, np.concatenate([brood[2] for brood in broods])

    def emigrants(self, last: Generation) -> Generation:
        count = math.ceil(_EMIGRATING_SHARE * self._evolution.population)
        return last.take(last.population.ranking()[:count])

    def welcome(self, last: Generation, emigrants: Sequence[Generation], island: int) -> Generation:
        """The islands form a ring. The fittest of the one before replace the least fit here."""
        arrivals, ranking = emigrants[island - 1], last.population.ranking()
        staying = last.take(np.sort(ranking[: len(ranking) - len(arrivals.curves)]))
        population = Population.joined([staying.population, arrivals.population])
        return Generation(population, np.concatenate((staying.curves, arrivals.curves)))

    def finalists(self, last: Generation) -> list[Program]:
        population = last.population
        return [population.forest[slot] for slot in population.ranking()[: self._elite]]

    def unpack(self, arrays: Arrays) -> Generation:
        return Generation(Population.unpack(arrays, self._language), arrays["curves"])


@loop
def tournament(stream: np.ndarray, pool: np.ndarray, compared: Losses, size: int) -> int:
    """Of some programs drawn from the pool, the one with the least loss at a random age ≥ 2.

    In a mixture it draws a part first.
    """
    curves, starts = compared
    part = below(stream, len(starts) - 1) if len(starts) > 2 else 0
    end = starts[part + 1]
    losses = curves[:, end - 1 - below(stream, end - starts[part] - 1)]
    winner = pool[below(stream, len(pool))]
    for _ in range(size - 1):
        rival = pool[below(stream, len(pool))]
        if losses[rival] < losses[winner] or (losses[rival] == losses[winner] and rival < winner):
            winner = rival
    return winner


@kernel
def _breed(
    key: np.uint64,
    grammar: Grammar,
    old: tuple[np.ndarray, np.ndarray],
    losses: Losses,
    pools: tuple[np.ndarray, np.ndarray],
    size: int,
    mutation: float,
    bounds: tuple[int, int],
    offspring: Offspring,
) -> int:
    """Copy the elite, and fill the other slots. A child that is not allowed is its parent.

    It makes only the children within the bounds, and counts them. Twins go by the first of them.
    """
    (old_nodes, old_starts), (elite, everyone) = old, pools
    nodes, starts, parents = offspring

    def program(index: int) -> np.ndarray:
        return old_nodes[old_starts[index] : old_starts[index + 1]]

    first = min(bounds[0], len(elite))
    while first < bounds[0]:
        first += 1 if uniform(open_stream(key, first)) < mutation else 2
    born = 0
    while first + born < bounds[1]:
        slot = first + born
        stream, out = open_stream(key, slot), nodes[starts[born] :]
        if slot < len(elite):
            parents[born, 0] = elite[slot]
            starts[born + 1] = starts[born] + append(out, 0, program(elite[slot]))
            born += 1
        elif uniform(stream) < mutation:
            parent = tournament(stream, everyone, losses, size)
            length = change_atom(stream, grammar, program(parent), out)
            if not is_allowed(grammar, out[:length]):
                append(out, 0, program(parent))
            parents[born, 0], starts[born + 1] = parent, starts[born] + length
            born += 1
        else:
            mates = (
                tournament(stream, elite, losses, size),
                tournament(stream, everyone, losses, size),
            )
            points = cut_points(stream, grammar, program(mates[0]), program(mates[1]))
            for own in range(min(2, len(everyone) - slot)):
                parent, mate, out = mates[own], mates[1 - own], nodes[starts[born] :]
                length = 0
                if points[1] >= 0:
                    source = points[1 - own]
                    branch = program(mate)[source : end_at(grammar, program(mate), source)]
                    length = splice(grammar, program(parent), points[own], branch, out)
                if length and is_allowed(grammar, out[:length]):
                    parents[born, 1] = mate
                else:
                    length = append(out, 0, program(parent))
                parents[born, 0], starts[born + 1] = parent, starts[born] + length
                born += 1
    return born
