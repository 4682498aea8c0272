"""What the history and the result of a backprop run hold."""

from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from gp_modulation.backprop.genes import NAMES, OFFSETS
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.records import Amount, Count, HistoryRecord, Measures, Result, Size

LAST_AGE = 30
"""Up to which genotypes are trained anew, to be measured."""


def _all_genes(genes: dict[str, float]) -> dict[str, float]:
    if tuple(genes) != NAMES:
        raise ValueError("these are not the genes")
    return genes


_Genes = Annotated[dict[str, Amount], AfterValidator(_all_genes)]
_ByAge = Annotated[list[Amount], Field(min_length=LAST_AGE, max_length=LAST_AGE)]


class YearRecord(HistoryRecord):
    """The living networks, and their median genes."""

    steps_apart: ClassVar[int] = 10

    year: Count
    median_errors: Amount
    fewest_errors: Count
    median_age: Amount
    genes: _Genes

    @property
    def steps(self) -> int:
        return self.year

    def describe(self) -> str:
        offsets = "".join(
            f", {name} {self.genes[name]:.3g}" for name in OFFSETS if self.genes[name]
        )
        return f"year {self.year}: median errors {self.median_errors:g}{offsets}"


class BackpropResult(Result):
    """How well a population's genotypes learn, from new weights."""

    measures_key: ClassVar[str] = (
        "By the solving age, half of the networks have learnt the mapping. The shares are of the "
        "networks that learn it at all, and of the remaining errors that are entirely wrong. Then "
        "come the median genes: the output's learning rate, the offsets of the hidden slope, the "
        "output slope and the targets, and a gene that has no effect."
    )
    year: Count | None = None
    """That of the population, unless this is a run's final result."""
    genes: _Genes
    solving_age: Size | None
    stuck_share: Amount | None
    errors_by_age: _ByAge
    error_quartiles_by_age: Annotated[list[_ByAge], Field(min_length=2, max_length=2)]
    solved_by_age: _ByAge
    solving_age_without: dict[str, Size | None]
    unused: dict[str, bool | None]

    @model_validator(mode="after")
    def _judges_each_offset(self) -> Self:
        if self.unused.keys() != self.solving_age_without.keys():
            raise ValueError("unused and solving_age_without name different offsets")
        return self

    def measures(self) -> Measures:
        return {
            "solving_age": self.solving_age,
            "solved_share": self.solved_by_age[-1],
            "stuck_share": self.stuck_share,
            **{name: self.genes[name] for name in ("eta_ho", *OFFSETS, "neutral")},
        }

    def may_come_from(self, state: Arrays) -> bool:
        """Its genes are the last year's medians, to six digits."""
        medians = np.median(state["genes"][:, : len(NAMES)], axis=0)
        return np.allclose(list(self.genes.values()), medians, rtol=1e-4, atol=0)
