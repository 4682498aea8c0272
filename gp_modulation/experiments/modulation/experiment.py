"""The first paper's experiment, and what the commands do with its runs and rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.kind import EvaluateOptions, Output, Query, ShowProgress
from gp_modulation.experiments.modulation import answer
from gp_modulation.experiments.modulation.rules import simulated_entries
from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.cautions import (
    BRIEF_LIFE,
    warn_of_rounding,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.evaluation import score_entries
from gp_modulation.experiments.programs.experiment import ProgramExperiment
from gp_modulation.experiments.programs.selection import FinalSelection
from gp_modulation.experiments.programs.validity import LONGER_LIVES, Trial
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.transfer import longer_lives, other_dimension
from gp_modulation.perceptron.bound import bound_caveat, means_bound
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.export import perceptron_module
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.report.answer import Answer
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.score import Score

if TYPE_CHECKING:
    from gp_modulation.report.contents import Contents
    from gp_modulation.report.curves import Quantities

GOOD_GAP = 0.04


class Modulation(ProgramExperiment):
    """Evolves the perceptron's modulation function."""

    Settings: ClassVar = ModulationSettings
    engine: ClassVar[int] = 1
    noun: ClassVar[str] = "rule"
    measures_key: ClassVar[str] = (
        "These are each run's best rule, whose cost is better the lower it is. Its gap is how much "
        f"that exceeds the bound's, and a run is good within {GOOD_GAP:.0%}. A rule holds if it "
        "does not break down beyond its training."
    )
    quantities_key: ClassVar[str] = (
        "A gap is how much the cost exceeds that of the bound, the best rule that theory gives. "
        "e_g(μ) is the share of new examples that the student gets wrong after learning μ."
    )

    @classmethod
    def task_scorer(cls, settings: ModulationSettings, team: Team, held_out: bool) -> Evaluator:
        return Evaluator(settings.task, team)

    def compare(self, result: Record, selection: FinalSelection) -> Record:
        (hebb,), bound = (
            selection.held_out([perceptron_rule("hebb")]),
            selection.held_out_baseline(),
        )
        return {
            "good": -result["fitness"] <= (1 + GOOD_GAP) * bound.cost,
            "hebb": hebb.figures(),
            "bound": {"name": self._settings.baseline_name, **bound.figures()},
        }

    @classmethod
    def entries(cls, query: Query) -> list[Entry]:
        return simulated_entries(query)

    @classmethod
    def depends_on_task(cls, rule: str) -> bool:
        return means_bound(rule)

    @classmethod
    def python_module(cls, program: Program, settings: ModulationSettings) -> str:
        return perceptron_module(program, settings.task_text, [p.task for p in settings.parts])

    @classmethod
    def task_in_words(cls, settings: ModulationSettings) -> str:
        return answer.task_in_words(settings)

    @classmethod
    def answer(cls, settings: ModulationSettings, result: Record, team: Team) -> Answer:
        return answer.answer(settings, result, cls.scorer(settings, team, held_out=True))

    @classmethod
    def rivals(cls, result: Record) -> dict[str, Record]:
        return {"hebb": result["hebb"], result["bound"]["name"]: result["bound"]}

    @classmethod
    def advice(cls, settings: ModulationSettings, result: Record) -> list[tuple[str, str]]:
        can_reach_bound = settings.bound and not settings.longest_task.teacher_moves
        if settings.evolution.scheme == "paper" and can_reach_bound and not result["good"]:
            return [("gpmod run archive", "our search; the paper's stalls on most seeds")]
        if result.get("validity", {}).get("holds") is False and not settings.mixture:
            return [("gpmod run robust", "a rule for longer lives and noisy labels, in minutes")]
        return []

    @classmethod
    def task_scores(
        cls, entries: Sequence[Entry], team: Team, part: int, reference: bool
    ) -> list[Score]:
        from gp_modulation.experiments.modulation.evaluation import task_scores

        return task_scores(entries, team, part, reference)

    @classmethod
    def brief_scorer(cls, settings: ModulationSettings) -> Evaluator:
        examples = min(settings.task.examples, BRIEF_LIFE)
        return Evaluator(settings.task.model_copy(update={"examples": examples}), Team(1))

    @classmethod
    def trials(cls, settings: ModulationSettings, team: Team) -> list[Trial]:
        own = settings.task
        tasks = [own, *longer_lives(own, LONGER_LIVES), *other_dimension(own)]
        return [
            Trial(
                {"dimension": task.dimension, "examples": task.examples}
                if task.dimension != own.dimension
                else {"examples": task.examples},
                Evaluator(task, team),
                weak_baseline=bool(bound_caveat(task)),
            )
            for task in tasks
        ]

    @classmethod
    def tabulated_ages(cls, task: Task) -> dict[str, int]:
        ages = [age for age in (task.dimension, 5 * task.dimension) if age < task.examples]
        return {f"e_g({age})": age for age in (*ages, task.examples)}

    @classmethod
    def quantities(cls) -> "Quantities":
        from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME

        return ERROR_AGAINST_TIME

    @classmethod
    def examples_a_unit(cls, task: Task) -> int:
        return task.dimension

    @classmethod
    def transfer(cls, query: Query, options: EvaluateOptions, team: Team) -> None:
        from gp_modulation.experiments.modulation.evaluation import print_transfer

        entries = cls.entries(query)
        if options.plot or options.reference or not all(entry.program for entry in entries):
            raise InputError("--transfer takes programs only, and neither --plot nor --reference")
        print_transfer(entries, cls.transfer_records(entries, team), options.as_json)

    @classmethod
    def transfer_records(cls, entries: Sequence[Entry], team: Team) -> list[Record]:
        from gp_modulation.experiments.modulation.evaluation import transfer_records

        for entry in entries:
            if not entry.program:
                raise InputError(f"'{entry.label}' is not a program, so it cannot be transferred")
        warn_of_unlike_tasks(entries)
        warn_of_rounding(cls, entries)
        return transfer_records(entries, score_entries(cls, entries, team), team)

    @classmethod
    def trait_records(cls, entries: Sequence[Entry], team: Team) -> list[Record]:
        from gp_modulation.experiments.modulation.traits import trait_records

        return trait_records(entries, team)

    @classmethod
    def traits(cls, query: Query, output: Output, team: Team) -> None:
        from gp_modulation.experiments.modulation.traits import print_traits

        print_traits(query, output, team)

    @classmethod
    def run_page(cls, run: RunDirectory, team: Team) -> "Contents":
        from gp_modulation.experiments.modulation.page import run_contents

        return run_contents(run, team)

    @classmethod
    def study_page(
        cls, conditions: dict[str, list[RunDirectory]], team: Team, progress: ShowProgress
    ) -> "Contents":
        from gp_modulation.experiments.modulation.page import study_contents

        return study_contents(conditions, team, progress)
