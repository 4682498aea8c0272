"""The configuration of a problem's run."""

import json
import math
from collections.abc import Collection, KeysView, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, PrivateAttr, model_validator

from gp_modulation.common.callers import worded
from gp_modulation.common.digits import counted
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.evolution.learner import Learner, Words
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.language import Language
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.problems.defaults import affordable, search_defaults
from gp_modulation.problems.scorer import ProblemScorer
from gp_modulation.problems.traced import SUFFIX, TracedProblem
from gp_modulation.runs.settings import validate
from gp_modulation.scoring.figures import Figures
from gp_modulation.scoring.task import TaskSettings
from gp_modulation.search.mixture import Condition, check_keys, value_texts
from gp_modulation.search.settings import LanguageSettings

_SOURCE = (
    "The idea is that of Nestor Caticha and Juan Pablo Neirotti, “The evolution of learning "
    "systems: to Bayes or not to be”, with this problem's learner in the place of their perceptron."
)
_RULES = (
    "A rule is a hole in the learner, which evolution fills with a formula. A program is one "
    "formula for each rule."
)
_ON_ROWS = "The lives meet held-out rows, and an error also covers which rows those happen to be."
_CLIPPING_LIVES = 32
_LOSS = "What the problem's `step` returns for an example. The age counts the examples."


class ProblemTask(TaskSettings):
    """What every problem's `[task]` has. Its other keys are the problem's annotated attributes."""

    model_config = ConfigDict(extra="allow")

    held_out: float = Field(
        0.25, ge=0, lt=1, description="The share of a table's rows that the search never sees."
    )


class ProblemLanguage(LanguageSettings):
    """A problem's inputs may be exactly 0, so its rules need x/|x| without its pole."""

    operators: tuple[str, ...] = Field(
        (*LanguageSettings().operators, "sign"),
        description="The operators that evolution may use.",
    )


def unknown_task_key(key: str, keys: Collection[str]) -> InputError:
    known = (f"task.{name}" for name in dict.fromkeys(keys))
    return InputError(f"unknown key 'task.{key}': {suggestion(f'task.{key}', known)}")


def _variant_for(
    task: Mapping[str, Any], traced: TracedProblem, task_keys: Collection[str]
) -> TracedProblem:
    built_in = traced.description.settings
    for key in task:
        if key not in built_in and key not in task_keys:
            raise unknown_task_key(key, [*built_in, *task_keys])
    if variant := traced.under(task):
        return variant
    differing = [key for key in built_in if task.get(key, built_in[key]) != built_in[key]]
    key = next((key for key in differing if not traced.under({key: task[key]})), differing[0])
    raise InputError(
        f"task.{key} = {json.dumps(built_in[key]):.80} is built into the stored problem, so "
        "changing it needs the source again: give "
        + worded(
            "FILE.py to gpmod run, or --config FILE.py to other commands",
            "the problem itself to evolve, or as problem= to other functions",
        )
    )


def _reuse_of_rows(ours: TracedProblem, theirs: TracedProblem) -> str | None:
    if ours.file_name == theirs.file_name or not ours.split:
        return None
    if theirs.split:
        count = ours.split.reused_from(theirs.split)
        return f"this task scores on {counted(count, 'row')}" if count else None
    # Format 2 split a table in another way, and kept only its name.
    is_same = ours.description.table_name == theirs.description.table_name
    return "this task may score on rows" if ours.held_out_trace and is_same else None


def _check_clipping(part: "ProblemSettings") -> None:
    """If the known programs' losses are mostly clipped, all rules would cost about the same."""
    description = part.traced.description
    known = description.known_programs
    if not known:
        return
    scorer = ProblemScorer(part.traced, part.task, Team(1), held_out=False)
    scores = scorer.scores(list(known.values()), derive_key(0, "clipping"), _CLIPPING_LIVES)
    name, score = min(zip(known, scores, strict=True), key=lambda pair: pair[1].clipped)
    if not score.figures().is_mostly_clipped:
        return
    typical = scorer.typical_loss(known[name])
    raise InputError(
        f"{score.clipped:.0%} of the losses of the known program {name} count as worst = "
        f"{description.worst:g}, so all rules would cost about the same. "
        + (
            f"Their median is {typical:.3g}: raise worst well above that, or scale the loss down"
            if math.isfinite(typical)
            else "They overflow, or are not numbers: give it a smaller rate, or mend the loss"
        )
    )


