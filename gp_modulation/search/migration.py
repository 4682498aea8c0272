"""One island's course, and the programs that travel between islands.

*Travellers* leave an island halfway between two migrations, so that no island need wait
for them. On their way they are stored in front of their home's population, each as its own parent,
which keeps every line of descent whole. They are not scored there, and so have an infinite cost.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.arrays import Arrays
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.population import NO_PARENT, Population
from gp_modulation.search.scheme import Scheme, State
from gp_modulation.search.settings import SearchSettings

_TRAVELLERS = "travellers/"


class Timetable(NamedTuple):
    """Programs leave and arrive just before the generations that it names."""

    every: int

    @property
    def journey(self) -> int:
        return max(1, self.every // 2)

    def next_departure(self, generation: int) -> int:
        """From this one on. Nobody can leave before generation 0."""
        first = max(1, generation)
        return first + -(first + self.journey) % self.every

    def next_arrival(self, generation: int) -> int:
        return generation + -generation % self.every


class Report(NamedTuple):
    """One generation of one island, for rank 0 to write."""

    record: GenerationRecord
    population: Arrays | None
    """Its parents are ids, and not slots. None if this generation is not stored."""
    size_before: int
    """Of what the island stored, or could have stored, in the generation before."""


class Island(NamedTuple):
    """After some generation. A program's id is its stored slot × islands + the island's number."""

    number: int
    state: Any = None
    travellers: Any = None

    @property
    def populations(self) -> list[Population]:
        return [part.population for part in (self.travellers, self.state) if part]

    def numbered(self, islands: int) -> "Island":
        first = len(self.travellers.population.costs) if self.travellers else 0
        return self._replace(
            state=with_ids(self.state, self.number, islands, first),
            travellers=with_ids(self.travellers, self.number, islands) if first else None,
        )

    def pack(self) -> Arrays:
        travellers = self.travellers.pack() if self.travellers else {}
        return self.state.pack() | {_TRAVELLERS + name: one for name, one in travellers.items()}

    @classmethod
    def unpack(cls, number: int, arrays: Arrays, scheme: Scheme) -> "Island":
        names = [name for name in arrays if name.startswith(_TRAVELLERS)]
        travellers = {name.removeprefix(_TRAVELLERS): arrays[name] for name in names}
        return cls(number, scheme.unpack(arrays), scheme.unpack(travellers) if names else None)

    def advanced(
        self, index: int, arrivals: list[State], scheme: Scheme, settings: SearchSettings
    ) -> tuple["Island", Report]:
        """After this generation, before which the travellers of all islands may arrive."""
        last, travellers = self.state, self.travellers
        timetable = Timetable(settings.evolution.migrate_every)
        if index == timetable.next_departure(index):
            travellers = scheme.emigrants(last)
        elif index == timetable.next_arrival(index):
            travellers = None
        if arrivals:
            last = scheme.welcome(last, arrivals, self.number)
        state = scheme.step(last, index, derive_key(settings.seed, "breed", index, self.number))

        stored = _stored(state, last, travellers) if settings.store.keeps(index) else None
        size_before = sum(len(part.costs) for part in self.populations)
        island = Island(self.number, state, travellers).numbered(settings.evolution.islands)
        return island, Report(state.record(index), stored, size_before)


def with_ids(state: Any, island: int, islands: int, first_slot: int = 0) -> State:
    ids = (first_slot + np.arange(len(state.population.costs))) * islands + island
    return replace(state, population=replace(state.population, ids=ids))


def _stored(state: State, last: State | None, travellers: State | None) -> Arrays:
    population, slots = state.population, state.population.parents
    if last:
        ids = np.where(slots == NO_PARENT, slots, last.population.ids[slots])
        population = replace(population, parents=ids)
    if travellers:
        own = travellers.population
        parents = np.column_stack((own.ids, np.full(len(own.ids), NO_PARENT)))
        unscored = replace(own, costs=np.full(len(own.ids), np.inf), parents=parents)
        population = Population.joined([unscored, population])
    return population.pack()
