"""Several searches side by side, which show each other their best programs now and then.

An island's course depends on its number and on what it is shown, and never on who computes it.
Ranks fewer than the islands take several, and ranks more than the islands share one.

A rank that shares no island computes in a thread of its own, and *runs ahead* there while its main
thread waits for slower ranks. It stops only where it needs travellers that have yet to leave.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numpy as np

from gp_modulation.common.errors import Stopped
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team, interleaved
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.experiment import Step
from gp_modulation.search.history import GenerationRecord, joined_record
from gp_modulation.search.migration import Island, Report, Timetable, with_ids
from gp_modulation.search.population import NO_PARENT
from gp_modulation.search.scheme import Scheme, State
from gp_modulation.search.settings import SearchSettings

_Course = tuple[Island, list[Report]]
"""An island after some generations, with its report of each."""

_NODES_AT_ONCE = 2**24
"""A rank runs ahead by no more nodes than about this, and rank 0 is sent no more at once."""


class Islands:
    """Runs this rank's islands, and joins the reports of all into one history."""

    def __init__(
        self, settings: SearchSettings, scheme_for: Callable[[Team], Scheme], team: Team
    ) -> None:
        self._settings, self._team, self._count = settings, team, settings.evolution.islands
        self._timetable = Timetable(settings.evolution.migrate_every)
        groups = min(self._count, team.ranks)
        self._own = range(team.rank % groups, self._count, groups)
        self._is_reporter = team.rank < groups  # of the ranks that share an island, the first
        self._runs_ahead = 1 < team.ranks <= self._count
        if team.ranks > self._count:
            self._crew = team.split(team.rank % groups)
        else:
            self._crew = Team(team.threads, None, team.halt, team.device)
        self._free: SimpleQueue[Scheme] = SimpleQueue()
        for _ in range(min(team.threads, len(self._own)) if team.device == "cpu" else 1):
            self._scheme = scheme_for(self._crew)  # any of them serves between generations
            self._free.put(self._scheme)
        self._arrivals: dict[int, list[State]] = {}
        self._thread, self._ahead = ThreadPoolExecutor(1), deque[Future[list[_Course]]]()

    def advance(self, islands: list[Island] | None, done: int, most: int) -> list[Step]:
        """At most until the next travellers have left, which the next call then hands round."""
        islands = islands or list(map(Island, self._own))
        self._hand_round(islands, done)
        end = min(done + min(most, self._sendable()), self._timetable.next_departure(done) + 1)
        courses: list[_Course] = []
        with suppress(Stopped), self._crew.together():  # the next exchange stops all ranks
            compute = self._courses_run_ahead if self._runs_ahead else self._courses
            courses = compute(islands, range(done, end))
        reports = self._gathered([reports for _, reports in courses], heeds_halt=True)
        reached = [island for island, _ in courses]
        if self._team.rank:
            return [Step(reached)] * (end - done)
        return [Step(reached, *self._joined(row)) for row in zip(*reports, strict=True)]

    def _hand_round(self, islands: list[Island], done: int) -> None:
        """Tell all ranks of the travellers that are on their way, unless they know."""
        arrival = self._timetable.next_arrival(done)
        if islands[0].travellers and arrival not in self._arrivals:
            shared = self._shared([island.travellers.pack() for island in islands])
            states = enumerate(map(self._scheme.unpack, shared))
            self._arrivals = {arrival: [with_ids(one, n, self._count) for n, one in states]}

    def _generations_in_memory(self, islands: int) -> int:
        evolution = self._settings.evolution
        nodes = 100 * (evolution.population if evolution.scheme == "paper" else 20)
        return max(1, _NODES_AT_ONCE // (islands * nodes))

    def _sendable(self) -> int:
        """How many generations rank 0 can be sent at once."""
        if every := self._settings.store.populations_every:
            return every * self._generations_in_memory(self._count)
        return self._settings.planned_steps

    def _courses(self, islands: list[Island], generations: range) -> list[_Course]:
        def course(island: Island) -> _Course:
            scheme, reports = self._free.get(), []
            try:
                for index in generations:
                    arrivals = self._arrivals.get(index, [])
                    island, report = island.advanced(index, arrivals, scheme, self._settings)
                    reports.append(report)
            finally:
                self._free.put(scheme)
            return island, reports

        return self._crew.each(course, islands)

    def _courses_run_ahead(self, islands: list[Island], generations: range) -> list[_Course]:
        """The same. It takes what the thread has done already, and leaves it further work."""
        unknown_arrival = (
            self._timetable.next_departure(generations.start) + self._timetable.journey
        )
        end = min(unknown_arrival, self._settings.planned_steps)
        lead, reports = self._generations_in_memory(len(islands)), [list[Report]() for _ in islands]
        for index in generations:
            for later in range(index + len(self._ahead), min(end, index + 1 + lead)):
                self._queue(later, islands)
            courses = self._ahead.popleft().result()
            islands = [island for island, _ in courses]
            for own, (_, latest) in zip(reports, courses, strict=True):
                own += latest
        return list(zip(islands, reports, strict=True))

    def _queue(self, index: int, islands: list[Island]) -> None:
        """Give the thread a generation. It follows the last one queued, or else these islands."""

        def following(last: Future[list[_Course]] | None) -> list[_Course]:
            before = [island for island, _ in last.result()] if last else islands
            return self._courses(before, range(index, index + 1))

        self._ahead.append(self._thread.submit(following, self._ahead[-1] if self._ahead else None))

    def _joined(self, reports: Sequence[Report]) -> tuple[GenerationRecord, Arrays | None]:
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

    def finalists(self, islands: list[Island]) -> list[Program]:
        language = self._settings.run_language
        own = [Forest.of(self._scheme.finalists(one.state), language).pack() for one in islands]
        return [
            program for arrays in self._shared(own) for program in Forest.unpack(arrays, language)
        ]

    def pack(self, islands: list[Island]) -> Arrays:
        """Only rank 0 gets the arrays."""
        packed = enumerate(self._gathered([island.pack() for island in islands]))
        return {f"{n}/{name}": array for n, arrays in packed for name, array in arrays.items()}

    def unpack(self, arrays: Arrays) -> list[Island]:
        by_island: dict[int, Arrays] = {}
        for key, array in arrays.items():
            island, _, name = key.partition("/")
            by_island.setdefault(int(island), {})[name] = array
        return [
            Island.unpack(n, by_island[n], self._scheme).numbered(self._count) for n in self._own
        ]

    def _shared(self, own: list[Any]) -> list[Any]:
        """From a value for each of this rank's islands, those of all islands."""
        return interleaved(self._team.share(own if self._is_reporter else []), self._count)

    def _gathered(self, own: list[Any], heeds_halt: bool = False) -> list[Any]:
        """The same, for rank 0 alone."""
        by_rank = self._team.gather(own if self._is_reporter else [], heeds_halt)
        return interleaved(by_rank, self._count) if by_rank else []
