"""The first paper's experiment, and what the commands do with its runs and rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from gp_modulation.experiments.kind import EvaluateOptions, Output, Query, ShowProgress
from gp_modulation.experiments.modulation import output
from gp_modulation.experiments.modulation.rules import simulated_entries
from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.experiment import ProgramExperiment
from gp_modulation.experiments.programs.selection import FinalSelection
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import bound_name, means_bound, optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.export import perceptron_module
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.score import Score

if TYPE_CHECKING:
    from gp_modulation.report.figures import Contents

GOOD_GAP = 0.04
_REFERENCE_NUMBERS = 10**8  # the check takes fewer replicas where N·P makes it slow
_FEWEST_CHECKED = 32


class Modulation(ProgramExperiment):
    """Evolves the perceptron's modulation function."""

    Settings: ClassVar = ModulationSettings
    engine: ClassVar[int] = 1

    @classmethod
    def scorer(cls, settings: ModulationSettings, team: Team, held_out: bool = False) -> Evaluator:
        return Evaluator(settings.task, team)

    def confirms(self, program: Program) -> bool:
        from gp_modulation.perceptron.reference import reference_score  # DEAP is slow to import

        task, final, team = self._settings.task, self._settings.final, self._scorer.team
        affordable = max(_FEWEST_CHECKED, _REFERENCE_NUMBERS // (task.dimension * task.examples))
        replicas = min(final.check_replicas, affordable)
        choose, check = (derive_key(self._settings.seed, use) for use in ("choose", "check"))
        (fast,) = self._scorer.scores([program], choose, final.choose_replicas)
        (slow,) = team.map(
            lambda rule: reference_score(rule, task, replicas, int(check), team.halt), [program]
        )
        return fast.agrees_with(slow)

    def compare(self, result: Record, selection: FinalSelection) -> Record:
        task = self._settings.task
        hebb, bound = selection.held_out([perceptron_rule("hebb"), optimal_rule(task)])
        return {
            "good": -result["fitness"] <= (1 + GOOD_GAP) * bound.cost,
            "hebb": hebb.figures(),
            "bound": {"name": bound_name(task), **bound.figures()},
        }

    @classmethod
    def entries(cls, query: Query) -> list[Entry]:
        return simulated_entries(query)

    @classmethod
    def depends_on_task(cls, rule: str) -> bool:
        return means_bound(rule)

    @classmethod
    def python_module(cls, program: Program, settings: ModulationSettings) -> str:
        return perceptron_module(program)

    @classmethod
    def print_result(cls, settings: ModulationSettings, result: Record) -> None:
        output.print_result(settings, result)

    @classmethod
    def scores(cls, entries: Sequence[Entry], team: Team) -> list[Score]:
        from gp_modulation.experiments.modulation.evaluation import score_entries

        return score_entries(entries, team)

    @classmethod
    def evaluate(cls, query: Query, options: EvaluateOptions, team: Team) -> None:
        from gp_modulation.experiments.modulation.evaluation import evaluate

        evaluate(cls.entries(query), options, team)

    @classmethod
    def traits(cls, query: Query, output: Output, team: Team) -> None:
        from gp_modulation.experiments.modulation.traits import print_traits

        print_traits(cls.entries(query), output, team)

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
