"""What the JSON files of a run directory must hold. They may have further keys."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError

from gp_modulation.runs.experiment import Arrays

_NUMBER_IN_LISP = re.compile(r"(?<![^\s(])-?\d[^\s(),]*")

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Size = Annotated[int, Field(ge=1, lt=2**31)]
_Number = Annotated[float, Field(ge=-1e300, le=1e300)]
_Error = Annotated[float, Field(ge=0, le=1e300)]
_ByAge = Annotated[list[_Error], Field(min_length=30, max_length=30)]


class Shape(BaseModel):
    """The keys of a record, and their types."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    def may_come_from(self, state: Arrays) -> bool:
        """For a result of which no checkpoint has a copy: whether it fits the run's last state."""
        return True


class _Start(Shape):
    started: str
    host: str
    ranks: _Size
    threads: _Size
    from_step: _Count
    to_step: _Count
    seconds: _Number
    outcome: str


class Provenance(RootModel[list[_Start]]):
    """provenance.json."""

    model_config = ConfigDict(defer_build=True)


class _Condition(Shape):
    name: Annotated[str, Field(pattern=r"^([\w+-][\w.=,+-]*)?$", max_length=200)]
    """That of a folder within the study."""
    settings: dict[str, Any]


class _Member(Shape):
    condition: str
    path: str
    state: str
    error: str = ""

    def model_post_init(self, _: Any) -> None:
        if self.state == "failed" and "error" not in self.model_fields_set:
            raise ValueError("a run has failed without an error")


class Summary(Shape):
    """A study's summary.json."""

    seeds: Annotated[list[_Count], Field(min_length=1)]
    conditions: Annotated[list[_Condition], Field(min_length=1)]
    runs: Annotated[list[_Member], Field(min_length=1)]


class _Generation(Shape):
    generation: _Count
    best_fitness: _Number
    median_fitness: _Number
    mean_fitness: _Number
    best_size: _Size
    mean_size: _Number
    best_program: str


class _Figures(Shape):
    fitness: _Number
    standard_error: _Error | None
    gap: Annotated[float, Field(ge=-1, le=1e300)] | None
    gap_error: _Error | None
    parts: list["_Part"] = []


class _Part(_Figures):
    task: dict[str, Any]


class _FrontRow(_Figures):
    size: _Size
    program: str
    infix: str


class _Trial(_Part):
    late_loss: _Number


class _JudgedTrial(_Trial):
    falls_behind: bool
    unlearns: bool


class _Validity(Shape):
    holds: bool | None
    trained: _Trial
    trials: list[_JudgedTrial]


class _ProgramResult(_Figures):
    best_program: str
    infix: str
    size: _Size
    replicas: _Size
    good: bool | None
    confirmed: bool
    front: list[_FrontRow] = []
    validity: _Validity = Field(default_factory=dict)  # type: ignore[assignment]

    model_config = ConfigDict(extra="allow")

    def model_post_init(self, _: Any) -> None:
        recommended = (self.model_extra or {}).get("recommended")
        has_front = recommended is not None or "front" in self.model_fields_set
        if has_front and _FrontRow.model_validate(recommended) not in self.front:
            raise ValueError("the recommended rule is not on the front")

    def may_come_from(self, state: Arrays) -> bool:
        """The best program is a member of the last generation."""
        stored = {repr(number).removesuffix(".0") for number in state["numbers"].tolist()}
        own = set(_NUMBER_IN_LISP.findall(self.best_program))
        return self.size in state["sizes"] and own <= stored


class _Bound(_Figures):
    name: str


class _ModulationResult(_ProgramResult):
    gap: Annotated[float, Field(gt=-1, le=1e300)]
    good: bool
    hebb: _Figures
    bound: _Bound


class _ProblemResult(_ProgramResult):
    known: dict[str, _Figures]


class _Genes(Shape):
    iw_ih: _Error
    iw_hb: _Error
    iw_ho: _Error
    iw_ob: _Error
    eta_ih: _Error
    eta_hb: _Error
    eta_ho: _Error
    eta_ob: _Error
    alpha: _Error
    spo1: _Error
    spo2: _Error
    toff: _Error
    neutral: _Error


class _Year(Shape):
    year: _Count
    median_errors: _Error
    fewest_errors: _Count
    genes: _Genes


class _BackpropResult(Shape):
    genes: _Genes
    solving_age: _Size | None
    stuck_share: _Error | None
    errors_by_age: _ByAge
    error_quartiles_by_age: Annotated[list[_ByAge], Field(min_length=2, max_length=2)]
    solved_by_age: _ByAge
    solving_age_without: dict[str, _Size | None]
    unused: dict[str, bool | None]

    def model_post_init(self, _: Any) -> None:
        if self.unused.keys() != self.solving_age_without.keys():
            raise ValueError("unused and solving_age_without name different offsets")

    def may_come_from(self, state: Arrays) -> bool:
        """Its genes are the last year's medians, to six digits."""
        own = list(self.genes.model_dump().values())
        return np.allclose(own, np.median(state["genes"][:, : len(own)], axis=0), rtol=1e-4, atol=0)


HISTORY_RECORDS: dict[str, type[Shape]] = {
    "modulation": _Generation,
    "problem": _Generation,
    "backprop": _Year,
}
RESULTS: dict[str, type[Shape]] = {
    "modulation": _ModulationResult,
    "problem": _ProblemResult,
    "backprop": _BackpropResult,
}
"""By the configuration's `experiment`."""


def fault_in(value: Any, shape: type[BaseModel]) -> str | None:
    """In a few words, the first way in which the value does not have the shape."""
    try:
        shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "missing":
            return f"it has no {key}"
        return f"its {key:.60} is not valid" if key else "it does not hold what it should"
    return None