class ProblemSettings(ProgramSettings):
    """A search for a problem's rules."""

    experiment: Literal["problem", "recordings"] = "problem"
    problem: str = Field(
        "", description="A built-in name, `FILE.py`, `FILE.py:Class`, or a run's stored problem."
    )
    task: ProblemTask = ProblemTask()
    language: ProblemLanguage = ProblemLanguage()

    _traced: TracedProblem = PrivateAttr()

    @model_validator(mode="after")
    def _suits_the_learner(self) -> Self:
        """That has to wait for `with_problem`."""
        return self

    @classmethod
    def task_keys(cls) -> KeysView[str]:
        """Those of `[task]` that are no attributes of a problem, and `examples`."""
        return type(cls.model_fields["task"].default).model_fields.keys()

    @classmethod
    def defaults_for(cls, objective: Any) -> dict[str, Any]:
        return search_defaults(objective)

    @property
    def traced(self) -> TracedProblem:
        return self._traced

    @property
    def learner(self) -> Learner:
        description, scorer = (
            self._traced.description,
            partial(ProblemScorer, self._traced, self.task),
        )
        return Learner(description.language, scorer, description.known_programs, self._words())

    @property
    def learner_language(self) -> Language:
        """Every rule that is read asks for it, so it should not wait for the whole learner."""
        return self._traced.description.language

    def _words(self) -> Words:
        description = self._traced.description
        texts = value_texts(description.settings | {"examples": self.task.examples}, self.mixture)
        texts.pop("objective", None)
        objectives = dict.fromkeys(part.task.objective for part in self.parts)
        life = [f"{texts.pop('examples')} examples", f"{' and '.join(objectives)} loss"]
        in_short = ", ".join([description.name, *map(" = ".join, texts.items()), *life])
        (about, *symbols), rules = description.paragraphs, description.rules.items()
        inputs = " ".join(f"{rule} may read {', '.join(own) or 'nothing'}." for rule, own in rules)
        return Words(
            task=f"The problem is {in_short}. {about}".strip(),
            task_in_short=in_short,
            symbols=symbols,
            loss_sentence="the loss that `step` returns is {}",
            terms={"rule, program": _RULES, "inputs": inputs, "loss": _LOSS},
            source=_SOURCE,
            on_errors=_ON_ROWS if self._traced.held_out_trace else "",
        )

    @property
    def task_identity(self) -> tuple[Any, ...]:
        return self.problem, *super().task_identity

    @property
    def evaluation_replicas(self) -> int:
        most = super().evaluation_replicas
        return min(affordable(most, part.traced.trace, part.task.examples) for part in self.parts)

    def under(self, condition: Condition) -> Self:
        """A length of life that has no trace of its own is one that the step does not read."""
        settings = super().under(condition)
        settings._traced = self._traced.under(settings.task.model_dump()) or self._traced
        return settings

    def beyond(self) -> list[tuple[Condition, Self]]:
        """Without the lives that cannot be lived, as past the end of the problem's data."""
        own, *longer = super().beyond()
        return [own, *(one for one in longer if one[1].task.examples <= one[1].traced.longest_life)]

    def check_new_run(self) -> None:
        for part in self.parts:
            _check_clipping(part)

    def check_is_new_to(self, run: ProgramSettings, label: str) -> None:
        assert isinstance(run, ProblemSettings)
        for ours, theirs in product(self.parts, run.parts):
            if reuse := _reuse_of_rows(ours.traced, theirs.traced):
                raise InputError(
                    f"{reuse} that the search of {label} saw, as if they were new. Score it on its "
                    "own task, or on a table of new rows alone with task.held_out = 0"
                )

    def caveats(self, scores: Sequence[Figures]) -> list[str]:
        """No new run meets a held-out row twice, but one of format 2 may."""
        if all(part.task.examples <= part.traced.longest_life for part in self.parts):
            return []
        return ["this run's lives meet held-out rows again, so its costs are too low: run it anew"]

    @property
    def run_name(self) -> str:
        return self._traced.description.stem

    def with_problem(self, traced: TracedProblem) -> Self:
        """With the problem's own settings filled in, and the language resolved."""
        check_keys(self.mixture, [*traced.description.settings, *self.task_keys()])
        given = self.task.model_dump(mode="json", exclude_unset=True)
        variants = [_variant_for(given | one, traced, self.task_keys()) for one in self.conditions]
        traced = variants[0]
        first, *others = (variant.description.settings for variant in variants)
        shared = {key: first[key] for key in first if all(o.get(key) == first[key] for o in others)}
        mixed = {key: first[key] for key in first if key in self.mixture}
        task = validate(type(self.task), given | shared | mixed)
        settings = self.model_copy(update={"problem": traced.file_name, "task": task})
        settings._traced, settings._files = traced, traced.files
        for condition in self.conditions:
            settings.under(condition)
        settings.resolve_language()
        return settings

    def with_files(self, folder: Path, changed: Collection[str] = ()) -> Self:
        """With the stored problem read in. Nothing is imported, whatever `problem` says."""
        if not self.problem.endswith(SUFFIX):
            raise InputError(
                f"problem = {self.problem!r:.80} is not a stored problem, and a run never imports "
                f"code; name the {SUFFIX} file in {folder}, or start anew with "
                + worded("gpmod run", "evolve")
            )
        traced = TracedProblem.read((Path() if "problem" in changed else folder) / self.problem)
        return self.with_problem(traced)

    def advice(self, changed: Collection[str]) -> list[str]:
        if "problem" not in changed:
            return []
        return [
            "The problem's source, table or settings have changed since this run began. "
            + worded(
                "Give another --out, or continue the stored problem with gpmod resume.",
                "Give another out=, or continue the stored one with evolve(run, resume=True).",
            )
        ]
