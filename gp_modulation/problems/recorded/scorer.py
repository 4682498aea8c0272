"""The scorer of recordings. A replica is a session, and no session is met twice in one score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program, expand
from gp_modulation.numerics.streams import derive_key
from gp_modulation.problems.defaults import life_work
from gp_modulation.problems.recorded.design import Design, Parts
from gp_modulation.problems.recorded.errors import Sample
from gp_modulation.problems.recorded.personal import Personal, personalised
from gp_modulation.problems.recorded.replayer import Losses, Replayer
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.pairs import TOLERANCE
from gp_modulation.scoring.score import Measure, Score
from gp_modulation.scoring.scorer import Situations
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.situations import SAMPLE_REPLICAS, situations_in

KEY = derive_key(0, "recordings")
"""Of any random numbers in the problem's code, wherever all sessions are scored."""


class RecordedScorer(LearnerScorer):
    """`costs` takes some of the sessions, with the numbers as they stand. All else takes every
    session, and personal numbers if the scorer has trials to fit those to.
    """

    steps = 0

    def __init__(
        self,
        replayer: Replayer,
        design: Design,
        sessions: Sessions,
        replicas: int,
        baseline: Program | None,
        fitting: Parts | None = None,
    ) -> None:
        self.replayer, self.sessions, self.baseline = replayer, sessions, baseline
        self.sample, self._design = Sample(design, [sessions], replayer.worst), design
        super().__init__(replayer.language, replayer.team, self.sample.examples, replicas)
        self._fitting, self._some = fitting, lru_cache(8)(sessions.sample)
        self.personal, self._scales = lru_cache(1024)(self._personal), lru_cache(256)(self._scale)

    @property
    def effort(self) -> int:
        return life_work(self.replayer.trace, len(self.sessions.rows) // self.sessions.size)

    def affordable(self, replicas: int) -> int:
        return replicas

    def costs(self, forest: Forest, key: np.uint64, replicas: int, first: int = 0) -> np.ndarray:
        some = self._some(key, replicas, first)
        self._count_steps(len(forest) * len(some.rows))
        return np.cumsum(self.replayer.totals(forest, some, key), axis=1)[:, -1] / some.trials

    def _shared(self, program: Program) -> Personal:
        subjects = len(self._design.found.names)
        return Personal(program, np.empty((0, subjects)), np.zeros(subjects))

    def _personal(self, program: Program) -> Personal:
        if not self._fitting:
            return self._shared(expand(program))
        subjects, log_loss = len(self._design.found.names), self._design.found.log_loss
        return personalised(expand(program), self.replayer, self._fitting, subjects, KEY, log_loss)

    def _losses(self, personal: Personal, sessions: Sessions) -> Losses:
        form, numbers, replayer = personal.form, personal.numbers, self.replayer
        _, (given,) = replayer.under_numbers(form, numbers[None], sessions, KEY, whole=True)
        return replayer.counted(given, sessions)

    def losses(self, program: Program, sessions: Sessions | None = None) -> Losses:
        """On its own sessions, or on others of the same subjects."""
        return self._losses(self.personal(program), sessions or self.sessions)

    def measured(self, program: Program, name: str, sessions: Sessions | None = None) -> np.ndarray:
        """A measure in each scored trial, or NaN."""
        replayer, sessions = self.replayer.measuring(name), sessions or self.sessions
        form, numbers, *_ = self.personal(program)
        _, (given,) = replayer.under_numbers(form, numbers[None], sessions, KEY, whole=True)
        return np.where(np.isfinite(given), given, np.nan).astype(float)[sessions.is_scored]

    def numbers_of(self, program: Program, subject: int) -> dict[str, float]:
        numbers = self.personal(program).numbers[:, subject].tolist()
        pairs = zip(self.replayer.personal_inputs, numbers, strict=False)
        return {atom.name: number for atom, number in pairs}

    def _scale(self, program: Program) -> float | None:
        losses = self._losses(self._shared(expand(program)), self.sessions)
        return self.sample.scale_of(losses.counted)

    def scale_of(self, program: Program) -> float | None:
        return self._scales(program)

    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]:
        curves = [self.sample.curve(self.losses(program).counted).curve for program in forest]
        return self.costs(forest, key, replicas), np.array(curves)

    def _score(self, program: Program, losses: Losses, baseline: Losses | None) -> Score:
        names, own = self._design.found.names, self.sample.by_subject(losses)
        rows: list[dict[str, Any]] = [
            {"subject": names[place], **row, **self.numbers_of(program, place)}
            for place, row in own.items()
        ]
        return replace(self.sample.score(losses, baseline), subjects=rows)

    def scores(
        self,
        programs: Sequence[Program],
        key: np.uint64,
        replicas: int,
        baseline: Program | None = None,
    ) -> list[Score]:
        baseline = baseline or self.baseline
        its_losses = self.losses(baseline) if baseline else None
        return [self._score(program, self.losses(program), its_losses) for program in programs]

    def baseline_score(self, key: np.uint64, replicas: int) -> Score:
        assert self.baseline
        return self.scores([self.baseline], key, replicas)[0]

    def measures(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[dict[str, Measure]]:
        names = self.replayer.trace.measures
        return [{n: self.sample.curve(self.measured(one, n)) for n in names} for one in programs]

    def _in_float64(self, personal: Personal, sessions: Sessions) -> Losses:
        replayer = self.replayer
        functions = replayer.functions(personal.form, list(personal.numbers[:, sessions.subjects]))
        (given,) = self.team.map(lambda some: replayer.in_float64(functions, some, KEY), [sessions])
        return replayer.counted(given, sessions)

    def reference_scores(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[Score]:
        losses = (self._in_float64(self.personal(one), self.sessions) for one in programs)
        return [self._score(one, own, None) for one, own in zip(programs, losses, strict=True)]

    def confirms(self, program: Program, key: np.uint64, replicas: int) -> bool:
        some, shared = self.sessions.sample(key, replicas), self._shared(expand(program))
        fast = self._losses(shared, some).counted
        slow = self._in_float64(shared, some).counted
        scale = self.sample.scale_of(slow) or slow.mean()
        return bool(abs(fast.mean() - slow.mean()) <= TOLERANCE * scale + 1e-6)

    def situations(self, program: Program) -> Situations:
        """In the longest sessions, for as long as all of those last."""
        some = self.sessions.take(np.arange(min(SAMPLE_REPLICAS, self.sessions.size)))
        trace, ages = self.replayer.trace, int(some.lengths[-1])
        return situations_in(Reference(trace, some.rows_at), trace.rules, program, ages, some.size)
