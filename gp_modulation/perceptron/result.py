"""The result of the first paper's experiment."""

from typing import Any, ClassVar

from pydantic import computed_field, model_validator

from gp_modulation.evolution.results import ProgramResult

GOOD_GAP = 0.04


class ModulationResult(ProgramResult):
    """Its two known rules also have keys of their own, which is all that formats 1 and 2 hold."""

    measures_key: ClassVar[str] = (
        "These are each run's best rule, whose cost is better the lower it is. Its gap is how much "
        f"that exceeds the bound's, and a run is good within {GOOD_GAP:.0%}. A rule holds if it "
        "does not break down beyond its training."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_own_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(bound := values.get("bound"), dict):
            return values
        return {"known": {str(bound.get("name")): bound, "hebb": values.get("hebb")}} | values

    @computed_field
    def hebb(self) -> dict[str, Any]:
        return self.known["hebb"].as_json()

    @computed_field
    def bound(self) -> dict[str, Any]:
        name, figures = next(iter(self.known.items()))
        return {"name": name, **figures.as_json()}
