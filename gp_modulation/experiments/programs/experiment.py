"""An experiment that evolves programs: a step breeds and scores one generation."""

import logging
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import as_list
from gp_modulation.experiments.kind import EvaluateOptions, ExperimentKind, Query, ShowOptions
from gp_modulation.experiments.programs import evaluation
from gp_modulation.experiments.programs.cautions import (
    warn_of_rounding,
    warn_of_search_replicas,
    warn_of_search_settings,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.comparison import compare
from gp_modulation.experiments.programs.entries import Entry, stored_text
from gp_modulation.experiments.programs.output import print_outcome
from gp_modulation.experiments.programs.selection import FinalSelection
from gp_modulation.experiments.programs.validity import Trial, validity
from gp_modulation.experiments.registry import kind_of, run_settings
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import definitions_in, program_text
from gp_modulation.language.program import Program, expand
from gp_modulation.parallel.team import Team
from gp_modulation.report.formats import written
from gp_modulation.report.terminal import brief
from gp_modulation.runs.configuration import override
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.runs.experiment import Arrays, Record, Step
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture
from gp_modulation.scoring.score import Score
from gp_modulation.search.advice import idle_ranks_advice
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.islands import Islands
from gp_modulation.search.mainland import Mainland
from gp_modulation.search.paper import PaperScheme

if TYPE_CHECKING:
    from gp_modulation.report.curves import Quantities

_SCHEMES: dict[str, Any] = {"paper": PaperScheme, "archive": ArchiveScheme}

log = logging.getLogger(__name__)


class ProgramExperiment(ExperimentKind):
    """A subclass adds the learner: its scorer, and what its results are compared with."""

    noun: ClassVar[str]
    """What a table calls a program."""
    quantities_key: ClassVar[str]
    """What the columns of `gpmod evaluate` mean, besides fitness."""
    length_key: ClassVar[str] = "evolution.generations"
    free_keys: ClassVar[tuple[str, ...]] = ("store.populations_every",)

    def __init__(self, settings: Any, team: Team) -> None:
        evolution = settings.evolution
        examples = sum(part.task.examples for part in settings.parts)
        require_memory(
            math.ceil(evolution.islands / team.ranks)
            * evolution.population
            * 32
            * (examples + evolution.max_nodes),
            f"evolution.population = {evolution.population:,} with task.examples = {examples:,}",
        )
        self.files = settings.files
        self._settings, self._scorer = settings, self.scorer(settings, team)
        scheme = partial(_SCHEMES[evolution.scheme], settings)
        self._search: Mainland | Islands
        if evolution.islands == 1:
            self._search = Mainland(settings, scheme(self._scorer, team), team)
        else:
            self._search = Islands(
                settings, lambda crew: scheme(self.scorer(settings, crew), crew), team
            )
        effort = self._scorer.replicas * self._scorer.effort
        if advice := idle_ranks_advice(evolution, effort, team.ranks):
            log.warning(advice)

    @classmethod
    @abstractmethod
    def task_scorer(cls, settings: Any, team: Team, held_out: bool) -> LearnerScorer:
        """What `scorer` gives for settings without a mixture."""

    @classmethod
    def scorer(cls, settings: Any, team: Team, held_out: bool = False) -> LearnerScorer:
        """The search's scorer, or the one for any data that is kept from the search."""
        parts = [cls.task_scorer(part, team, held_out) for part in settings.parts]
        return Mixture(parts, settings.conditions) if settings.mixture else parts[0]

    @abstractmethod
    def compare(self, result: Record, selection: FinalSelection) -> Record:
        """The result's `good`, and the figures of the programs that it is shown beside."""

    @classmethod
    @abstractmethod
    def rivals(cls, result: Record) -> dict[str, Record]:
        """The figures that `compare` put into a result, by the name of their program."""

    @classmethod
    def print_tables(cls, settings: Any, result: Record) -> None:
        print_outcome(settings, result, cls.rivals(result), cls.noun)

    @classmethod
    @abstractmethod
    def entries(cls, query: Query) -> list[Entry]:
        """What each of the query's rules stands for."""

    @classmethod
    @abstractmethod
    def task_scores(
        cls, entries: Sequence[Entry], team: Team, part: int, reference: bool
    ) -> list[Score]:
        """What `gpmod evaluate` finds for entries on one task, which is this part of a mixture."""

    @classmethod
    @abstractmethod
    def brief_scorer(cls, settings: Any) -> LearnerScorer:
        """For a quick check in float64: one task's scorer, for the start of a long life only."""

    @classmethod
    @abstractmethod
    def trials(cls, settings: Any, team: Team) -> list[Trial]:
        """One task, and then those beyond it on which a run's rule is tried."""

    @classmethod
    @abstractmethod
    def tabulated_ages(cls, task: Any) -> dict[str, int]:
        """The ages at which a table gives the learning curve, by heading."""

    @classmethod
    @abstractmethod
    def quantities(cls) -> "Quantities":
        """What the axes of learning curves show."""

    @classmethod
    def examples_a_unit(cls, task: Any) -> int:
        """Of time, on those axes."""
        return 1

    @classmethod
    @abstractmethod
    def python_module(cls, program: Program, settings: Any) -> str:
        """The program as source that needs only NumPy."""

    @classmethod
    def for_deap(cls, program: Program, language: Language) -> Any:
        """The program as the Python API gives it."""
        from gp_modulation.language.primitives import to_tree  # DEAP is slow to import

        return to_tree(program, language)

    @classmethod
    def depends_on_task(cls, rule: str) -> bool:
        """Whether the program that a RULE stands for changes with the task."""
        return False

    def start(self) -> None:
        settings = self._settings
        listed, language = settings.listed_atoms, settings.run_language
        if idle := sorted(atom.name for atom in listed if atom not in settings.usable_atoms):
            log.warning(f"{', '.join(idle)} cannot appear: vectors need dot, and a vector terminal")
        in_use = definitions_in(sum(settings.founders, tuple(listed)), language)
        for atom in language.definitions:
            if not atom.built_in and atom.text not in in_use:
                key = "language.operators" if atom.arguments else "language.terminals"
                log.warning(f"{atom!r} is defined, but cannot appear: add it to {key}")

    def advance(self, state: Any, done: int, most: int) -> list[Step]:
        return self._search.advance(state, done, most)

    def selection(self) -> FinalSelection:
        held_out = self.scorer(self._settings, self._scorer.team, held_out=True)
        return FinalSelection(self._settings, self._scorer, held_out)

    def finish(self, state: Any) -> Record:
        selection, with_front = self.selection(), self._settings.evolution.scheme == "archive"
        result = selection.result(self._search.finalists(state), with_front)
        text = result["recommended"]["program"] if with_front else result["best_program"]
        trials_of = partial(self.trials, team=self._scorer.team)
        holds = validity(
            parse_program(text, self._settings.run_language), self._settings, trials_of
        )
        return result | self.compare(result, selection) | {"validity": holds}

    def pack(self, state: Any) -> Arrays:
        return self._search.pack(state) if state else {}

    def unpack(self, arrays: Arrays) -> Any:
        return self._search.unpack(arrays) if arrays else None

    @staticmethod
    def describe(record: Record) -> str:
        return f"lowest cost {brief(-record['best_fitness'])}, {record['best_size']} nodes"

    @staticmethod
    def measures(result: Record) -> Record:
        short = {"recommended_size": result["recommended"]["size"]} if "front" in result else {}
        holds = {"holds": result["validity"]["holds"]} if "validity" in result else {}
        return {key: result[key] for key in ("fitness", "gap", "size", "good")} | short | holds

    @classmethod
    def validated(cls, table: Mapping[str, Any]) -> Any:
        return super().validated(with_runs_spelt_out(table))

    @classmethod
    def written(cls, entry: Entry, form: str) -> str:
        """As `gpmod show --format` prints it."""
        as_python = partial(cls.python_module, settings=entry.settings)
        return written(entry.program, entry.settings.run_language, form, as_python)

    @classmethod
    def scores(cls, entries: Sequence[Entry], team: Team) -> list[Score]:
        """What `gpmod evaluate` finds, for a caller that may ask again and again."""
        warn_of_unlike_tasks(entries)
        scores = evaluation.score_entries(cls, entries, team)
        warn_of_rounding(cls, entries, in_haste=True)
        return scores

    @classmethod
    def evaluate(cls, query: Query, options: EvaluateOptions, team: Team) -> None:
        warn_of_search_replicas(query)
        warn_of_search_settings(query)
        if options.varied or any(map(holds_study, query.rules)):
            if options.transfer:
                raise InputError("--transfer chooses its own tasks, so give no --vary or study")
            compare(cls, query, options, team)
        elif options.transfer:
            cls.transfer(query, options, team)
        else:
            evaluation.evaluate(cls, query, options, team)

    @classmethod
    def transfer(cls, query: Query, options: EvaluateOptions, team: Team) -> None:
        cls.transfer_records(cls.entries(query), team)

    @classmethod
    def transfer_records(cls, entries: Sequence[Entry], team: Team) -> list[Record]:
        """What `gpmod evaluate --transfer --json` prints."""
        raise InputError(
            worded(
                "--transfer is for the perceptron; use --vary task.KEY=A,B",
                "transfer is for the perceptron; call evaluate with other settings",
            )
        )

    @classmethod
    @abstractmethod
    def trait_records(cls, entries: Sequence[Entry], team: Team) -> list[Record]:
        """What `gpmod traits --json` prints."""

    @classmethod
    def show(cls, query: Query, options: ShowOptions, team: Team) -> None:
        from gp_modulation.experiments.programs.show import show

        show(cls, query, options, team)


def stored_program(
    run: RunDirectory, generation: int | None = None, recommended: bool = False
) -> tuple[Program, Any]:
    """A run's program, as `stored_text` chooses it, and the run's settings."""
    if not issubclass(kind_of(run.table()), ProgramExperiment):
        raise InputError(f"{run.path} is not a run of programs, so it holds no rule")
    settings = run_settings(run)
    return parse_program(stored_text(run, generation, recommended), settings.run_language), settings


def with_runs_spelt_out(table: Mapping[str, Any]) -> Mapping[str, Any]:
    """A run in `start_from` gives way to its best program, so that the new run stands alone."""
    evolution = table.get("evolution")
    rules = evolution.get("start_from") if isinstance(evolution, dict) else None
    if not isinstance(rules, list | tuple | str | int | float):
        return table

    def spelt_out(rule: str) -> str:
        if not holds_run(rule):
            return rule
        program, settings = stored_program(RunDirectory(rule))
        return program_text(expand(program, keep_built_in=True), settings.run_language)

    return override(
        table, {"evolution.start_from": [spelt_out(str(rule)) for rule in as_list(rules)]}
    )
