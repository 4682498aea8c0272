"""The settings of a search, whatever the learner."""

from abc import abstractmethod
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Atom, Memory, Vector
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.language import Language
from gp_modulation.language.memory import (
    MAX_MEMORY,
    ONLY_IN_PROBLEMS,
    numbers_kept,
    numbers_kept_by,
)
from gp_modulation.language.operators import DOT, PAPER_OPERATORS, SCALAR_OPERATORS
from gp_modulation.language.program import MAX_DEPTH, MAX_NODES, Program, depth
from gp_modulation.language.rules import read_rule
from gp_modulation.runs.settings import MAX_STEPS, RunSettings, Section
from gp_modulation.scoring.task import MAX_REPLICAS, TaskSettings
from gp_modulation.search.mixture import Condition, checked_mixture, conditions_of
from gp_modulation.search.sizes import NODE_PRICE

_MOST_STORED_ISLANDS = 16


class LanguageSettings(Section):
    """Which of a language's atoms evolution may use."""

    terminals: tuple[str, ...] = Field(
        (), description="The inputs that evolution may use, besides numbers; by default all."
    )
    operators: tuple[str, ...] = Field(
        tuple(entry.name for entry in SCALAR_OPERATORS if entry.name in PAPER_OPERATORS),
        description="The operators that evolution may use.",
    )
    constant_range: float = Field(
        2.0, gt=0, le=10**12, description="A new number in a formula is uniform within ± this. †"
    )
    memory: int = Field(
        0,
        ge=0,
        le=MAX_MEMORY,
        description="The most numbers that evolution may keep in a problem's rule, with `average` "
        "and `previous`.",
    )
    define: tuple[str, ...] = Field(
        (), description='Atoms of your own, as `["softsign(a) = a / (1 + abs(a))"]`.'
    )

    def language(self, learner: Language) -> Language:
        """The learner's language, with these definitions."""
        try:
            return with_definitions(learner, self.define)
        except InputError as error:
            raise InputError(f"language.define: {error}") from None

    def resolved(self, learner: Language) -> Self:
        """With both lists checked, and spelt and ordered as in the language.

        A defined atom joins the list that it belongs in, unless the user has given that list.
        """
        language, lists = self.language(learner), {}
        if self.memory and not any(isinstance(one, Memory) for one in learner.operators):
            raise InputError(f"language.memory must be 0: {ONLY_IN_PROBLEMS}")
        for key, of_operators in (("terminals", False), ("operators", True)):
            try:
                atoms = language.listed(getattr(self, key), of_operators)
            except InputError as error:
                raise InputError(f"language.{key}: {error}") from None
            if key not in self.model_fields_set:
                defined = language.definitions[len(learner.definitions) :]
                atoms = atoms or list(language.inputs)
                atoms += [atom for atom in defined if bool(atom.arguments) == of_operators]
            lists[key] = tuple(atom.name for atom in language.atoms if atom in atoms)
        return self.model_copy(update=lists)


class Evolution(Section):
    """How generations are bred."""

    scheme: Literal["paper", "archive"] = Field(
        "paper", description="The first paper's search, or ours."
    )
    population: int = Field(500, ge=1, le=10**6, description="Programs in a generation.")
    generations: int = Field(
        300,
        ge=1,
        le=MAX_STEPS,
        description="The length of the run, counting the random generation 0. †",
    )
    islands: int = Field(
        1, ge=1, le=4096, description="Searches side by side, each with a whole population."
    )
    migrate_every: int = Field(
        100, ge=1, description="Generations between two exchanges of the islands' best programs."
    )
    selection: Literal["tournament", "none"] = Field(
        "tournament",
        description="`none` turns the paper scheme's selection off, as a control experiment.",
    )
    start_from: tuple[str, ...] = Field(
        (), description="Rules, or run directories, to put in generation 0."
    )
    list_nodes: int = Field(
        0,
        ge=0,
        le=15,
        description="Generation 0 also tries a list of distinct programs of up to so many nodes.",
    )
    elite: float = Field(
        0.1, gt=0, le=1, description="The fittest share, which the paper scheme copies unchanged."
    )
    tournament: int = Field(
        10, ge=1, le=10**4, description="The paper scheme picks a parent as the best of so many."
    )
    mutation: float = Field(
        0.1, ge=0, le=1, description="The paper scheme's chance of a mutation, not a crossover. †"
    )
    start_depths: tuple[int, ...] = Field(
        (2, 6),
        min_length=2,
        max_length=2,
        description="The least and greatest depth of a random starting tree. †",
    )
    max_depth: int = Field(17, ge=1, le=MAX_DEPTH, description="The greatest depth of a child. †")
    max_nodes: int = Field(300, ge=3, le=MAX_NODES, description="The most nodes in a child. †")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not 0 <= self.start_depths[0] <= self.start_depths[1] <= MAX_DEPTH:
            raise ValueError(f"start_depths must be [least, most], within 0 and {MAX_DEPTH}")
        if self.scheme == "archive" and self.selection == "none":
            raise ValueError('selection = "none" is a control for the paper scheme only')
        if len(self.start_from) > self.population:
            raise ValueError("start_from lists more rules than the population holds")
        return self


