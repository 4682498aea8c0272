"""The result of a run on recordings: its programs and the known ones, on the held-out trials."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gp_modulation.evolution.measuring import is_good, measured
from gp_modulation.evolution.results import Candidate, ProgramResult
from gp_modulation.evolution.selection import Chosen
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded.errors import Sample
from gp_modulation.problems.recorded.replayer import Losses
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.problems.recorded.scorer import RecordedScorer
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.problems.recorded.words import sample_in_words
from gp_modulation.runs.records import Record
from gp_modulation.scoring.figures import Figures
from gp_modulation.scoring.score import Score

ANSWER = "the rule"


class _Pool:
    """The held-out trials of all folds. Each is scored under its own fold's program."""

    def __init__(self, folds: Sequence[RecordedSettings], team: Team) -> None:
        self.scorers = [fold.scorer(team, held_out=True) for fold in folds]
        first = self.scorers[0]
        scored = [scorer.sessions for scorer in self.scorers]
        self.sample = Sample(folds[0].design, scored, first.replayer.worst)
        self._baseline = self.losses([first.baseline] * len(folds)) if first.baseline else None

    def losses(self, programs: Sequence[Program]) -> Losses:
        parts = map(RecordedScorer.losses, self.scorers, programs)
        return Losses(*map(np.concatenate, zip(*parts, strict=True)))

    def score(self, programs: Sequence[Program], baseline: Sequence[Program] = ()) -> Score:
        its_losses = self.losses(baseline) if baseline else self._baseline
        return self.sample.score(self.losses(programs), its_losses)


def measured_on_recordings(
    chosen: Sequence[Chosen], folds: Sequence[RecordedSettings], team: Team
) -> RecordedResult:
    settings, pool = folds[0], _Pool(folds, team)
    answers = [one.recommended or one.best for one in chosen]
    tuned = {name: [one.tuned[name] for one in chosen] for name in chosen[0].tuned}
    if len(folds) == 1:
        result = measured(chosen[0], settings, pool.scorers[0], pool.sample.sessions)
    else:
        result = _cross_validated(chosen, folds, pool, tuned)
    idle = [(0.0,) * len(settings.run_language.rules)] * len(folds)
    programs, to_chance = {ANSWER: answers} | tuned, pool.score(answers, idle).figures().whole
    first, has_score = pool.scorers[0], settings.design.found.log_loss
    forms = {name: first.personal(own[0]).form for name, own in programs.items()}
    language = first.replayer.personal_language
    result = result.model_copy(
        update={
            "learnt": None,
            "sample": sample_in_words(settings.design, range(len(folds)), settings.task.personal),
            "chance": pool.score(idle).figures(),
            "to_chance": to_chance if settings.design.holds_out else None,
            "score": round(math.exp(-max(result.answer.cost, -99)), 8) if has_score else None,
            "subjects": _subjects(programs, settings, pool),
            "personal": {
                name: program_text(form, language, infix)
                for name, form in forms.items()
                if settings.task.personal
            },
        }
    )
    assert isinstance(result, RecordedResult)
    return result


def _with_figures(record: Record, figures: Figures, **others: Any) -> Any:
    return record.model_copy(update=dict(figures) | others)


def _cross_validated(
    chosen: Sequence[Chosen],
    folds: Sequence[RecordedSettings],
    pool: _Pool,
    tuned: Mapping[str, Sequence[Program]],
) -> ProgramResult:
    """Each search puts forward one program, since only that has a counterpart in every other."""
    answers, results = [one.recommended or one.best for one in chosen], []
    for one, answer, fold, scorer in zip(chosen, answers, folds, pool.scorers, strict=True):
        front = [answer] if one.recommended else []
        alone = one._replace(best=answer, front=front, shortest=None)
        results.append(measured(alone, fold, scorer, scorer.sessions.size))
    first, learner, replicas = results[0], folds[0].learner, pool.sample.sessions
    known = {name: pool.score([one] * len(folds)).figures() for name, one in learner.known.items()}
    rivals = {}
    for name, score in ((name, pool.score(programs)) for name, programs in tuned.items()):
        others = score.curves_as_json() | {"replicas": replicas}
        rivals[name] = _with_figures(first.tuned[name], score.figures(), **others)
    rival = min(rivals, key=lambda name: rivals[name].cost, default=None)
    to_rival = pool.score(answers, tuned[rival]).figures().whole if rival else None
    figures = pool.score(answers).figures()
    pooled: Candidate = _with_figures(first.answer, figures, to_rival=to_rival)
    return _with_figures(
        first,
        figures,
        to_rival=to_rival,
        replicas=replicas,
        confirmed=all(one.confirmed for one in chosen),
        front=[pooled] if first.recommended else [],
        recommended=pooled if first.recommended else None,
        good=is_good(to_rival, rivals[rival], learner.good_gap) if rival and to_rival else None,
        known=known,
        tuned=rivals,
        rival=rival,
        folds=[result.answer for result in results],
    )


def _subjects(
    programs: Mapping[str, Sequence[Program]], settings: RecordedSettings, pool: _Pool
) -> list[dict[str, Any]]:
    """A subject with no held-out trial has the costs on their searched ones."""
    design, first = settings.design, pool.scorers[0]
    searched = design.searched(0)
    in_search = Sample(design, [searched], first.replayer.worst)
    held_out = {name: pool.sample.by_subject(pool.losses(own)) for name, own in programs.items()}
    costs = {
        name: in_search.by_subject(first.losses(own[0], searched)) | held_out[name]
        for name, own in programs.items()
    }
    rows = []
    for place, subject in enumerate(design.found.names):
        row = {"subject": subject, "held_out": design.holds_out and place in held_out[ANSWER]}
        row |= costs[ANSWER][place]
        row |= {f"{name} cost": costs[name][place]["cost"] for name in programs if name != ANSWER}
        for name, own in programs.items():
            prefix = "" if name == ANSWER else f"{name} "
            row |= {prefix + key: one for key, one in first.numbers_of(own[0], place).items()}
        rows.append(row)
    return rows
