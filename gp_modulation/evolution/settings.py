"""The configuration of the first experiment."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gp_modulation.errors import suggestion
from gp_modulation.language import atoms
from gp_modulation.language.atoms import ATOMS, SPELLINGS, Scalar, Vector
from gp_modulation.language.program import MAX_DEPTH, MAX_NODES, Program, depth
from gp_modulation.language.rules import read_rule
from gp_modulation.perceptron.task import MAX_REPLICAS, Task
from gp_modulation.runs.settings import MAX_STEPS, RunSettings, Section


class Language(Section):
    terminals: tuple[str, ...] = Field(
        atoms.PAPER_TERMINALS, description="The variables that evolution may use, besides numbers."
    )
    operators: tuple[str, ...] = Field(
        atoms.PAPER_OPERATORS, description="The operators that evolution may use."
    )
    constant_range: float = Field(
        2.0, gt=0, le=10**12, description="Random numbers are uniform within ± this. †"
    )

    @field_validator("terminals", "operators")
    @classmethod
    def _are_atoms(cls, words: tuple[str, ...], info: Any) -> tuple[str, ...]:
        known = atoms.TERMINALS if info.field_name == "terminals" else atoms.OPERATORS
        names = {word: SPELLINGS.get(word.strip().lower()) for word in words}
        for word, name in names.items():
            if name not in known:
                raise ValueError(f"'{word}' is not one of them: {suggestion(word, known)}")
        return tuple(name for name in known if name in names.values())

    @model_validator(mode="after")
    def _can_build_a_rule(self) -> Self:
        if not self.usable.intersection(self.operators):
            raise ValueError(
                "no operator can appear in a rule: list one on scalars, or dot with S or J"
            )
        return self

    @property
    def usable(self) -> set[str]:
        """The listed atoms that can appear: vectors need a terminal, and dot to make a scalar."""
        listed = [ATOMS[name] for name in self.terminals + self.operators]
        vectors = "dot" in self.operators and any(ATOMS[t].result is Vector for t in self.terminals)
        return {a.name for a in listed if vectors or {a.result, *a.arguments} == {Scalar}}


class Evolution(Section):
    scheme: Literal["paper", "archive"] = Field("paper", description="How the search proceeds.")
    population: int = Field(500, ge=1, le=10**6, description="Programs in a generation.")
    generations: int = Field(
        300, ge=1, le=MAX_STEPS, description="How many, counting the random generation 0. †"
    )
    selection: Literal["tournament", "none"] = Field(
        "tournament",
        description="`none` is the paper scheme's control: scores are dealt at random.",
    )
    start_from: tuple[str, ...] = Field(
        (), description="Rules, or run directories, to put in generation 0."
    )
    elite: float = Field(0.1, gt=0, le=1, description="The fittest share, which is copied.")
    tournament: int = Field(10, ge=1, le=10**4, description="Programs drawn for a tournament.")
    mutation: float = Field(0.1, ge=0, le=1, description="The chance of mutating, not crossing. †")
    start_depths: tuple[int, ...] = Field(
        (2, 6), min_length=2, max_length=2, description="Range of the random trees' depths. †"
    )
    max_depth: int = Field(17, ge=1, le=MAX_DEPTH, description="No child is deeper. †")
    max_nodes: int = Field(300, ge=3, le=MAX_NODES, description="No child is larger. †")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not 0 <= self.start_depths[0] <= self.start_depths[1] <= MAX_DEPTH:
            raise ValueError(f"start_depths must be [least, most], within 0 and {MAX_DEPTH}")
        if self.scheme == "archive" and self.selection == "none":
            raise ValueError('selection = "none" is a control for the paper scheme only')
        if len(self.start_from) > self.population:
            raise ValueError("start_from lists more rules than the population holds")
        for founder in self.founders:
            if len(founder) > self.max_nodes or depth(founder) > self.max_depth:
                raise ValueError(
                    f"a rule in start_from has {len(founder)} nodes and depth {depth(founder)}; "
                    "raise max_nodes or max_depth to admit it"
                )
        return self

    @property
    def founders(self) -> list[Program]:
        return [read_rule(rule) for rule in self.start_from]


class ArchiveOptions(Section):
    max_nodes: int = Field(
        64, ge=3, le=MAX_NODES, description="The largest size kept, unless start_from has larger."
    )
    fits: int = Field(1, ge=0, le=100, description="Rules given a Newton step in a generation.")
    prune: bool = Field(True, description="Whether a good rule is pruned when progress pauses.")
    patience: int = Field(
        10, ge=0, description="Generations without progress before a new start; 0 for never."
    )


class Final(Section):
    choose_replicas: int = Field(
        8192, ge=1, le=MAX_REPLICAS, description="New replicas on which the best is chosen. †"
    )
    check_replicas: int = Field(
        1024, ge=2, le=MAX_REPLICAS, description="Replicas of the float64 reference's check. †"
    )
    report_replicas: int = Field(
        65536, ge=1, le=MAX_REPLICAS, description="A third set, for the reported fitness. †"
    )


class Store(Section):
    populations_every: int = Field(
        1, ge=0, description="Keep every n-th generation's programs for analysis; 0 keeps none."
    )


class ModulationSettings(RunSettings):
    experiment: Literal["modulation"] = Field("modulation", description="The first paper.")
    task: Task = Task()
    language: Language = Language()
    evolution: Evolution = Evolution()
    archive: ArchiveOptions = ArchiveOptions()
    final: Final = Final()
    store: Store = Store()

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        for program in (self.language.terminals, *self.evolution.founders):
            self.task.admit(program)
        return self
