"""The configuration of the first paper's experiment."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from gp_modulation.common.errors import InputError
from gp_modulation.language.language import Language
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.perceptron.bound import (
    BEATEN,
    bound_caveat,
    bound_name,
    means_bound,
    objective_caveat,
    optimal_rule,
)
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.experiment import Record
from gp_modulation.search.mixture import (
    check_keys,
    task_under,
    value_texts,
)
from gp_modulation.search.settings import LanguageSettings, SearchSettings


def describe_task(task: Task, mixture: Mapping[str, list[Any]] | None = None) -> str:
    """The dimension, the life, and whatever else is not the paper's."""
    always = task.model_dump(include={"dimension", "examples"})
    values = always | task.model_dump(exclude_defaults=True, exclude={"replicas"})
    texts = value_texts(values, mixture or {})
    size, life = texts.pop("dimension"), texts.pop("examples")
    return ", ".join([f"N = {size}", f"{life} examples", *map(" = ".join, texts.items())])


class PerceptronAtoms(LanguageSettings):
    """By default, evolution has the paper's atoms."""

    terminals: tuple[str, ...] = Field(
        PAPER_TERMINALS, description="The inputs that evolution may use, besides numbers."
    )
    operators: tuple[str, ...] = Field(
        PAPER_OPERATORS, description="The operators that evolution may use."
    )


def _beats_the_bound(figures: Record) -> bool:
    gap, error = figures.get("gap"), figures.get("gap_error")
    return gap is not None and error is not None and gap < -max(3 * error, 0.001)


class ModulationSettings(SearchSettings):
    """A search for the perceptron's rule F."""

    experiment: Literal["modulation"] = Field("modulation", description="The first paper.")
    task: Task = Task()
    language: PerceptronAtoms = PerceptronAtoms()

    @property
    def learner_language(self) -> Language:
        return PERCEPTRON

    @property
    def parts(self) -> list[Self]:
        if not self.mixture:
            return [self]
        tasks = (task_under(self.task, condition) for condition in self.conditions)
        return [self.model_copy(update={"task": task, "mixture": {}}) for task in tasks]

    @property
    def longest_task(self) -> Task:
        """The first of the tasks with the longest life. A picture of one task shows this one."""
        return max((part.task for part in self.parts), key=lambda task: task.examples)

    @property
    def task_identity(self) -> tuple[Any, ...]:
        """Equal for settings under which a rule gets equal scores."""
        return *(part.task for part in self.parts), self.seed

    @property
    def task_text(self) -> str:
        return describe_task(self.task, self.mixture)

    @property
    def baseline_name(self) -> str:
        """What gaps are measured from."""
        return " or ".join(dict.fromkeys(bound_name(part.task) for part in self.parts))

    def caveats(self, scores: Sequence[Record]) -> list[str]:
        """Where the bound is not the best that a rule can do, given the figures of some scores."""
        found = [bound_caveat(part.task) for part in self.parts]
        found += [objective_caveat(part.task) for part in self.parts]
        parts = [part for score in scores for part in score.get("parts", [score])]
        if not any(found) and any(map(_beats_the_bound, parts)):
            found.append(BEATEN)
        if not self.bound:
            found.append(
                "each part's bound is made for that part alone, so no one rule can match all"
            )
        return list(dict.fromkeys(filter(None, found)))

    @property
    def bound(self) -> Program:
        """The optimal rule. It is empty if the parts of a mixture have different ones."""
        first, *others = dict.fromkeys(optimal_rule(part.task) for part in self.parts)
        return () if others else first

    def admit(self, program: Program) -> Program:
        """The program, if it reads only what every part offers."""
        for part in self.parts:
            part.task.admit(program)
        return program

    @property
    def founders(self) -> list[Program]:
        """`bound` may be among them, unless it needs to be told what no rule can know."""
        rules = self.evolution.start_from
        if any(map(means_bound, rules)):
            if any(part.task.teacher_moves for part in self.parts):
                raise InputError(
                    "start_from: the bound for a moving teacher is no rule that can evolve"
                )
            if not self.bound:
                raise InputError("start_from: each part of this mixture has a bound of its own")
        return [
            self.bound if means_bound(rule) else read_rule(rule, self.run_language)
            for rule in rules
        ]

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        check_keys(self.mixture, Task.model_fields)
        self.resolve_language()
        self.admit(sum(self.founders, tuple(self.listed_atoms)))
        return self
