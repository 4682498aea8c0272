"""The experiment that evolves programs: a step breeds and scores one generation."""

import logging
import math
from functools import partial
from typing import Any

from gp_modulation.analysis.validity import Probe, validity
from gp_modulation.evolution.measuring import measured
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.selection import choose
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.memory import remembers
from gp_modulation.language.printers import definitions_in
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.experiment import Step
from gp_modulation.runs.settings import require_memory
from gp_modulation.search.advice import idle_ranks_advice
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.islands import Islands
from gp_modulation.search.mainland import Mainland
from gp_modulation.search.paper import PaperScheme

log = logging.getLogger(__name__)


class ProgramSearch:
    """One run, for whichever learner its settings give."""

    def __init__(self, settings: ProgramSettings, team: Team) -> None:
        evolution, examples = settings.evolution, settings.examples
        programs = math.ceil(evolution.islands / team.ranks) * evolution.population
        require_memory(
            32 * programs * (examples + evolution.max_nodes),
            f"evolution.population = {evolution.population:,} with task.examples = {examples:,}",
        )
        self._settings, self._team, self._scorer = settings, team, settings.scorer(team)
        scheme = PaperScheme if evolution.scheme == "paper" else ArchiveScheme
        self._search: Mainland | Islands
        if evolution.islands == 1:
            self._search = Mainland(settings, scheme(settings, self._scorer, team), team)
        else:
            self._search = Islands(
                settings, lambda crew: scheme(settings, settings.scorer(crew), crew), team
            )
        effort = self._scorer.replicas * self._scorer.effort
        if advice := idle_ranks_advice(evolution, effort, team.ranks):
            log.warning(advice)

    def start(self) -> None:
        settings = self._settings
        listed, language = settings.listed_atoms, settings.run_language
        if idle := [atom for atom in listed if atom not in settings.usable_atoms]:
            reason = "vectors need dot, and a vector terminal"
            if any(map(remembers, idle)):
                reason = "language.memory is too small"
            log.warning(f"{', '.join(sorted(atom.name for atom in idle))} cannot appear: {reason}")
        in_use = definitions_in(sum(settings.founders, tuple(listed)), language)
        for atom in language.definitions:
            if not atom.built_in and atom.text not in in_use:
                key = "language.operators" if atom.arguments else "language.terminals"
                log.warning(f"{atom!r} is defined, but cannot appear: add it to {key}")

    def advance(self, state: Any, done: int, most: int) -> list[Step]:
        return self._search.advance(state, done, most)

    def finalists(self, state: Any) -> list[Program]:
        return self._search.finalists(state)

    def finish(self, state: Any) -> ProgramResult:
        settings, replicas = self._settings, self._settings.final.report_replicas
        chosen = choose(self.finalists(state), settings, self._scorer)
        held_out = settings.scorer(self._team, held_out=True)
        rule = chosen.recommended or chosen.best
        result, holds = self._team.at_once(
            partial(measured, chosen, settings, held_out, replicas),
            partial(validity, rule, self._probes(), settings.seed, replicas),
        )
        return result.model_copy(update={"validity": holds})

    def _probes(self) -> list[Probe]:
        """They start from the parts with the longest life."""
        parts, probes = self._settings.parts, []
        longest = max(part.task.examples for part in parts)
        beyond = (part.beyond() for part in parts if part.task.examples == longest)
        for alike in zip(*beyond, strict=False):
            learners = [settings.learner for _, settings in alike]
            scorers = [learner.scorer(self._team, True) for learner in learners]
            probes.append(Probe(alike[0][0], scorers, any(one.weak_baseline for one in learners)))
        return probes

    def pack(self, state: Any) -> Arrays:
        return self._search.pack(state) if state else {}

    def unpack(self, arrays: Arrays) -> Any:
        return self._search.unpack(arrays) if arrays else None
