"""A search without islands: one population, which the whole team works on."""

from typing import Any

from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import encode
from gp_modulation.runs.experiment import Arrays, Record, Step
from gp_modulation.search.scheme import Scheme, State
from gp_modulation.search.settings import SearchSettings


class Mainland:
    """Takes the place of `Islands` where there is only one."""

    def __init__(self, settings: SearchSettings, scheme: Scheme, team: Team) -> None:
        self._store, self._scheme, self._team = settings.store, scheme, team

    def advance(self, state: Any, done: int, most: int) -> list[Step]:
        """A generation for each rank. Each compresses one of them, so none holds up the rest."""
        team, count, own = self._team, min(most, self._team.ranks), None
        for turn in range(count):
            state = self._scheme.step(state, done + turn)
            if turn == team.rank:
                own = state
        written: list[Any] = team.gather(own and self._written(own, done + team.rank))
        if team.rank:
            return [Step(state)] * count
        return [Step(state, record, population) for record, population in written[:count]]

    def _written(self, state: State, index: int) -> tuple[Record, Arrays | bytes | None]:
        if not self._store.keeps(index):
            return state.record(index), None
        arrays = state.population.pack()
        return state.record(index), encode(arrays) if self._team.ranks > 1 else arrays

    def finalists(self, state: Any) -> list[Program]:
        return self._scheme.finalists(state)

    def pack(self, state: Any) -> Arrays:
        return state.pack()

    def unpack(self, arrays: Arrays) -> Any:
        return self._scheme.unpack(arrays)
