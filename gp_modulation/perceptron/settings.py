"""The settings of the first paper's experiment, and the learner that they describe."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from typing import ClassVar, Literal, Self

from pydantic import Field

from gp_modulation.analysis.validity import LONGER_LIVES
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.learner import Learner
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.language import Language
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.program import Program
from gp_modulation.perceptron import bound
from gp_modulation.perceptron.analysis.lesions import hide_each_trait
from gp_modulation.perceptron.analysis.transfer import longer_lives, other_dimension
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.export import perceptron_module
from gp_modulation.perceptron.language import BAYES_LEARNERS, PAPER_TERMINALS, PERCEPTRON
from gp_modulation.perceptron.result import GOOD_GAP, ModulationResult
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.theory.environment import CURVES
from gp_modulation.perceptron.words import describe_task, words_for
from gp_modulation.scoring.figures import Estimate, Figures
from gp_modulation.search.mixture import Condition
from gp_modulation.search.settings import LanguageSettings

_HEBB: Program = (1.0,)


class PerceptronAtoms(LanguageSettings):
    """By default, evolution has the paper's atoms."""

    terminals: tuple[str, ...] = Field(
        PAPER_TERMINALS, description="The inputs that evolution may use, besides numbers."
    )
    operators: tuple[str, ...] = Field(
        PAPER_OPERATORS, description="The operators that evolution may use."
    )


def _beats_the_bound(figures: Estimate) -> bool:
    gap, error = figures.gap, figures.gap_error
    return gap is not None and error is not None and gap < -max(3 * error, 0.001)


class ModulationSettings(ProgramSettings):
    """A search for the perceptron's rule F."""

    result_record: ClassVar[type[ProgramResult]] = ModulationResult

    experiment: Literal["modulation"] = Field("modulation", description="The first paper.")
    task: Task = Task()
    language: PerceptronAtoms = PerceptronAtoms()

    @property
    def learner(self) -> Learner:
        task, tasks, in_short = self.task, self.tasks, describe_task(self.task, self.mixture)
        baseline = " or ".join(dict.fromkeys(map(bound.bound_name, tasks)))
        ages = [age for age in (task.dimension, 5 * task.dimension) if age < task.examples]
        return Learner(
            PERCEPTRON,
            scorer=lambda team, held_out: Evaluator(task, team),
            known={baseline: self.bound, "hebb": _HEBB},
            words=words_for(in_short, tasks, baseline),
            good_gap=GOOD_GAP,
            tunes_known=False,  # theory has set their numbers
            weak_baseline=bool(bound.bound_caveat(task)),
            examples_a_unit=task.dimension,
            tabulated_ages=[*ages, task.examples],
            traits=hide_each_trait,
            python_module=partial(perceptron_module, task_text=in_short, tasks=tasks),
        )

    @property
    def learner_language(self) -> Language:
        """Every rule that is read asks for it, so it should not wait for the whole learner."""
        return PERCEPTRON

    @property
    def tasks(self) -> list[Task]:
        return [part.task for part in self.parts]

    @property
    def longest_task(self) -> Task:
        """The first of the tasks with the longest life. A picture of one task shows this one."""
        return max(self.tasks, key=lambda task: task.examples)

    @property
    def bound(self) -> Program:
        """The optimal rule. It is empty if the parts of a mixture have different ones."""
        first, *others = dict.fromkeys(map(bound.optimal_rule, self.tasks))
        return () if others else first

    def with_life(self, examples: int) -> Self:
        switches = [age for age in self.task.switch_at if age <= examples]
        return self.under({"examples": examples, "switch_at": switches})

    def beyond(self) -> list[tuple[Condition, Self]]:
        """Also at another dimension."""
        lives = [
            (task, {"examples"}) for task in (self.task, *longer_lives(self.task, LONGER_LIVES))
        ]
        sizes = [(task, {"dimension", "examples"}) for task in other_dimension(self.task)]
        return [
            (t.model_dump(include=keys), self.under(t.model_dump())) for t, keys in lives + sizes
        ]

    def read(self, rule: str) -> Program:
        """The Bayesian learners and the theory's curves have names, but no formulas."""
        word = rule.strip().lower().replace("_", "-")
        if word in BAYES_LEARNERS + CURVES:
            return ()
        if bound.means_bound(rule):
            return self.bound
        try:
            return self.admit(super().read(rule))
        except InputError:
            names = (*BAYES_LEARNERS, *CURVES, "bound")
            for name in get_close_matches(word[:100], names, n=1, cutoff=0.8):
                raise InputError(f"unknown rule '{rule.strip()}': did you mean '{name}'?") from None
            raise

    def admit(self, program: Program) -> Program:
        for task in self.tasks:
            task.admit(program)
        return program

    def caveats(self, scores: Sequence[Figures]) -> list[str]:
        """Where the bound is not the best that a rule can do."""
        found = [*map(bound.bound_caveat, self.tasks), *map(bound.objective_caveat, self.tasks)]
        parts = [part for score in scores for part in score.by_part]
        if not any(found) and any(map(_beats_the_bound, parts)):
            found.append(bound.BEATEN)
        if not self.bound:
            found.append(
                "each part's bound is made for that part alone, so no one rule can match all"
            )
        return list(dict.fromkeys(filter(None, found)))

    @property
    def founders(self) -> list[Program]:
        """`bound` may be among them, unless it needs to be told what no rule can know."""
        rules = self.evolution.start_from
        if any(map(bound.means_bound, rules)):
            if any(task.teacher_moves for task in self.tasks):
                raise InputError(
                    "start_from: the bound for a moving teacher is no rule that can evolve"
                )
            if not self.bound:
                raise InputError("start_from: each part of this mixture has a bound of its own")
        for rule in rules:
            if not self.read(rule):
                raise InputError(f"start_from: '{rule}' is not a program")
        return list(map(self.read, rules))
