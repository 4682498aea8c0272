"""A search without islands: one population, which the whole team works on."""

from typing import Any

from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays, encode
from gp_modulation.runs.experiment import Step
from gp_modulation.search.scheme import Scheme, State
from gp_modulation.search.settings import SearchSettings


class Mainland:
    """Takes the place of `Islands` where there is only one."""

    def __init__(self, settings: SearchSettings, scheme: Scheme, team: Team) -> None:
        self._settings, self._scheme, self._team = settings, scheme, team

    def advance(self, state: Any, done: int, most: int) -> list[Step]:
        """A generation for each rank. Each compresses one of them, so none holds up the rest."""
        team, count, own = self._team, min(most, self._team.ranks), list[Step]()
        for index in range(done, done + count):
            state = self._scheme.step(state, index, derive_key(self._settings.seed, "breed", index))
            if index == done + team.rank:
                own_state = state
        if team.rank < count:
            own = [self._written(own_state, done + team.rank)]
        written = [step for steps in team.gather(own) for step in steps]
        if team.rank:
            return [Step(state)] * count
        return [step._replace(state=state) for step in written]

    def _written(self, state: State, index: int) -> Step:
        """Without the state, which every rank has."""
        if not self._settings.store.keeps(index):
            return Step(None, state.record(index))
        arrays = state.population.pack()
        return Step(None, state.record(index), encode(arrays) if self._team.ranks > 1 else arrays)

    def finalists(self, state: Any) -> list[Program]:
        return self._scheme.finalists(state)

    def pack(self, state: Any) -> Arrays:
        return state.pack()

    def unpack(self, arrays: Arrays) -> Any:
        return self._scheme.unpack(arrays)
