"""A problem as a kind of experiment, and what the commands do with its runs and programs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from gp_modulation.experiments.kind import Output, Query, ShowProgress
from gp_modulation.experiments.problem import answer, evaluation
from gp_modulation.experiments.problem.defaults import FINAL_DEFAULTS, SEARCH_DEFAULTS
from gp_modulation.experiments.problem.export import problem_module
from gp_modulation.experiments.problem.programs import problem_entries
from gp_modulation.experiments.problem.scorer import ProblemScorer
from gp_modulation.experiments.problem.settings import ProblemSettings, ProblemTask
from gp_modulation.experiments.problem.traced import SUFFIX
from gp_modulation.experiments.programs.cautions import BRIEF_LIFE
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.experiment import ProgramExperiment
from gp_modulation.experiments.programs.selection import FinalSelection
from gp_modulation.experiments.programs.validity import LONGER_LIVES, Trial
from gp_modulation.language.language import Language
from gp_modulation.language.printers import by_rule
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.report.answer import Answer
from gp_modulation.runs.configuration import override
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.score import Score
from gp_modulation.tracing.problem import MAX_EXAMPLES

if TYPE_CHECKING:
    from gp_modulation.report.contents import Contents
    from gp_modulation.report.curves import Quantities

GOOD_GAP = 0.01


class ProblemExperiment(ProgramExperiment):
    """Evolves the rules of a traced problem."""

    Settings: ClassVar = ProblemSettings
    defaults: ClassVar = {**SEARCH_DEFAULTS, **FINAL_DEFAULTS}
    engine: ClassVar[int] = 1
    noun: ClassVar[str] = "program"
    measures_key: ClassVar[str] = (
        "These are each run's best program, whose cost is better the lower it is. Its gap is how "
        "much that exceeds the first known program's, and a run is good if it matches or beats "
        "that one. A program holds if it does not break down in longer lives."
    )
    quantities_key: ClassVar[str] = (
        "A gap is how much the cost exceeds that of the first known program. "
        "loss(μ) is the mean loss at example μ."
    )

    @classmethod
    def configured(cls, folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]) -> Any:
        """Only here may `problem` name code, as the user has chosen this configuration."""
        if str(override(table, changes).get("problem")).endswith(SUFFIX):
            return cls.reopened(folder, table, changes)
        from gp_modulation.experiments.problem.loading import traced_settings

        return traced_settings(folder, table, changes)

    @classmethod
    def task_scorer(cls, settings: ProblemSettings, team: Team, held_out: bool) -> ProblemScorer:
        return ProblemScorer(settings, team, held_out)

    def compare(self, result: Record, selection: FinalSelection) -> Record:
        known = self._settings.known
        if not known:
            return {"good": None, "known": {}}
        scores = selection.held_out(list(known.values()))
        allowed = max(GOOD_GAP, result["gap_error"] or 0.0)
        return {
            "good": -result["fitness"] <= (1 + allowed) * scores[0].cost,
            "known": {name: score.figures() for name, score in zip(known, scores, strict=True)},
        }

    @classmethod
    def entries(cls, query: Query) -> list[Entry]:
        return problem_entries(query)

    @classmethod
    def for_deap(cls, program: Program, language: Language) -> Any:
        """A dict from each rule's name to its tree, even for a single rule."""
        from gp_modulation.language.primitives import to_tree

        return {rule: to_tree(tree, language) for rule, tree in by_rule(program, language).items()}

    @classmethod
    def python_module(cls, program: Program, settings: ProblemSettings) -> str:
        return problem_module(program, settings.run_language)

    @classmethod
    def task_in_words(cls, settings: ProblemSettings) -> str:
        return answer.task_in_words(settings)

    @classmethod
    def answer(cls, settings: ProblemSettings, result: Record, team: Team) -> Answer:
        return answer.answer(settings, result, cls.scorer(settings, team, held_out=True))

    @classmethod
    def rivals(cls, result: Record) -> dict[str, Record]:
        return result["known"]

    @classmethod
    def task_scores(
        cls, entries: Sequence[Entry], team: Team, part: int, reference: bool
    ) -> list[Score]:
        return evaluation.task_scores(entries, team, part, reference)

    @classmethod
    def brief_scorer(cls, settings: ProblemSettings) -> ProblemScorer:
        return ProblemScorer(
            settings.with_life(min(settings.task.examples, BRIEF_LIFE)), Team(1), True
        )

    @classmethod
    def trials(cls, settings: ProblemSettings, team: Team) -> list[Trial]:
        lives = (factor * settings.task.examples for factor in (1, *LONGER_LIVES))
        tasks = (settings.with_life(examples) for examples in lives if examples <= MAX_EXAMPLES)
        return [
            Trial({"examples": one.task.examples}, ProblemScorer(one, team, True))
            for one in tasks
            if one.task.examples <= (one.traced.held_out_trace or one.traced.trace).longest_life
        ]

    @classmethod
    def tabulated_ages(cls, task: ProblemTask) -> dict[str, int]:
        ages = (max(1, task.examples // 10), max(1, task.examples // 2), task.examples)
        return {f"loss({age})": age for age in ages}

    @classmethod
    def quantities(cls) -> "Quantities":
        from gp_modulation.experiments.problem.figures import LOSS_AGAINST_AGE

        return LOSS_AGAINST_AGE

    @classmethod
    def traits(cls, query: Query, output: Output, team: Team) -> None:
        from gp_modulation.experiments.problem.lesions import print_traits

        print_traits(query, output, team)

    @classmethod
    def trait_records(cls, entries: Sequence[Entry], team: Team) -> list[Record]:
        from gp_modulation.experiments.problem.lesions import trait_records

        return trait_records(entries, team)

    @classmethod
    def run_page(cls, run: RunDirectory, team: Team) -> "Contents":
        from gp_modulation.experiments.problem.page import run_contents

        return run_contents(run, team)

    @classmethod
    def study_page(
        cls, conditions: dict[str, list[RunDirectory]], team: Team, progress: ShowProgress
    ) -> "Contents":
        from gp_modulation.experiments.problem.page import study_contents

        return study_contents(conditions, team, progress)
