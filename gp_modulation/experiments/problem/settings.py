"""The configuration of a problem's run."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, PrivateAttr

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.experiments.problem.traced import SUFFIX, TracedProblem
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.settings import Section, validate
from gp_modulation.scoring.batches import MAX_REPLICAS
from gp_modulation.scoring.objective import Objective
from gp_modulation.search.mixture import (
    Condition,
    check_keys,
    task_under,
    value_texts,
)
from gp_modulation.search.settings import SearchSettings
from gp_modulation.tracing.problem import MAX_EXAMPLES


class ProblemTask(Section):
    """What every problem's `[task]` has. Its other keys are the problem's annotated attributes."""

    model_config = ConfigDict(extra="allow")

    examples: int = Field(
        100,
        ge=1,
        le=MAX_EXAMPLES,
        description="The length of a life. The problem gives the default.",
    )
    replicas: int = Field(
        64, ge=1, le=MAX_REPLICAS, description="Independent lives that a cost is averaged over."
    )
    objective: Objective = Field(
        "mean", description="How a life's losses make its cost. The problem gives the default."
    )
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


class ProblemSettings(SearchSettings):
    """A search for a problem's rules. Validation is complete only once it has the problem."""

    experiment: Literal["problem"] = "problem"
    problem: str = Field(
        "", description="A built-in name, `FILE.py`, `FILE.py:Class`, or a run's stored problem."
    )
    task: ProblemTask = ProblemTask()

    _traced: TracedProblem = PrivateAttr()

    @property
    def traced(self) -> TracedProblem:
        return self._traced

    @property
    def learner_language(self) -> Language:
        return self._traced.description.language

    @property
    def known(self) -> dict[str, Program]:
        language = self.learner_language
        return {name: read_rule(name, language) for name in language.named}

    @property
    def baseline_name(self) -> str | None:
        """What gaps are measured from."""
        return next(iter(self._traced.description.known), None)

    @property
    def task_text(self) -> str:
        description = self._traced.description
        texts = value_texts(description.settings | {"examples": self.task.examples}, self.mixture)
        texts.pop("objective", None)
        objectives = dict.fromkeys(part.task.objective for part in self.parts)
        life = [f"{texts.pop('examples')} examples", f"{' and '.join(objectives)} loss"]
        return ", ".join([description.name, *map(" = ".join, texts.items()), *life])

    def caveats(self, scores: Sequence[Record]) -> list[str]:
        """Where a cost says less than it seems to, given the figures of some scores."""
        if any(part["fitness"] == 0 for score in scores for part in score.get("parts", ())):
            return [
                "a part costs 0, which outweighs all the others in a geometric mean; "
                "make that part harder, or add a small constant to the loss"
            ]
        return []

    @property
    def task_identity(self) -> tuple[Any, ...]:
        """Equal for settings under which a program gets equal scores."""
        return self.problem, self.seed, *(part.task.model_dump_json() for part in self.parts)

    @property
    def parts(self) -> list[Self]:
        if not self.mixture:
            return [self]
        return [self._alone(condition) for condition in self.conditions]

    def with_life(self, examples: int) -> Self:
        """One task's settings for another length of life.

        Unless the problem has a trace for that length, its step does not read the length.
        """
        return self._alone({"examples": examples})

    def _alone(self, condition: Condition) -> Self:
        task = task_under(self.task, condition)
        settings = self.model_copy(update={"task": task, "mixture": {}})
        settings._traced = self._traced.under(task.model_dump()) or self._traced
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
            settings._alone(condition)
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
