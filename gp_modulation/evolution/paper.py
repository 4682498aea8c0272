"""The scheme of Caticha and Neirotti: an elite, tournaments at a random age, fresh replicas."""

from dataclasses import dataclass

import numpy as np

from gp_modulation.evolution.population import Population, first_generation, nursery
from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.evolution.variation import (
    Grammar,
    append,
    change_atom,
    cut_points,
    fits,
    splice,
)
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.jit import kernel, loop
from gp_modulation.numerics.streams import below, bits, derive_key, open_stream, uniform
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.runs.experiment import Arrays, Record


@dataclass(frozen=True)
class Generation:
    population: Population
    curves: np.ndarray
    """e_g by program and age, which the tournaments compare."""

    def record(self, generation: int) -> Record:
        return self.population.record(generation)

    def pack(self) -> Arrays:
        return self.population.pack() | {"curves": self.curves}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Generation":
        return cls(Population.unpack(arrays), arrays["curves"])


class PaperScheme:
    State = Generation

    def __init__(self, settings: ModulationSettings, evaluator: Evaluator) -> None:
        self._seed, self._evolution = settings.seed, settings.evolution
        self._grammar, self._evaluator = Grammar.of(settings), evaluator
        self._elite = max(1, round(self._evolution.elite * self._evolution.population))

    def step(self, last: Generation | None, index: int) -> Generation:
        key = derive_key(self._seed, "breed", index)
        if last is None:
            forest, parents = first_generation(key, self._grammar, self._evolution)
        else:
            forest, parents = self.breed(last, key, index)
        replicas = derive_key(self._seed, "replicas", index), self._evaluator.task.replicas
        costs, curves = self._evaluator.curves(forest, *replicas)
        return Generation(Population(forest, -costs, parents), curves.astype(np.float32))

    def breed(self, last: Generation, key: np.uint64, index: int) -> tuple[Forest, np.ndarray]:
        forest, fitness, curves = last.population.forest, last.population.fitness, last.curves
        everyone = np.arange(len(forest))
        if self._evolution.selection == "none":
            dealt = np.argsort(bits.py_func(derive_key(self._seed, "deal", index), everyone))
            fitness, curves = fitness[dealt], curves[dealt]
        elite = np.argsort(-fitness, kind="stable")[: self._elite]
        nodes, starts, parents = nursery(len(forest), self._grammar)
        pools = elite, everyone
        rates = self._evolution.tournament, self._evolution.mutation
        old = forest.nodes, forest.starts
        _breed(key, self._grammar, old, curves, pools, *rates, nodes, starts, parents)
        return Forest(nodes[: starts[-1]], starts), parents

    def finalists(self, last: Generation) -> list[Program]:
        population = last.population
        return [population.forest[slot] for slot in population.ranking()[: self._elite]]


@loop
def tournament(stream: np.ndarray, pool: np.ndarray, curves: np.ndarray, size: int) -> int:
    """Of some programs drawn from the pool, the one with the least error at a random age ≥ 2."""
    errors = curves[:, curves.shape[1] - 1 - below(stream, curves.shape[1] - 1)]
    winner = pool[below(stream, len(pool))]
    for _ in range(size - 1):
        rival = pool[below(stream, len(pool))]
        if errors[rival] < errors[winner] or (errors[rival] == errors[winner] and rival < winner):
            winner = rival
    return winner


@kernel
def _breed(
    key: np.uint64,
    grammar: Grammar,
    old: tuple[np.ndarray, np.ndarray],
    curves: np.ndarray,
    pools: tuple[np.ndarray, np.ndarray],
    size: int,
    mutation: float,
    nodes: np.ndarray,
    starts: np.ndarray,
    parents: np.ndarray,
) -> None:
    (old_nodes, old_starts), (elite, everyone), slot = old, pools, 0

    def tree(index: int) -> np.ndarray:
        return old_nodes[old_starts[index] : old_starts[index + 1]]

    while slot < len(everyone):
        stream, out = open_stream(key, slot), nodes[starts[slot] :]
        if slot < len(elite):
            parents[slot, 0] = elite[slot]
            starts[slot + 1] = starts[slot] + append(out, 0, tree(elite[slot]))
            slot += 1
        elif uniform(stream) < mutation:
            parents[slot, 0] = parent = tournament(stream, everyone, curves, size)
            starts[slot + 1] = starts[slot] + change_atom(stream, grammar, tree(parent), out)
            slot += 1
        else:
            mates = (
                tournament(stream, elite, curves, size),
                tournament(stream, everyone, curves, size),
            )
            points = cut_points(stream, tree(mates[0]), tree(mates[1]))
            for own in range(min(2, len(everyone) - slot)):
                parent, mate, out = mates[own], mates[1 - own], nodes[starts[slot] :]
                length = 0
                if points[1] >= 0:
                    length = splice(tree(parent), points[own], tree(mate), points[1 - own], out)
                if length and fits(grammar, out[:length]):
                    parents[slot, 1] = mate
                else:
                    length = append(out, 0, tree(parent))
                parents[slot, 0], starts[slot + 1] = parent, starts[slot] + length
                slot += 1
