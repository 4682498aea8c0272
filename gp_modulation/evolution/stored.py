"""A run of programs, as analysis reads it afterwards."""

import logging
from collections.abc import Mapping
from functools import lru_cache

from gp_modulation.common.caching import cached_property
from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.curves import Curve
from gp_modulation.evolution.entries import scores_with_measures
from gp_modulation.evolution.measuring import measured
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.selection import Chosen
from gp_modulation.evolution.settings import EVALUATION_REPLICAS, ProgramSettings
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.directory import POPULATIONS, RunDirectory, step_file
from gp_modulation.scoring.mixture import Mixture, part_key
from gp_modulation.search.population import Population

_MOST_FAULTS_NAMED = 3


class StoredRun:
    """The run as it stood when it was opened."""

    def __init__(self, directory: RunDirectory, settings: ProgramSettings, team: Team) -> None:
        self.directory, self.settings, self.language = directory, settings, settings.run_language
        self._final = directory.result(settings.result_record)
        self.is_finished = self._final is not None
        self.history = directory.history(settings.history_record)
        self.scorer = settings.scorer(team, held_out=True)
        self.search_scorer = settings.scorer(team)
        """For whatever changes a formula, which held-out data must have no say in."""
        self.report_key = derive_key(settings.seed, "report")
        self.replicas = self.scorer.affordable(EVALUATION_REPLICAS)
        """For figures that the result does not have."""
        self.population = lru_cache(16)(self._population)

    def parse(self, text: str) -> Program:
        return parse_program(text, self.language)

    @cached_property
    def result(self) -> ProgramResult:
        """Until the run has finished, that of its latest generation's best program."""
        if self._final:
            return self._final
        latest = Chosen(self.parse(self.history[-1].best_program), confirmed=False)
        return measured(latest, self.settings, self.scorer, self.replicas)

    @property
    def answer(self) -> Program:
        return self.parse(self.result.answer.program)

    def curves(self, programs: Mapping[str, Program | None], replicas: int) -> list[list[Curve]]:
        """For each part of the task. None stands for that part's own baseline."""
        scorers = self.scorer.parts if isinstance(self.scorer, Mixture) else [self.scorer]
        found = []
        for place, (part, scorer) in enumerate(zip(self.settings.parts, scorers, strict=True)):
            key = part_key(self.report_key, place) if self.settings.mixture else self.report_key
            baseline = next(iter(part.learner.known.values()), ())
            own = [baseline if one is None else one for one in programs.values()]
            scores = zip(programs, scores_with_measures(scorer, own, key, replicas), strict=True)
            unit = part.learner.examples_a_unit
            found.append([Curve.simulated(label, score, unit) for label, score in scores])
        return found

    @cached_property
    def generations(self) -> list[int]:
        """Those whose programs are stored and sound. A power cut may have damaged some."""
        sound, faults = [], []
        for generation in self.directory.steps_in(POPULATIONS):
            try:
                if generation < len(self.history):
                    self._arrays(generation)
                    sound.append(generation)
            except InputError as error:
                faults.append(f"{error}; generation {generation} is skipped")
        if len(faults) > _MOST_FAULTS_NAMED:
            faults[_MOST_FAULTS_NAMED:] = [f"so are {len(faults) - _MOST_FAULTS_NAMED:,} more"]
        if faults:
            warn_once(logging.getLogger(__name__), "\n".join(faults))
        return sound

    def _arrays(self, generation: int) -> Arrays:
        arrays = self.directory.population(generation)
        best = self.history[generation].best_cost
        if "parents" not in arrays or -arrays["fitness"].max() != best:
            path = self.directory.path / step_file(POPULATIONS, generation)
            raise InputError(f"{path} is not the population that the history describes")
        return arrays

    def _population(self, generation: int) -> Population:
        return Population.unpack(self._arrays(generation), self.language)
