"""The configuration of a problem's run."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, PrivateAttr

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.experiments.problem.traced import SUFFIX, TracedProblem
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.runs.settings import Section, validate
from gp_modulation.scoring.batches import MAX_REPLICAS
from gp_modulation.search.settings import SearchSettings


class ProblemTask(Section):
    """What every problem's `[task]` has. Its other keys are the problem's annotated attributes."""

    model_config = ConfigDict(extra="allow")

    examples: int = Field(
        100, ge=1, le=10**6, description="The length of a life. The problem gives the default."
    )
    replicas: int = Field(
        64, ge=1, le=MAX_REPLICAS, description="Lives that a score is averaged over."
    )
    objective: Literal["mean", "integrated", "final"] = Field(
        "mean", description="How a life's losses make its cost. The problem gives the default."
    )
    held_out: float = Field(
        0.25, ge=0, lt=1, description="The share of a table's rows that the search never sees."
    )


def unknown_task_key(key: str, attributes: Collection[str]) -> InputError:
    known = (f"task.{name}" for name in dict.fromkeys([*attributes, *ProblemTask.model_fields]))
    return InputError(f"unknown key 'task.{key}': {suggestion(f'task.{key}', known)}")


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
    def task_identity(self) -> tuple[Any, ...]:
        """Equal for settings under which a program gets equal scores."""
        return self.problem, self.task.replicas, self.task.objective, self.seed

    @property
    def run_name(self) -> str:
        return self._traced.description.stem

    def with_problem(self, traced: TracedProblem) -> Self:
        """With the problem's own settings filled in, and the language resolved."""
        given = self.task.model_dump(exclude_unset=True)
        task = validate(ProblemTask, given | traced.description.settings)
        settings = self.model_copy(update={"problem": traced.file_name, "task": task})
        settings._traced, settings._files = traced, traced.files
        settings.resolve_language()
        return settings

    def with_files(self, folder: Path, changed: Collection[str] = ()) -> Self:
        """With the stored problem read in. Nothing is imported, whatever `problem` says."""
        if not self.problem.endswith(SUFFIX):
            raise InputError(
                f"problem = {self.problem!r:.80} is not a stored problem, and a run never imports "
                f"code; name the {SUFFIX} file in {folder}, or start anew with gpmod run"
            )
        traced = TracedProblem.read((Path() if "problem" in changed else folder) / self.problem)
        self._check_against(traced)
        return self.with_problem(traced)

    def _check_against(self, traced: TracedProblem) -> None:
        built_in = traced.description.settings
        for key, value in self.task.model_dump(exclude_unset=True).items():
            if key not in built_in and key not in ProblemTask.model_fields:
                raise unknown_task_key(key, built_in)
            if key in built_in and value != built_in[key]:
                raise InputError(
                    f"task.{key} = {json.dumps(built_in[key]):.80} is built into the stored "
                    "problem, so changing it needs the source again: give FILE.py to gpmod run, "
                    "or --config FILE.py to other commands"
                )

    def advice(self, changed: Collection[str]) -> list[str]:
        if "problem" not in changed:
            return []
        return [
            "The problem's source, table or settings have changed since this run began. "
            "Give another --out, or continue the stored problem with gpmod resume."
        ]
