"""What the large-N equations need to know of a task."""

from dataclasses import dataclass, fields
from typing import Any

from gp_modulation.common.errors import InputError

OFFLINE = ("bayes", "gibbs")
CURVES = ("optimal", *OFFLINE)
"""The theory's own curves, which are not programs."""


@dataclass(frozen=True)
class Environment:
    """The fields mean what the keys of `[task]` do."""

    dimension: int = 11
    """Only what a program gets for S·S."""
    start_length: float = 0.01
    label_noise: float = 0.0
    field_correlation: float = 1.0
    drift: float = 0.0
    units: int = 1

    @classmethod
    def of(cls, task: Any) -> "Environment":
        if task.switch_at:
            raise InputError(
                "theory does not cover task.switch_at: its ages count examples, and all fall at "
                "t = 0 as N grows. Simulate it with evaluate"
            )
        return cls(**{field.name: getattr(task, field.name) for field in fields(cls)})

    def admit(self, rule: object) -> None:
        """Refuse a curve that is not known here."""
        plain = (self.label_noise, self.field_correlation, self.drift, self.units) == (0, 1, 0, 1)
        if rule in OFFLINE and not plain:
            raise InputError(f"'{rule}' is solved only for one perceptron, without noise or drift")

    def error(self, unit_error: Any) -> Any:
        """The network's e_g, given that of each of its units."""
        if self.units == 1:
            return unit_error
        return unit_error * (1.5 * (1 - unit_error) + unit_error**2)
