"""The first experiment as the loop drives it: a step breeds and scores one generation."""

import logging
from collections.abc import Mapping
from typing import Any, ClassVar

from gp_modulation.evolution.archive import ArchiveScheme
from gp_modulation.evolution.champion import Jury
from gp_modulation.evolution.paper import PaperScheme
from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.runs.experiment import Arrays, Record, Step
from gp_modulation.runs.settings import require_memory
from gp_modulation.runs.team import Team

_SCHEMES: dict[str, Any] = {"paper": PaperScheme, "archive": ArchiveScheme}


class Modulation:
    Settings: ClassVar = ModulationSettings
    engine: ClassVar[int] = 1
    length_key: ClassVar[str] = "evolution.generations"
    free_keys: ClassVar[tuple[str, ...]] = ("store.populations_every",)
    files: Mapping[str, bytes] = {}

    def __init__(self, settings: ModulationSettings, team: Team) -> None:
        evolution, language = settings.evolution, settings.language
        require_memory(
            evolution.population * 32 * (settings.task.examples + evolution.max_nodes),
            f"evolution.population = {evolution.population:,} "
            f"with task.examples = {settings.task.examples:,}",
        )
        self._settings, self._evaluator = settings, Evaluator(settings.task, team)
        self._scheme = _SCHEMES[evolution.scheme](settings, self._evaluator)
        self._idle = sorted({*language.terminals, *language.operators} - language.usable)

    def start(self) -> None:
        if self._idle:
            logging.getLogger(__name__).warning(
                f"{', '.join(self._idle)} cannot appear: vectors need dot, and S or J"
            )

    def step(self, state: Any, index: int) -> Step:
        state = self._scheme.step(state, index)
        if self._evaluator.team.rank:
            return Step(state)
        every = self._settings.store.populations_every
        stored = state.population.pack() if every and index % every == 0 else None
        return Step(state, state.record(index), stored)

    def finish(self, state: Any) -> Record:
        jury, finalists = Jury(self._settings, self._evaluator), self._scheme.finalists(state)
        return jury.verdict(finalists, with_front=self._settings.evolution.scheme == "archive")

    def pack(self, state: Any) -> Arrays:
        return state.pack() if state else {}

    def unpack(self, arrays: Arrays) -> Any:
        return self._scheme.State.unpack(arrays) if arrays else None

    @staticmethod
    def describe(record: Record) -> str:
        return f"best fitness {record['best_fitness']:.1f}, {record['best_size']} nodes"

    @staticmethod
    def measures(result: Record) -> Record:
        short = {"recommended_size": result["recommended"]["size"]} if "front" in result else {}
        return {key: result[key] for key in ("fitness", "gap", "size", "good")} | short
