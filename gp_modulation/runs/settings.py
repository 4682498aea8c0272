"""The base of every experiment's settings, and their validation."""

from collections.abc import Collection, Mapping
from operator import attrgetter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, field_validator

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.plain import as_list, plain
from gp_modulation.parallel.resources import available_memory
from gp_modulation.runs.records import HistoryRecord, Result

Model = TypeVar("Model", bound="Section")

MAX_STEPS = 10**9


def _is_plain(annotation: Any) -> bool:
    """Whether TOML can hold all of this type. A problem's attribute may want an array as it is."""
    if get_origin(annotation) is Annotated:
        return _is_plain(get_args(annotation)[0])
    if get_origin(annotation) in (tuple, list, dict, Union, UnionType):
        return all(map(_is_plain, get_args(annotation)))
    return annotation in (bool, int, float, str, NoneType, ...) or get_origin(annotation) is Literal


def _conform(value: Any, annotation: Any) -> Any:
    if _is_plain(annotation):
        value = plain(value)
    if get_origin(annotation) is Literal and isinstance(value, str):
        return value.strip().lower()
    if get_origin(annotation) is tuple:
        return [_conform(item, get_args(annotation)[0]) for item in as_list(value)]
    if annotation in (int, float) and isinstance(value, bool):
        raise ValueError("should be a number")
    return value


class Section(BaseModel):
    """One table of a configuration. Each field has a default, and a description for the docs."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed_by_hand(cls, value: Any, info: Any) -> Any:
        return _conform(value, cls.model_fields[info.field_name].annotation)


class CheckpointSettings(Section):
    """When a run is saved."""

    seconds: float = Field(30.0, ge=0, description="Time between saves; 0 saves at every step.")


class RunSettings(Section):
    """What the settings of all experiments have in common, and how their runs are stored."""

    engine: ClassVar[int]
    """Rises whenever a seed's results change."""
    length_key: ClassVar[str]
    """The setting that counts the steps. Raising it extends a run, so no step may read it."""
    free_keys: ClassVar[tuple[str, ...]] = ()
    """Further settings that may change on resuming, because the history does not show them."""
    history_record: ClassVar[type[HistoryRecord]]
    result_record: ClassVar[type[Result]]

    experiment: str
    seed: int = Field(1, ge=0, lt=2**63, description="All random numbers derive from it.")
    checkpoint: CheckpointSettings = CheckpointSettings()

    _files: dict[str, bytes] = PrivateAttr({})

    @property
    def planned_steps(self) -> int:
        return attrgetter(self.length_key)(self)

    @property
    def step_name(self) -> str:
        """Such as "generations"."""
        return self.length_key.split(".")[-1]

    def with_files(self, folder: Path, changed: Collection[str] = ()) -> Self:
        """With the data files that they name read in. Paths start from the configuration's
        folder, or from the working directory if their key is among those changed.
        """
        return self

    @property
    def files(self) -> Mapping[str, bytes]:
        """The data that `with_files` read, by the name that a copy is to have."""
        return self._files

    @property
    def run_name(self) -> str:
        """What the name of a new run's folder begins with."""
        return self.experiment

    @property
    def preface(self) -> str:
        """What a run says of its data before it starts."""
        return ""

    def check_new_run(self) -> None:
        """Refuse what is valid, but could give no true result. A stored run is never refused."""

    def advice(self, changed: Collection[str]) -> list[str]:
        """Further lines for the refusal to resume a run in which these keys have changed."""
        return []


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def fields(model: type[Section], prefix: str = "") -> dict[str, Any]:
    """Every setting of the model, by dotted key."""
    found: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        nested = isinstance(field.default, Section)
        found |= (
            fields(type(field.default), f"{prefix}{name}.") if nested else {prefix + name: field}
        )
    return found


def _explain(model: type[Section], problem: Any) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        known = list(fields(model))
        misplaced = [name for name in known if name.split(".")[-1] == key.split(".")[-1]]
        tables = {name.split(".")[0] for name in known}
        hint = f"did you mean '{misplaced[0]}'?" if misplaced else ""
        return f"unknown key '{key}': {hint or suggestion(key, [*known, *sorted(tables)])}"
    field = model.model_fields.get(key.partition(".")[0])
    if field and get_origin(field.annotation) in (Union, UnionType):
        key = key.partition(".")[0]  # without the name of the type that was tried
    if problem["type"] == "model_type":
        return f"{key} should be a table of keys, as in [{key}]"
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if message.startswith(f"{key}.") or message.startswith(f"{key} should"):  # it names its key
        return message
    if isinstance(problem["input"], Mapping):
        return f"{key}: {message}" if key else message
    return f"{key} = {problem['input']!r:.80}: {message}"


def validate(model: type[Model], table: Mapping[str, Any]) -> Model:
    """The table as settings, or an error that names the keys at fault."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise InputError("\n".join(_explain(model, p) for p in error.errors()[:10])) from None


def require_memory(size: float, cause: str) -> None:
    """Refuse work that would need more bytes than this job may use."""
    if size > available_memory():
        raise InputError(
            f"{cause} would need about {size / 2**30:,.1f} GB of memory, "
            f"and this job may use {available_memory() / 2**30:,.1f} GB on this machine"
        )
