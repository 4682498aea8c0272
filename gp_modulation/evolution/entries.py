"""Rules that are to be judged, each under its own settings, and their scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gp_modulation.analysis.lesions import Traits
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import Program, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture, part_key
from gp_modulation.scoring.score import Score


class Entry(NamedTuple):
    """One of the rules that a command is about."""

    label: str
    """Empty for a tree from Python."""
    program: Program
    """Empty if the label names something that has no one formula."""
    settings: ProgramSettings

    def named(self, digits: int = 17) -> "Entry":
        """A tree has no label of its own, and gets its formula."""
        if self.label:
            return self
        text = program_text(rounded(self.program, digits), self.settings.run_language, infix)
        return self._replace(label=text)

    def formula(self) -> Program:
        if not self.program:
            if self.settings.parts[0].read(self.label):
                raise InputError(f"each part has its own '{self.label}'; set the keys of one")
            raise InputError(f"'{self.label}' is not a program, so it has no formula")
        return self.program


def by_task(entries: Sequence[Entry]) -> list[list[int]]:
    """The places of the entries, in groups that face one task with one seed."""
    distinct = {id(entry.settings): entry.settings for entry in entries}
    tasks = {key: settings.task_identity for key, settings in distinct.items()}
    groups: dict[tuple, list[int]] = {}
    for place, entry in enumerate(entries):
        groups.setdefault(tasks[id(entry.settings)], []).append(place)
    return list(groups.values())


def evaluation_key(settings: ProgramSettings, part: int) -> np.uint64:
    """The replicas that `evaluate` takes in a part."""
    key = derive_key(settings.seed, "evaluate")
    return part_key(key, part) if settings.mixture else key


def score_entries(entries: Sequence[Entry], team: Team, reference: bool = False) -> list[Score]:
    """Each entry's score on its own task or mixture. The reference is the float64 simulator."""
    scores: dict[int, Score] = {}
    for places in by_task(entries):
        group = [entries[place] for place in places]
        settings, task = group[0].settings, group[0].settings.task_table
        require_memory(32 * len(group) * settings.examples, f"the curves of {len(group):,} rules")
        scorers = [part.scorer(team, held_out=True) for part in settings.parts]
        table = [
            _task_scores(group, part, scorers[number], evaluation_key(settings, number), reference)
            for number, part in enumerate(settings.parts)
        ]
        mixture = Mixture(scorers, settings.conditions)
        for place, parts in zip(places, zip(*table, strict=True), strict=True):
            scores[place] = (
                replace(mixture.whole(parts), task=task) if settings.mixture else parts[0]
            )
    return [scores[place] for place in range(len(entries))]


def scores_with_measures(
    scorer: LearnerScorer, programs: Sequence[Program], key: np.uint64, replicas: int
) -> list[Score]:
    scores = scorer.scores(programs, key, replicas)
    measures = scorer.measures(programs, key, replicas)
    return [replace(score, measures=own) for score, own in zip(scores, measures, strict=True)]


def _task_scores(
    entries: Sequence[Entry],
    settings: ProgramSettings,
    scorer: LearnerScorer,
    key: np.uint64,
    reference: bool,
) -> list[Score]:
    """A name that has no formula in the whole mixture may have one in this part."""
    replicas, task = settings.task.replicas, settings.task_table
    programs = [entry.program or settings.read(entry.label) for entry in entries]
    named = {
        place: scorer.named_score(entry.label, key, replicas)
        for place, entry in enumerate(entries)
        if not programs[place]
    }
    programs = [program for program in programs if program]
    score = scorer.reference_scores if reference else partial(scores_with_measures, scorer)
    scores = score(programs, key, replicas) if programs else []
    for place, own in named.items():
        scores.insert(place, own)
    return [replace(own, task=task) for own in scores]


def traits_of(entries: Sequence[Entry], team: Team) -> list[Traits]:
    found: dict[int, Traits] = {}
    for places in by_task(entries):
        settings, programs = entries[places[0]].settings, [entries[p].formula() for p in places]
        traits = settings.learner.traits(programs, settings.scorer(team, True), settings.seed)
        found |= zip(places, traits, strict=True)
    return [found[place] for place in range(len(entries))]
