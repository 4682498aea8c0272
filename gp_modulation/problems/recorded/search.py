"""The experiment on recordings: one search, or one for each fold, side by side."""

from typing import Any

from gp_modulation.evolution.search import ProgramSearch
from gp_modulation.evolution.selection import Chosen, choose_among, final_forms, tuned_rivals
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded.measuring import measured_on_recordings
from gp_modulation.problems.recorded.refining import refined
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.experiment import Step

_FURTHER = "fold_"


def _prefix(fold: int) -> str:
    return f"{_FURTHER}{fold}_" if fold else ""


class RecordedSearch:
    """Its state is a list of the searches'. The history and populations are the first's."""

    def __init__(self, settings: RecordedSettings, team: Team) -> None:
        self._folds, self._team = settings.folds, team
        self._searches = [ProgramSearch(fold, team) for fold in self._folds]

    def start(self) -> list[Any]:
        self._searches[0].start()
        return [None] * len(self._searches)

    def advance(self, state: list[Any], done: int, most: int) -> list[Step]:
        steps = self._searches[0].advance(state[0], done, most)
        states, goal = [steps[-1].state], done + len(steps)
        for search, own in zip(self._searches[1:], state[1:], strict=True):
            reached = done
            while reached < goal:
                more = search.advance(own, reached, goal - reached)
                own, reached = more[-1].state, reached + len(more)
            states.append(own)
        return [step._replace(state=states) for step in steps]

    def finish(self, state: list[Any]) -> RecordedResult:
        chosen = list(map(self._chosen, self._folds, self._searches, state))
        return measured_on_recordings(chosen, self._folds, self._team)

    def _chosen(self, settings: RecordedSettings, search: ProgramSearch, state: Any) -> Chosen:
        """No trial is new to the search, so a node has to earn its place."""
        scorer = settings.scorer(self._team)
        forms = final_forms(search.finalists(state), settings, scorer)
        rivals = tuned_rivals(settings, scorer)
        if settings.task.personal:
            scorer = judge = settings.judge(self._team)
            # Tuning may have all but dropped a term that only some subjects need.
            known = settings.learner.known
            starts = {name: min(one, known[name], key=judge.cost) for name, one in rivals.items()}
            rivals = {name: judge.typical(one) for name, one in starts.items()}
            # Shared numbers may have hidden the worth of a known program, so it is bred from too.
            forms = refined({one: one for one in rivals.values()} | forms, settings, judge)
        return choose_among(forms, rivals, settings, scorer, settings.archive.node_price)

    def pack(self, state: list[Any]) -> Arrays:
        return {
            _prefix(fold) + name: array
            for fold, search in enumerate(self._searches)
            for name, array in search.pack(state[fold]).items()
        }

    def unpack(self, arrays: Arrays) -> list[Any]:
        def own(fold: int) -> Arrays:
            if not fold:
                return {name: arrays[name] for name in arrays if not name.startswith(_FURTHER)}
            names = (name for name in arrays if name.startswith(_prefix(fold)))
            return {name.removeprefix(_prefix(fold)): arrays[name] for name in names}

        return [search.unpack(own(fold)) for fold, search in enumerate(self._searches)]
