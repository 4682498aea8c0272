"""A score as the stored records hold it."""

from collections.abc import Sequence
from typing import Any

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from gp_modulation.common.digits import gap_text, percent, with_error
from gp_modulation.runs.records import Amount, Number, Record

LEVEL_GAP = 0.01
"""A rule this close to a rival is called as good."""
_LEAST_SHOWN_CLIPPING = 0.001


def with_fitness(values: dict[str, Any]) -> dict[str, Any]:
    """Users' JSON has a `fitness`, which is minus the cost, after each cost."""
    both = {}
    for key, value in values.items():
        both[key] = value
        if key.endswith("cost"):
            both[key.replace("cost", "fitness")] = -value
    return both


class Costed(Record):
    """A record with costs. Formats 1 and 2 stored only the fitness."""

    @model_validator(mode="before")
    @classmethod
    def _from_fitness(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        stored = (key for key in values if key.endswith("fitness"))
        numbers = {key: values[key] for key in stored if type(values[key]) in (int, float)}
        return {key.replace("fitness", "cost"): -value for key, value in numbers.items()} | values

    @model_serializer(mode="wrap")
    def _with_fitness(self, dump: SerializerFunctionWrapHandler) -> Any:
        return with_fitness(dump(self))


class Estimate(Costed):
    """A program's cost and its gap to the baseline. An error that is not known is None."""

    cost: Number
    standard_error: Amount | None
    gap: Number | None
    gap_error: Amount | None
    gap_scale: Amount | None = None
    """Only where the gap is a difference: the size of a gap that counts as 100%."""
    clipped: Amount | None = None
    """Formats 1 and 2 do not say."""

    @property
    def share(self) -> float | None:
        """The gap as a share, for telling whether it is large."""
        return None if self.gap is None else self.gap / (self.gap_scale or 1)

    def least_share(self, errors: float = 2) -> float:
        """The least that it may be, within so many standard errors. Without a gap it is 0."""
        return ((self.gap or 0) - errors * (self.gap_error or 0)) / (self.gap_scale or 1)

    @property
    def is_clearly_lower(self) -> bool:
        """Than the baseline's cost: beyond doubt, and by enough to matter."""
        return (self.share or 0) < -LEVEL_GAP and self.least_share(errors=-2) < 0

    @property
    def is_mostly_clipped(self) -> bool:
        """Then the cost says little but what `worst` is."""
        return (self.clipped or 0) > 0.5

    @property
    def clipped_text(self) -> str:
        return (
            percent(self.clipped) if self.clipped and self.clipped > _LEAST_SHOWN_CLIPPING else ""
        )

    @property
    def cost_text(self) -> str:
        return with_error(self.cost, self.standard_error)

    @property
    def gap_text(self) -> str:
        return gap_text(self.gap, self.gap_error, self.gap_scale)


class Part(Estimate):
    """The estimate on one task, which has these settings."""

    task: dict[str, Any]


class Figures(Estimate):
    """The estimate on a task, or on a mixture and each of its parts."""

    parts: list[Part] = []

    @property
    def whole(self) -> Estimate:
        return Estimate(**{name: getattr(self, name) for name in Estimate.model_fields})

    @property
    def by_part(self) -> Sequence[Estimate]:
        return self.parts if self.parts else [self]
