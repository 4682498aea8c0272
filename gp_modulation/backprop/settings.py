"""The settings of a backprop run."""

import hashlib
import logging
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from gp_modulation.backprop.genes import GENES, NAMES, OFFSETS
from gp_modulation.backprop.records import BackpropResult, YearRecord
from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.plain import plain
from gp_modulation.common.text import read_text
from gp_modulation.runs.settings import MAX_STEPS, RunSettings, Section
from gp_modulation.tables.given import blaming
from gp_modulation.tables.mappings import Mapping, quasireg, what
from gp_modulation.tables.reader import text_table
from gp_modulation.tables.views import Outputs, mapping_of

BUILT_IN_MAPPINGS = {"what": "What", "quasireg": "QuasiReg"}
_PAPERS_OUTPUTS = 9


class MappingTask(Section):
    """Which mapping the networks learn."""

    mapping: str = Field("what", description="The patterns: `what`, `quasireg`, or a CSV file.")
    outputs: Outputs = Field(
        _PAPERS_OUTPUTS,
        description="For a file: how many last columns are targets, or a list of their names or "
        "of their numbers, counted from 1.",
    )
    data_seed: int = Field(0, ge=0, lt=2**63, description="The seed of QuasiReg's patterns.")

    @field_validator("mapping")
    @classmethod
    def _built_in_in_any_case(cls, mapping: str) -> str:
        if not (name := mapping.strip().lower()):
            raise ValueError("should be what, quasireg, or a CSV file")
        return name if name in BUILT_IN_MAPPINGS else mapping

    @field_validator("outputs", mode="before")
    @classmethod
    def _count_or_names(cls, outputs: Any) -> Any:
        if isinstance(outputs := plain(outputs), str):
            outputs = int(outputs) if outputs.strip().isdecimal() else [outputs]
        is_count = type(outputs) in (int, float) and outputs >= 1 and outputs % 1 == 0
        kinds = set(map(type, outputs)) if isinstance(outputs, list) else None
        if not (is_count or kinds in ({str}, {int})):
            raise ValueError(
                "should be a count of at least 1, or a list of column names or numbers"
            )
        return outputs

    @property
    def title(self) -> str:
        return BUILT_IN_MAPPINGS.get(self.mapping, self.mapping)


class Learning(Section):
    """How a network learns, and which of its genes evolve."""

    cost: Literal["sse", "ce"] = Field("sse", description="Sum of squared errors or cross-entropy.")
    offsets: tuple[Literal["spo1", "spo2", "toff"], ...] = Field(
        (), description="The offsets that evolve; the others are 0. `ce` has no `spo2`."
    )
    fixed: dict[str, float] = Field({}, description="Genes held at a value, as `{ toff = 0.1 }`.")
    hidden: int = Field(36, ge=1, le=10_000, description="Hidden units.")
    update: Literal["pattern", "epoch"] = Field(
        "pattern", description="Whether weights change after each pattern or each epoch."
    )
    epochs: int = Field(2, ge=1, le=1000, description="Passes through the patterns in a year.")

    @field_validator("fixed", mode="before")
    @classmethod
    def _genes_within_their_limits(cls, fixed: Any) -> Any:
        if not isinstance(fixed, dict):
            raise ValueError("should be a table, such as { toff = 0.1 }")
        for name, value in fixed.items():
            if name not in NAMES:
                raise ValueError(f"there is no gene '{name}': {suggestion(name, NAMES)}")
            ceiling = GENES[NAMES.index(name)].ceiling
            if type(value) not in (int, float) or not 0 <= value <= ceiling:
                raise ValueError(f"{name} should be a number from 0 to {ceiling:g}")
        return fixed

    @model_validator(mode="after")
    def _cross_entropy_has_no_slope(self) -> "Learning":
        if self.cost == "ce" and self.fixed.get("spo2"):
            raise ValueError('spo2 cannot be fixed with cost = "ce", which has no slope to offset')
        return self

    @property
    def held(self) -> dict[str, float]:
        """The genes that do not evolve, and their values."""
        barred = [name for name in OFFSETS if name not in self.offsets]
        return dict.fromkeys(barred + ["spo2"] * (self.cost == "ce"), 0.0) | self.fixed


class Evolution(Section):
    """How the population of networks is renewed."""

    years: int = Field(45_000, ge=1, le=MAX_STEPS, description="The length of the run.")
    population: int = Field(100, ge=4, le=10**6, description="Networks alive at a time.")
    mutation_size: float = Field(
        0.2, ge=0, le=5, description="Standard deviation of a mutation of a gene's logarithm."
    )
    mutation_bias: float = Field(
        0.0, ge=-5, le=5, description="Mean of a mutation of a gene's logarithm."
    )


class BackpropSettings(RunSettings):
    """A run of the second paper's experiment."""

    engine: ClassVar[int] = 1
    length_key: ClassVar[str] = "evolution.years"
    history_record: ClassVar[type[YearRecord]] = YearRecord
    result_record: ClassVar[type[BackpropResult]] = BackpropResult

    experiment: Literal["backprop"] = "backprop"
    task: MappingTask = MappingTask()
    learning: Learning = Learning()
    evolution: Evolution = Evolution()

    _patterns: Mapping | None = PrivateAttr(None)

    def with_files(self, folder: Path, changed: Collection[str] = ()) -> Self:
        """With the CSV file read, and named after its content, so that other data cannot resume."""
        name = self.task.mapping
        if name in BUILT_IN_MAPPINGS:
            return self
        path = (Path() if "task.mapping" in changed else folder) / os.path.expanduser(name)  # noqa: PTH111
        if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on a name that is too long)
            hint = "" if path.suffix else f": {suggestion(name, BUILT_IN_MAPPINGS)}"
            raise InputError(f"task.mapping: there is no file {path}{hint}")
        text = read_text(path)
        stem = re.sub(r"-[0-9a-f]{12}$|[^A-Za-z0-9_-]", "", path.stem)[:40].strip("-") or "mapping"
        copy = f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.csv"
        settings = self.model_copy(update={"task": self.task.model_copy(update={"mapping": copy})})
        with blaming(path):
            settings._patterns = Mapping(*mapping_of(text_table(text), self.task.outputs))
        settings._files = {copy: text.encode()}
        is_set = "outputs" in self.task.model_fields_set and "task.mapping" not in changed
        if self.task.outputs == _PAPERS_OUTPUTS and not (is_set or "task.outputs" in changed):
            warn_once(
                logging.getLogger(__name__),
                f"task.outputs is not given, so the last {_PAPERS_OUTPUTS} columns of {path} are "
                f"its targets ({settings.patterns.columns})",
            )
        return settings

    @property
    def condition(self) -> str:
        """The condition in words, such as "SSE with spo2, toff = 0.1 on What"."""
        learning, bias = self.learning, self.evolution.mutation_bias
        parts = [name for name in OFFSETS if name not in learning.held]
        parts += [f"{name} = {value:g}" for name, value in learning.fixed.items()]
        parts += [f"bias {bias:g}"] if bias else []
        details = f" with {', '.join(parts)}" if parts else ""
        return f"{learning.cost.upper()}{details} on {self.task.title}"

    @property
    def patterns(self) -> Mapping:
        """The mapping. For a file, `with_files` must have read it."""
        if self._patterns is not None:
            return self._patterns
        return {"what": what, "quasireg": lambda: quasireg(self.task.data_seed)}[
            self.task.mapping
        ]()
