"""The configuration of a problem's run."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, PrivateAttr, model_validator

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.evolution.learner import Learner, Words
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.language import Language
from gp_modulation.problems.defaults import affordable
from gp_modulation.problems.scorer import ProblemScorer
from gp_modulation.problems.traced import SUFFIX, TracedProblem
from gp_modulation.runs.settings import validate
from gp_modulation.scoring.figures import Figures
from gp_modulation.scoring.task import TaskSettings
from gp_modulation.search.mixture import Condition, check_keys, value_texts

_SOURCE = (
    "The idea is that of Nestor Caticha and Juan Pablo Neirotti, “The evolution of learning "
    "systems: to Bayes or not to be”, with this problem's learner in the place of their perceptron."
)
_RULES = (
    "A rule is a hole in the learner, which evolution fills with a formula. A program is one "
    "formula for each rule."
)
_LOSS = "What the problem's `step` returns for an example. The age counts the examples."


class ProblemTask(TaskSettings):
    """What every problem's `[task]` has. Its other keys are the problem's annotated attributes."""

    model_config = ConfigDict(extra="allow")

    held_out: float = Field(
        0.25, ge=0, lt=1, description="The share of a table's rows that the search never sees."
    )


def unknown_task_key(key: str, attributes: Collection[str]) -> InputError:
    known = (f"task.{name}" for name in dict.fromkeys([*attributes, *ProblemTask.model_fields]))
    return InputError(f"unknown key 'task.{key}': {suggestion(f'task.{key}', known)}")


def _variant_for(task: Mapping[str, Any], traced: TracedProblem) -> TracedProblem:
    built_in = traced.description.settings
    for key in task:
        if key not in built_in and key not in ProblemTask.model_fields:
            raise unknown_task_key(key, built_in)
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


class ProblemSettings(ProgramSettings):
    """A search for a problem's rules."""

    experiment: Literal["problem"] = "problem"
    problem: str = Field(
        "", description="A built-in name, `FILE.py`, `FILE.py:Class`, or a run's stored problem."
    )
    task: ProblemTask = ProblemTask()

    _traced: TracedProblem = PrivateAttr()

    @model_validator(mode="after")
    def _suits_the_learner(self) -> Self:
        """That has to wait for `with_problem`."""
        return self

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
        )

    def caveats(self, scores: Sequence[Figures]) -> list[str]:
        if any(part.cost == 0 for score in scores for part in score.parts):
            return [
                "a part costs 0, which outweighs all the others in a geometric mean; "
                "make that part harder, or add a small constant to the loss"
            ]
        return []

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

    @property
    def run_name(self) -> str:
        return self._traced.description.stem

    def with_problem(self, traced: TracedProblem) -> Self:
        """With the problem's own settings filled in, and the language resolved."""
        check_keys(self.mixture, [*traced.description.settings, *ProblemTask.model_fields])
        given = self.task.model_dump(exclude_unset=True)
        variants = [_variant_for(given | condition, traced) for condition in self.conditions]
        traced = variants[0]
        first, *others = (variant.description.settings for variant in variants)
        shared = {key: first[key] for key in first if all(o.get(key) == first[key] for o in others)}
        mixed = {key: first[key] for key in first if key in self.mixture}
        task = validate(ProblemTask, given | shared | mixed)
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
