"""A score as the stored records hold it."""

from collections.abc import Sequence
from typing import Any

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from gp_modulation.common.digits import share_text, with_error
from gp_modulation.runs.records import Amount, Number, Record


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

    @property
    def cost_text(self) -> str:
        return with_error(self.cost, self.standard_error)

    @property
    def gap_text(self) -> str:
        return share_text(self.gap, self.gap_error)


class Part(Estimate):
    """The estimate on one task, which has these settings."""

    task: dict[str, Any]


class Figures(Estimate):
    """The estimate on a task, or on a mixture and each of its parts."""

    parts: list[Part] = []

    @property
    def by_part(self) -> Sequence[Estimate]:
        return self.parts if self.parts else [self]
