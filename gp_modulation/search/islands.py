"""Several searches side by side, which show each other their best programs now and then.

An island's course depends on its number and on what it is shown, and never on who computes it.
Ranks fewer than the islands take several in turn, and ranks more than the islands share one.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import Stopped
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team, interleaved
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.experiment import Step
from gp_modulation.runs.settings import MAX_STEPS
from gp_modulation.scoring.batches import ranges
from gp_modulation.search.history import GenerationRecord, joined_record
from gp_modulation.search.population import NO_PARENT
from gp_modulation.search.scheme import Scheme, State
from gp_modulation.search.settings import SearchSettings

States = dict[int, State]
"""Those of this rank's own islands, by number."""

_STORED_NODES = 2**24
"""Rank 0 is sent populations of no more nodes than about this at once."""


class _Report(NamedTuple):
    """One generation of one island, for rank 0 to write."""

    record: GenerationRecord
    population: Arrays | None
    """Its parents are ids, and not slots. None if this generation is not stored."""
    size_before: int
    """Of the island's population in the generation before."""


def _with_ids(state: Any, ids: np.ndarray) -> State:
    return replace(state, population=replace(state.population, ids=ids))


class Islands:
    """Runs this rank's islands, and joins the reports of all into one history."""

    def __init__(
        self, settings: SearchSettings, scheme_for: Callable[[Team], Scheme], team: Team
    ) -> None:
        self._settings, self._team, self._count = settings, team, settings.evolution.islands
        groups = min(self._count, team.ranks)
        self._own = range(team.rank % groups, self._count, groups)
        self._is_reporter = team.rank < groups  # of the ranks that share an island, the first
        if team.ranks > self._count:
            self._crews = [team.split(team.rank % groups)]
        else:
            at_once = min(team.threads, len(self._own)) if team.device == "cpu" else 1
            threads = [len(part) for part in ranges(team.threads, at_once, 1)]
            self._crews = [Team(count, None, team.halt, team.device) for count in threads]
        self._threads = Team(len(self._crews), halt=team.halt)
        self._free: SimpleQueue[Scheme] = SimpleQueue()
        for crew in self._crews:
            self._scheme = scheme_for(crew)  # any of them serves between generations
            self._free.put(self._scheme)

    def advance(self, states: States | None, done: int, most: int) -> list[Step]:
        """Up to the next migration at most. The ranks do not wait for each other before that."""
        every = self._settings.evolution.migrate_every
        generations = range(
            done, done + min(most, every - done % every, self._sendable_generations())
        )
        emigrants = self._emigrants(states) if states and done % every == 0 else []

        def course(island: int) -> tuple[State, list[_Report]]:
            scheme = self._free.get()
            try:
                return self._course(
                    scheme, island, (states or {}).get(island), emigrants, generations
                )
            finally:
                self._free.put(scheme)

        courses = []
        with suppress(Stopped), self._crews[0].together():  # the next exchange stops all ranks
            at_once = self._threads.map if len(self._crews) > 1 else map
            courses = list(at_once(course, self._own))
        reached = {island: state for island, (state, _) in zip(self._own, courses, strict=False)}
        reports = self._gathered([reports for _, reports in courses], heeds_halt=True)
        if self._team.rank:
            return [Step(reached)] * len(generations)
        return [Step(reached, *self._joined(row)) for row in zip(*reports, strict=True)]

    def _sendable_generations(self) -> int:
        """How many generations rank 0 can be sent at once."""
        evolution, every = self._settings.evolution, self._settings.store.populations_every
        nodes = 100 * (evolution.population if evolution.scheme == "paper" else 10)
        return max(1, every * _STORED_NODES // (self._count * nodes)) if every else MAX_STEPS

    def _course(
        self, scheme: Scheme, island: int, state: Any, emigrants: list[State], generations: range
    ) -> tuple[State, list[_Report]]:
        reports = []
        for index in generations:
            size_before = len(state.population.costs) if state else 0
            if emigrants and index == generations[0]:
                state = scheme.welcome(state, emigrants, island)
            last, key = state, derive_key(self._settings.seed, "breed", index, island)
            state, stored = self._numbered(scheme.step(last, index, key), island), None
            if self._settings.store.keeps(index):
                stored, slots = state.population.pack(), state.population.parents
                if last:
                    stored["parents"] = np.where(
                        slots == NO_PARENT, slots, last.population.ids[slots]
                    )
            reports.append(_Report(state.record(index), stored, size_before))
        return state, reports

    def _numbered(self, state: State, island: int) -> State:
        """With ids that tell the programs of all islands apart: slot × islands + island."""
        return _with_ids(state, np.arange(len(state.population.costs)) * self._count + island)

    def _emigrants(self, states: States) -> list[State]:
        leaving = (self._scheme.emigrants(states[island]) for island in self._own)
        shared = self._shared([(state.pack(), state.population.ids) for state in leaving])
        return [_with_ids(self._scheme.unpack(arrays), ids) for arrays, ids in shared]

    def _joined(self, reports: Sequence[_Report]) -> tuple[GenerationRecord, Arrays | None]:
        """One generation of all islands, as if they were one population."""
        record = joined_record([report.record for report in reports])
        parts = [report.population for report in reports if report.population]
        if not parts:
            return record, None
        stored = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        slots, islands = np.divmod(stored["parents"], self._count)
        firsts = np.cumsum([0, *(report.size_before for report in reports)])
        parents = np.where(stored["parents"] == NO_PARENT, NO_PARENT, firsts[islands] + slots)
        return record, stored | {"names": parts[0]["names"], "parents": parents.astype(np.int32)}

    def finalists(self, states: States) -> list[Program]:
        language = self._settings.run_language
        own = [Forest.of(self._scheme.finalists(states[n]), language).pack() for n in self._own]
        return [
            program for arrays in self._shared(own) for program in Forest.unpack(arrays, language)
        ]

    def pack(self, states: States) -> Arrays:
        """Only rank 0 gets the arrays."""
        packed = enumerate(self._gathered([states[island].pack() for island in self._own]))
        return {f"{n}/{name}": array for n, arrays in packed for name, array in arrays.items()}

    def unpack(self, arrays: Arrays) -> States:
        by_island: dict[int, Arrays] = {}
        for key, array in arrays.items():
            island, _, name = key.partition("/")
            by_island.setdefault(int(island), {})[name] = array
        return {n: self._numbered(self._scheme.unpack(by_island[n]), n) for n in self._own}

    def _shared(self, own: list[Any]) -> list[Any]:
        """From a value for each of this rank's islands, those of all islands."""
        return interleaved(self._team.share(own if self._is_reporter else []), self._count)

    def _gathered(self, own: list[Any], heeds_halt: bool = False) -> list[Any]:
        """The same, for rank 0 alone."""
        by_rank = self._team.gather(own if self._is_reporter else [], heeds_halt)
        return interleaved(by_rank, self._count) if by_rank else []