class ArchiveOptions(Section):
    """What only the archive scheme reads."""

    max_nodes: int = Field(
        64, ge=3, le=MAX_NODES, description="The largest size kept, unless start_from has larger."
    )
    node_price: float = Field(
        NODE_PRICE,
        ge=0,
        le=1,
        description="The share of the cost that a node must save to be worth keeping.",
    )
    starts: int = Field(
        2, ge=1, le=64, description="Starts that run side by side, and share the population."
    )
    fits: int = Field(
        1, ge=0, le=100, description="Rules whose numbers are fitted in each generation."
    )
    prune: bool = Field(
        True, description="Whether to try cutting branches off the best rule when progress pauses."
    )
    patience: int = Field(
        10, ge=0, description="Generations without progress before a new start; 0 for never."
    )


class Final(Section):
    """How the best and the recommended rule are chosen at the end."""

    choose_replicas: int = Field(
        8192,
        ge=1,
        le=MAX_REPLICAS,
        description="New lives on which the best rule is chosen at the end. †",
    )
    check_replicas: int = Field(
        1024,
        ge=2,
        le=MAX_REPLICAS,
        description="Lives in which that rule is then checked in float64. †",
    )
    report_replicas: int = Field(
        65536,
        ge=1,
        le=MAX_REPLICAS,
        description="Further new lives, which give the reported cost. †",
    )
    within: float = Field(
        0.01,
        ge=0,
        le=1,
        description="Unless the best rule clearly beats the known ones, the recommended rule is "
        "the smallest within this share of its cost.",
    )


class Store(Section):
    """What a run keeps besides its history."""

    populations_every: int = Field(
        1,
        ge=0,
        description="Keep every n-th generation's programs for analysis. 0 keeps none, and is the "
        f"default for over {_MOST_STORED_ISLANDS} islands.",
    )

    def keeps(self, generation: int) -> bool:
        return self.populations_every > 0 and generation % self.populations_every == 0


class SearchSettings(RunSettings):
    """A whole search. A subclass adds a learner's task, and says what its language is."""

    task: TaskSettings = TaskSettings()
    mixture: dict[str, list[Any]] = Field(
        {}, description="Keys of `[task]`, each with a list. Every combination is scored."
    )
    language: LanguageSettings = LanguageSettings()
    evolution: Evolution = Evolution()
    archive: ArchiveOptions = ArchiveOptions()
    final: Final = Final()
    store: Store = Store()

    @field_validator("mixture", mode="before")
    @classmethod
    def _as_lists(cls, table: Any) -> Any:
        return checked_mixture(table)

    @model_validator(mode="after")
    def _stores_little_of_many_islands(self) -> Self:
        if self.evolution.islands > _MOST_STORED_ISLANDS and not self.store.model_fields_set:
            self.__dict__["store"] = Store(populations_every=0)
        return self

    @property
    def conditions(self) -> list[Condition]:
        """What sets each part of the mixture apart."""
        return conditions_of(self.mixture)

    @property
    @abstractmethod
    def learner_language(self) -> Language: ...

    @property
    def run_language(self) -> Language:
        """The learner's language, with this run's definitions."""
        return self.language.language(self.learner_language)

    @property
    def listed_atoms(self) -> list[Atom]:
        """Any memory brings both of its operators, unless the list of operators chooses one."""
        names = {*self.language.terminals, *self.language.operators}
        remembering = {one.name for one in self.run_language.operators if isinstance(one, Memory)}
        if self.language.memory and not names & remembering:
            names |= remembering
        return [atom for atom in self.run_language.atoms if atom.name in names]

    @property
    def usable_atoms(self) -> set[Atom]:
        """The listed atoms that can appear: vectors need a terminal, and dot to make a scalar."""
        memory = self.language.memory
        listed = [atom for atom in self.listed_atoms if numbers_kept_by(atom) <= memory]
        if DOT in listed and any(atom.result is Vector and not atom.arguments for atom in listed):
            return set(listed)
        return {atom for atom in listed if Vector not in (atom.result, *atom.arguments)}

    @property
    def founders(self) -> list[Program]:
        """The programs that generation 0 is given."""
        return [read_rule(rule, self.run_language) for rule in self.evolution.start_from]

    @property
    def max_memory(self) -> int:
        """The most numbers that a child's rule may keep: the setting, or as many as a founder's."""
        return max([self.language.memory, *map(numbers_kept, self.founders)])

    def resolve_language(self) -> None:
        """Spell out `language`, and check all that depends on it. It completes validation."""
        self.__dict__["language"] = self.language.resolved(self.learner_language)
        if not any(atom.arguments for atom in self.usable_atoms):
            raise InputError(
                "no operator can appear in a rule: list one on scalars, or dot with a vector"
            )
        limits, rules = self.evolution, len(self.run_language.rules)
        if min(limits.max_nodes, self.archive.max_nodes) < rules:
            raise InputError(f"max_nodes leaves no room for a program of {rules} rules")
        for founder in self.founders:
            if len(founder) > limits.max_nodes or depth(founder) > limits.max_depth:
                raise InputError(
                    f"a rule in start_from has {len(founder)} nodes and depth {depth(founder)}; "
                    "raise max_nodes or max_depth to admit it"
                )
