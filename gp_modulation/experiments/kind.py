"""What the commands ask of a kind of experiment, so that none of them needs to know which it is."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from gp_modulation.common.errors import InputError
from gp_modulation.parallel.team import Team
from gp_modulation.report.answer import Answer
from gp_modulation.runs.configuration import override
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.settings import flatten, validate

if TYPE_CHECKING:
    from gp_modulation.report.contents import Contents

ShowProgress = Callable[[int, int, str], None]
"""Told how many parts are done, how many there are, and a note."""


@dataclass(frozen=True)
class Query:
    """The rules or runs that a command is about, and the settings that it was given."""

    rules: Sequence[Any]
    """RULE arguments; from Python also DEAP trees, and dicts of them."""
    changes: Mapping[str, Any] = field(default_factory=dict)
    config: Any = None
    """A CONFIG; from Python also a problem or its class."""
    file: Path | None = None
    """It holds further rules."""
    generation: int | None = None
    recommended: bool = False


@dataclass(frozen=True)
class ShowOptions:
    """The flags of `gpmod show`."""

    form: str | None
    simplify: bool
    tolerance: float | None
    ancestry: bool


@dataclass(frozen=True)
class Output:
    """How `gpmod evaluate`, `traits` and `theory` are to give their result."""

    as_json: bool
    plot: Path | None


@dataclass(frozen=True)
class EvaluateOptions(Output):
    """The flags of `gpmod evaluate`."""

    reference: bool
    transfer: bool
    varied: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values of each key of `--vary`, as the user typed them."""


def warn_of_ignored(asked: Iterable[str], reason: str) -> None:
    """A flag or a setting that has no effect must not seem to have had one."""
    if names := list(asked):
        verb = "are" if len(names) > 1 else "is"
        logging.getLogger(__name__).warning(f"{', '.join(names)} {verb} ignored: {reason}")


class ExperimentKind(ABC):
    """A subclass is one kind of experiment, and an instance of it is one run.

    The instance meets the loop's protocol, `runs.experiment.Experiment`. The class's own methods
    are what the commands do with such runs. They import figures and analyses late, so that a
    command loads only what it uses.
    """

    Settings: ClassVar[Any]
    defaults: ClassVar[Mapping[str, Any]] = {}
    """By dotted key, those that `configured` puts in place of the defaults of `Settings`."""
    engine: ClassVar[int]
    length_key: ClassVar[str]
    free_keys: ClassVar[tuple[str, ...]] = ()
    measures_key: ClassVar[str] = ""
    """What the columns of a study's table mean."""

    @classmethod
    def validated(cls, table: Mapping[str, Any]) -> Any:
        """The table as validated settings."""
        return validate(cls.Settings, table)

    @classmethod
    def reopened(cls, folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]) -> Any:
        """The settings that a run or a study has stored, with the data files that they name."""
        changed = flatten(override({}, changes))
        return cls.validated(override(table, changes)).with_files(folder, changed)

    @classmethod
    def configured(cls, folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]) -> Any:
        """The settings of a configuration that the user has named, and that lies in the folder."""
        return cls.reopened(folder, table, changes)

    @classmethod
    def steps_recorded(cls, history: Sequence[Record]) -> int:
        return len(history)

    @staticmethod
    @abstractmethod
    def describe(record: Record) -> str: ...

    @classmethod
    @abstractmethod
    def task_in_words(cls, settings: Any) -> str:
        """A sentence or two, for a reader who has not seen the settings."""

    @classmethod
    @abstractmethod
    def answer(cls, settings: Any, result: Record, team: Team) -> Answer:
        """The result in words. Finding a rule's short form may take a few seconds."""

    @classmethod
    @abstractmethod
    def print_tables(cls, settings: Any, result: Record) -> None:
        """The figures that `gpmod run` prints between the task and the answer."""

    @classmethod
    def advice(cls, settings: Any, result: Record) -> list[tuple[str, str]]:
        """Commands that are worth trying after this run in particular, each with its purpose."""
        return []

    @classmethod
    @abstractmethod
    def show(cls, query: Query, options: ShowOptions, team: Team) -> None: ...

    @classmethod
    @abstractmethod
    def evaluate(cls, query: Query, options: EvaluateOptions, team: Team) -> None: ...

    @classmethod
    def traits(cls, query: Query, output: Output, team: Team) -> None:
        raise InputError("this kind of run holds no rule, so it has no traits")

    @classmethod
    @abstractmethod
    def run_page(cls, run: RunDirectory, team: Team) -> "Contents":
        """What the report of one run holds."""

    @classmethod
    @abstractmethod
    def study_page(
        cls, conditions: dict[str, list[RunDirectory]], team: Team, progress: ShowProgress
    ) -> "Contents":
        """What the report of a study holds, given the runs of each condition."""
