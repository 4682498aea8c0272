"""The configuration of the first paper's experiment."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gp_modulation.common.errors import InputError
from gp_modulation.language.language import Language
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.perceptron.bound import means_bound, optimal_rule
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON
from gp_modulation.perceptron.task import Task
from gp_modulation.search.settings import LanguageSettings, SearchSettings


class PerceptronAtoms(LanguageSettings):
    """By default, evolution has the paper's atoms."""

    terminals: tuple[str, ...] = Field(
        PAPER_TERMINALS, description="The variables that evolution may use, besides numbers."
    )
    operators: tuple[str, ...] = Field(
        PAPER_OPERATORS, description="The operators that evolution may use."
    )


class ModulationSettings(SearchSettings):
    """A search for the perceptron's rule F."""

    experiment: Literal["modulation"] = Field("modulation", description="The first paper.")
    task: Task = Task()
    language: PerceptronAtoms = PerceptronAtoms()

    @property
    def learner_language(self) -> Language:
        return PERCEPTRON

    @property
    def task_identity(self) -> tuple[Task, int]:
        """Equal for settings under which a rule gets equal scores."""
        return self.task, self.seed

    @property
    def founders(self) -> list[Program]:
        """`bound` may be among them, unless it needs to be told the true overlap."""
        rules = self.evolution.start_from
        if self.task.teacher_moves and any(map(means_bound, rules)):
            raise InputError(
                "start_from: the bound for a moving teacher is no rule that can evolve"
            )
        return [
            optimal_rule(self.task) if means_bound(rule) else read_rule(rule, self.run_language)
            for rule in rules
        ]

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        self.resolve_language()
        for program in (tuple(self.listed_atoms), *self.founders):
            self.task.admit(program)
        return self
