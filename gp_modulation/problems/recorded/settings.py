"""The configuration of a run on recordings."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from gp_modulation.common.digits import counted
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.learner import Learner
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded.design import Design, Parts
from gp_modulation.problems.recorded.judge import Judge
from gp_modulation.problems.recorded.replayer import Replayer
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.problems.recorded.scorer import RecordedScorer
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.problems.recorded.words import preface, recorded_words
from gp_modulation.problems.settings import ProblemSettings, ProblemTask
from gp_modulation.problems.traced import TracedProblem
from gp_modulation.runs.settings import Section
from gp_modulation.scoring.figures import Figures
from gp_modulation.search.mixture import Condition
from gp_modulation.search.settings import Final

MAX_FOLDS = 100
BUILT_IN_KEYS = ("subject", "session", "order", "missing", "split", "held_out", "folds")
"""Those of `[task]` that a stored problem cannot change."""
_DEFAULTS = {
    "evolution.generations": 300,
    "final.within": 0.002,
    "final.check_replicas": 64,
}
_STRAY_REUSE = 0.01
"""Of the scored trials. A very short session may equal one of another study by chance."""

_Scorer = TypeVar("_Scorer", bound=RecordedScorer)
_Name = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]


class RecordedTask(ProblemTask):
    """What `[task]` has for recordings."""

    subject: _Name = Field(
        "", description="The column that says whose row it is; by default `subject`."
    )
    session: _Name = Field(
        "", description="The column of sessions; by default `session`, or else one a subject."
    )
    order: _Name = Field(
        "", description="The column that orders a session; by default `trial`, or else the file."
    )
    missing: tuple[int | float | str, ...] = Field(
        (), description='More values that mean a gap, as `[-1]`; `["choice = 0"]` for one column.'
    )
    split: _Name = Field(
        "subjects",
        description="What is held out: `subjects`, `sessions`, or rows where a column is not 0.",
    )
    held_out: float = Field(
        0.25, ge=0, lt=1, description="The share of the subjects or sessions that is held out."
    )
    folds: int = Field(
        1,
        ge=1,
        le=MAX_FOLDS,
        description="Searches, of which one holds out each subject or session.",
    )
    personal: bool = Field(False, description="Whether each subject has numbers of their own.")

    @field_validator("split")
    @classmethod
    def _in_any_case(cls, split: str) -> str:
        """Nobody means the column `subject` by that, as it would hold out all but subject 0."""
        word = split.strip().lower().removesuffix("s")
        return f"{word}s" if word in ("subject", "session") else split

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.objective != "mean":
            raise ValueError('task.objective must be "mean": all recorded trials count alike')
        if self.folds > 1 and self.split not in ("subjects", "sessions"):
            raise ValueError('task.folds needs task.split = "subjects" or "sessions"')
        return self


class RecordedFinal(Final):
    """With the last stage of a search for personal numbers."""

    personal_rounds: int = Field(
        16, ge=0, le=10_000, description="With `task.personal`, rounds of a search that fits them."
    )


class ReportSettings(Section):
    """What `gpmod report` shows."""

    names: bool = Field(
        False, description="Whether a report names the subjects, as `--names` does."
    )


class RecordedSettings(ProblemSettings):
    """A search for the rules behind recorded trials. With folds, its scorers are one search's."""

    result_record: ClassVar[type[RecordedResult]] = RecordedResult
    free_keys: ClassVar[tuple[str, ...]] = (*ProblemSettings.free_keys, "report.names")

    experiment: Literal["recordings"] = "recordings"
    task: RecordedTask = RecordedTask()
    final: RecordedFinal = RecordedFinal()
    report: ReportSettings = ReportSettings()

    _design: Design = PrivateAttr()
    _fold: int = PrivateAttr(0)

    @field_validator("mixture")
    @classmethod
    def _is_no_mixture(cls, mixture: dict[str, Any]) -> dict[str, Any]:
        if mixture:
            raise ValueError("recordings cannot be mixed; put all trials into one file")
        return mixture

    @classmethod
    def defaults_for(cls, objective: Any) -> dict[str, Any]:
        """The price of a node has to wait for the number of trials."""
        usual = super().defaults_for(None)
        return {key: usual[key] for key in usual if key != "archive.node_price"} | _DEFAULTS

    @property
    def design(self) -> Design:
        return self._design

    def with_problem(self, traced: TracedProblem) -> Self:
        settings = super().with_problem(traced)
        settings._design = Design.unpack(traced.recorded)
        return settings

    @property
    def folds(self) -> list[Self]:
        """The settings of each search."""
        copies = [self.model_copy() for _ in range(self.task.folds)]
        for fold, copy in enumerate(copies):
            copy._fold = fold
        return copies

    def _scorer_on(
        self, kind: type[_Scorer], sessions: Sessions, team: Team, fitting: Parts | None
    ) -> _Scorer:
        trace, description = self.traced.trace, self.traced.description
        examples, worst = description.settings["examples"], description.worst
        replayer = Replayer(trace, description.language, team, examples, worst)
        baseline = next(iter(description.known_programs.values()), None)
        return kind(replayer, self._design, sessions, self.task.replicas, baseline, fitting)

    def scorer(self, team: Team, held_out: bool = False) -> RecordedScorer:
        """The search's has numbers that all subjects share."""
        if not held_out:
            return self._scorer_on(RecordedScorer, self._design.searched(self._fold), team, None)
        parts = self._design.parts(self._fold, self.task.personal)
        fitting = parts if self.task.personal else None
        return self._scorer_on(RecordedScorer, parts.scored, team, fitting)

    def judge(self, team: Team) -> Judge:
        searched = self._design.searched(self._fold)
        nothing = searched.take(np.zeros(0, int))
        return self._scorer_on(Judge, searched, team, Parts(searched, nothing, searched))

    @property
    def learner(self) -> Learner:
        description = self.traced.description
        words = recorded_words(self._words(), description, self._design, self.task.personal)
        return Learner(description.language, self.scorer, description.known_programs, words)

    @property
    def preface(self) -> str:
        return preface(self.traced.description, self._design)

    @property
    def evaluation_replicas(self) -> int:
        return self.task.replicas

    def beyond(self) -> list[tuple[Condition, Self]]:
        """No session lasts longer than it did."""
        return []

    def check_new_run(self) -> None:
        """If the known programs' losses are mostly clipped, all rules would cost about the same."""
        description, scorer = self.traced.description, self.scorer(Team(1))
        known = description.known_programs
        clipped = {name: scorer.losses(one).is_clipped.mean() for name, one in known.items()}
        if clipped and min(clipped.values()) > 0.5:
            raise InputError(
                f"{min(clipped.values()):.0%} or more of the losses of the known programs count as "
                f"worst = {description.worst:g}, so all rules would cost about the same. Raise "
                "worst, or scale the loss down"
            )

    def check_is_new_to(self, run: ProgramSettings, label: str) -> None:
        assert isinstance(run, RecordedSettings)
        ours, theirs = self._design, run.design
        is_same_split = all(
            np.array_equal(getattr(ours, n), getattr(theirs, n)) for n in ("prints", "folds")
        )
        if is_same_split or not (ours.holds_out or theirs.holds_out):
            return
        is_scored = ours.is_scored(0, self.task.personal)
        reused = int((is_scored & ours.searched_by(theirs)).sum())
        if reused > _STRAY_REUSE * is_scored.sum():
            raise InputError(
                f"this task scores on {counted(reused, 'trial')} that the search of {label} saw, "
                "as if they were new. Score it on its own task, or on a file of new trials alone "
                "with task.held_out = 0"
            )

    def caveats(self, scores: Sequence[Figures]) -> list[str]:
        return []
