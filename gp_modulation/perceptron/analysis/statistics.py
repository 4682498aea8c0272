"""Exact statistics over runs."""

from collections.abc import Iterable
from dataclasses import dataclass

from scipy.stats import binomtest


@dataclass(frozen=True)
class Proportion:
    """So many runs out of so many."""

    count: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        if not self.total:
            return 0.0, 1.0
        low, high = binomtest(self.count, self.total).proportion_ci()
        return float(low), float(high)

    @property
    def p_value(self) -> float:
        """Of the two-sided exact test against a fair coin."""
        return float(binomtest(self.count, self.total).pvalue) if self.total else 1.0

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count} of {self.total} (95% interval {low:.0%} to {high:.0%})"


def surprise_leads(orders: Iterable[str]) -> Proportion:
    """Of the runs that gained both traits at different times, those with surprise first."""
    firsts = [order for order in orders if order.endswith("first")]
    return Proportion(firsts.count("surprise first"), len(firsts))
