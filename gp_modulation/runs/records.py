"""The records of a run directory. Each class is a value in memory, and also its stored schema."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gp_modulation.common.errors import InputError
from gp_modulation.runs.arrays import Arrays

Count = Annotated[int, Field(ge=0, lt=2**63)]
Size = Annotated[int, Field(ge=1, lt=2**31)]
Number = Annotated[float, Field(ge=-1e300, le=1e300)]
Amount = Annotated[float, Field(ge=0, le=1e300)]
Measures = dict[str, float | None]
"""The numbers and the verdicts of a result that a study tabulates, by name."""


class Record(BaseModel):
    """Frozen, and checked when it is made. A field at its default is left out of the JSON."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def from_json(cls, value: Any, refusal: str) -> Self:
        """The refusal has {} where the first fault is to be named."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        fault = f"its {key:.60} is not valid" if key else "it does not hold what it should"
        if first["type"] == "missing":
            fault = f"it has no {key}"
        raise InputError(fault.join(refusal.rsplit("{}", 1)))


class HistoryRecord(Record):
    """A line of history.jsonl."""

    steps_apart: ClassVar[int] = 1

    @property
    def steps(self) -> int:
        """How many the run had done by then."""
        raise NotImplementedError

    def describe(self) -> str:
        """In a few words, for progress lines."""
        raise NotImplementedError


class Result(Record):
    """result.json."""

    measures_key: ClassVar[str] = ""
    """What the columns of a study's table mean."""

    def measures(self) -> Measures:
        raise NotImplementedError

    def may_come_from(self, state: Arrays) -> bool:
        """For a result of which no checkpoint has a copy: whether it fits the run's last state."""
        return True


class Start(Record, extra="allow"):
    """An entry of provenance.json. Its further keys describe the software and the machine."""

    started: str
    host: str
    ranks: Size
    threads: Size
    from_step: Count
    to_step: Count
    seconds: Number
    checkpoint_seconds: Number
    outcome: str


class Member(Record, extra="allow"):
    """One run of a study. Once it has finished, its further keys are its measures."""

    condition: str
    seed: Count
    path: str
    state: Literal["waiting", "running", "stopped", "failed", "finished"]
    error: str = ""

    @property
    def measures(self) -> Measures:
        return self.model_extra or {}


class Condition(Record):
    """One combination of a study's varied values, and how its finished runs did."""

    name: Annotated[str, Field(pattern=r"^([\w+-][\w.=,+-]*)?$", max_length=200)]
    """That of a folder within the study."""
    finished: Count
    counts: dict[str, Count]
    medians: dict[str, int | float]
    settings: dict[str, Any]


class Summary(Record):
    """A study's summary.json."""

    seeds: Annotated[list[Count], Field(min_length=1)]
    conditions: Annotated[list[Condition], Field(min_length=1)]
    runs: Annotated[list[Member], Field(min_length=1)]

    @property
    def failures(self) -> str | None:
        """A message that names the runs that have failed, if any have."""
        lines = [f"{run.path}: {run.error}" for run in self.runs if run.state == "failed"]
        heading = f"{len(lines)} of {len(self.runs)} runs failed"
        return "\n".join([heading, *lines]) if lines else None
