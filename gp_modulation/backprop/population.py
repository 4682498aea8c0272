"""Who dies, who breeds, and what the children inherit."""

from typing import NamedTuple

import numpy as np

from gp_modulation.backprop.genes import FLOOR, GENES, NAMES, WIDTH, genotype
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.numerics.elementary import circle, exp, log
from gp_modulation.numerics.jit import kernel, routine
from gp_modulation.numerics.simd import load, maximum, minimum, sqrt, store, where
from gp_modulation.numerics.streams import below, open_stream, uniform

OLD_AGE = 20


class Demography(NamedTuple):
    """The rules of death and birth. Arrays have a value for each gene."""

    duels: int
    retirements: int
    """How many die of age in a year."""
    parents: int
    mutation_size: float
    mutation_bias: float
    evolves: np.ndarray
    held: np.ndarray
    first_range: np.ndarray
    ceiling: np.ndarray


def demography_of(settings: BackpropSettings) -> Demography:
    """The paper's numbers for 100 networks, and the same shares of any other population."""
    evolution, held = settings.evolution, settings.learning.held

    def share(percent: int) -> int:
        return max(1, (evolution.population * percent + 50) // 100)

    return Demography(
        duels=share(10),
        retirements=share(3),
        parents=share(10),
        mutation_size=evolution.mutation_size,
        mutation_bias=evolution.mutation_bias,
        evolves=genotype({name: 1 for name in NAMES if name not in held}),
        held=genotype(held),
        first_range=genotype({gene.name: gene.first_range for gene in GENES}),
        ceiling=genotype({gene.name: gene.ceiling for gene in GENES}),
    )


@routine
def _draw(stream: np.ndarray, count: int) -> np.ndarray:
    numbers = np.empty(count, np.float32)
    for index in range(count):
        numbers[index] = 1 - uniform(stream)  # never 0, which has no logarithm
    return numbers


@routine
def _confine(demography: Demography, genes: np.ndarray) -> None:
    clamped = minimum(maximum(load(genes, 0, WIDTH), FLOOR), load(demography.ceiling, 0, WIDTH))
    store(
        genes,
        0,
        where(load(demography.evolves, 0, WIDTH) > 0, clamped, load(demography.held, 0, WIDTH)),
    )


@kernel
def founders(demography: Demography, count: int, key: np.uint64) -> np.ndarray:
    """The first generation's genotypes."""
    genes = np.empty((count, WIDTH), np.float32)
    for slot in range(count):
        chance = _draw(open_stream(key, slot), WIDTH)
        store(genes[slot], 0, load(chance, 0, WIDTH) * load(demography.first_range, 0, WIDTH))
        _confine(demography, genes[slot])
    return genes


@routine
def _conceive(
    demography: Demography,
    parent: np.ndarray,
    mate: np.ndarray,
    child: np.ndarray,
    stream: np.ndarray,
) -> None:
    """x^u · y^(1-u) · exp(σz + bias), for each gene."""
    chance = _draw(stream, 3 * WIDTH)
    u, radius = load(chance, 0, WIDTH), sqrt(-2 * log(load(chance, WIDTH, WIDTH)))
    z = radius * circle(load(chance, 2 * WIDTH, WIDTH))[0]
    blend = u * log(load(parent, 0, WIDTH)) + (1 - u) * log(load(mate, 0, WIDTH))
    store(child, 0, exp(blend + (z * demography.mutation_size + demography.mutation_bias)))
    _confine(demography, child)


@routine
def _without(slots: np.ndarray, place: int) -> np.ndarray:
    slots[place] = slots[0]
    return slots[1:]


@routine
def _other(stream: np.ndarray, count: int, taken: int) -> int:
    return (taken + 1 + below(stream, count - 1)) % count


@routine
def _survival(
    demography: Demography, errors: np.ndarray, ages: np.ndarray, stream: np.ndarray
) -> np.ndarray:
    """Which networks survive the duels, and then old age."""
    alive, living = np.ones(len(errors), np.bool_), np.arange(len(errors))
    for _ in range(demography.duels):
        first = below(stream, len(living))
        second = _other(stream, len(living), first)
        loser = first if errors[living[first]] > errors[living[second]] else second
        alive[living[loser]] = False
        living = _without(living, loser)
    old = np.flatnonzero(alive & (ages > OLD_AGE))
    for _ in range(min(demography.retirements, len(old))):
        chosen = below(stream, len(old))
        alive[old[chosen]] = False
        old = _without(old, chosen)
    return alive


@kernel
def renew(
    demography: Demography, genes: np.ndarray, ages: np.ndarray, errors: np.ndarray, key: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """The genotypes and ages after a year's deaths and births. A child takes a dead one's slot."""
    stream = open_stream(key, 0)
    alive = _survival(demography, errors, ages, stream)
    survivors = np.flatnonzero(alive)
    standing = np.empty(len(survivors))
    for place, slot in enumerate(survivors):
        standing[place] = errors[slot] + uniform(stream)  # the fraction breaks ties
    ranking = np.argsort(standing)
    genes, ages = genes.copy(), ages.copy()
    for slot in np.flatnonzero(~alive):
        parent = ranking[below(stream, demography.parents)]
        mate = _other(stream, len(survivors), parent)
        _conceive(demography, genes[survivors[parent]], genes[survivors[mate]], genes[slot], stream)
        ages[slot] = 0
    return genes, ages
