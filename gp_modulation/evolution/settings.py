"""The settings of a search for one learner's programs."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import model_validator

from gp_modulation.analysis.validity import LONGER_LIVES
from gp_modulation.evolution.learner import Learner
from gp_modulation.evolution.reading import stored_program
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.language.language import Language
from gp_modulation.language.printers import program_text
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.scoring.figures import Figures
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture
from gp_modulation.scoring.task import MAX_EXAMPLES
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.mixture import Condition, check_keys, task_under
from gp_modulation.search.settings import SearchSettings

EVALUATION_REPLICAS, _EVALUATION_STEPS = 16_384, 2 * 10**8


class ProgramSettings(SearchSettings):
    """A subclass gives its `learner`. It overrides other methods only if its tasks are unusual."""

    engine: ClassVar[int] = 2
    length_key: ClassVar[str] = "evolution.generations"
    free_keys: ClassVar[tuple[str, ...]] = ("store.populations_every",)
    history_record: ClassVar[type[GenerationRecord]] = GenerationRecord
    result_record: ClassVar[type[ProgramResult]] = ProgramResult

    @property
    @abstractmethod
    def learner(self) -> Learner: ...

    @property
    def learner_language(self) -> Language:
        return self.learner.language

    def under(self, condition: Condition) -> Self:
        """The settings of one task, in which these keys have these values."""
        return self.model_copy(update={"task": task_under(self.task, condition), "mixture": {}})

    @property
    def parts(self) -> list[Self]:
        """The settings of each task of the mixture on its own; without a mixture, just these."""
        return list(map(self.under, self.conditions)) if self.mixture else [self]

    def with_life(self, examples: int) -> Self:
        return self.under({"examples": examples})

    def beyond(self) -> list[tuple[Condition, Self]]:
        """One task and then those on which its rule is tried, each after what sets it apart."""
        lives = (factor * self.task.examples for factor in (1, *LONGER_LIVES))
        return [({"examples": n}, self.with_life(n)) for n in lives if n <= MAX_EXAMPLES]

    def scorer(self, team: Team, held_out: bool = False) -> LearnerScorer:
        """The search's scorer, or the one for any data that is kept from the search."""
        parts = [part.learner.scorer(team, held_out) for part in self.parts]
        return Mixture(parts, self.conditions) if self.mixture else parts[0]

    def read(self, rule: str) -> Program:
        """A name, LISP or infix. The program is empty for a name that stands for no formula."""
        return read_rule(rule, self.run_language)

    def admit(self, program: Program) -> Program:
        """The program, if it reads only what every part offers."""
        return program

    def check_is_new_to(self, run: "ProgramSettings", label: str) -> None:
        """Refuse to score a run's program on data that the run searched, as if it were new."""

    def caveats(self, scores: Sequence[Figures]) -> list[str]:
        """Where these scores say less than they seem to."""
        return []

    @property
    def examples(self) -> int:
        """In one life of each part."""
        return sum(part.task.examples for part in self.parts)

    @property
    def evaluation_replicas(self) -> int:
        """Many more than a run's, but fewer of very long lives."""
        affordable = max(self.task.replicas, _EVALUATION_STEPS // self.examples)
        return min(EVALUATION_REPLICAS, affordable)

    @property
    def task_table(self) -> dict[str, Any]:
        """What a result says of its task. A key that is mixed has its list."""
        return self.task.model_dump(mode="json", exclude={"replicas"}) | self.mixture

    @property
    def task_identity(self) -> tuple[Any, ...]:
        """Equal for settings under which a program gets equal scores."""
        return self.seed, *(part.task.model_dump_json() for part in self.parts)

    @model_validator(mode="after")
    def _suits_the_learner(self) -> Self:
        check_keys(self.mixture, type(self.task).model_fields)
        self.resolve_language()
        self.admit(tuple(self.listed_atoms))
        return self

    def resolve_language(self) -> None:
        """A run in `start_from` gives way to its program, so that the new run stands alone."""

        def spelt_out(rule: str) -> str:
            if not holds_run(rule):
                return rule
            language = self.learner_language
            return program_text(stored_program(RunDirectory(rule), language), language)

        founders = tuple(map(spelt_out, self.evolution.start_from))
        self.__dict__["evolution"] = self.evolution.model_copy(update={"start_from": founders})
        super().resolve_language()
