"""Statistics over the seeds of a study. A run gives one number, which is better the lower it is."""

import math
import statistics
from collections.abc import Collection, Mapping

from scipy.special import stdtr, stdtrit

from gp_modulation.runs.records import Record

DOUBT = 0.05
"""The chance of naming a better condition where all are alike."""


class Spread(Record):
    """One number over some seeds. A single seed gives no error and no interval."""

    seeds: int
    mean: float
    standard_error: float | None
    interval: tuple[float, float] | None
    """Of the mean, by Student's t."""
    lowest: float
    median: float
    highest: float

    @classmethod
    def of(cls, values: Collection[float], doubt: float = DOUBT) -> "Spread":
        count, mean, error, interval = len(values), statistics.fmean(values), None, None
        if count > 1:
            error = statistics.stdev(values) / math.sqrt(count)
            reach = error * float(stdtrit(count - 1, 1 - doubt / 2))
            interval = mean - reach, mean + reach
        return cls(
            seeds=count,
            mean=mean,
            standard_error=error,
            interval=interval,
            lowest=min(values),
            median=statistics.median(values),
            highest=max(values),
        )


class Contrast(Record):
    """The condition with the lowest mean against another, on the seeds that both have."""

    leader: str
    other: str
    lead: Spread
    """By how much the leader is lower."""
    wins: int
    p_value: float | None
    """Of a paired t-test. It and the lead's interval allow for all pairs of conditions."""

    @property
    def is_sure(self) -> bool:
        return self.p_value is not None and self.p_value < DOUBT and self.lead.mean > 0


def contrasts(values: Mapping[str, Mapping[int, float]]) -> list[Contrast]:
    """From the values by condition and seed. The nearest to the leader comes first."""
    leader, *others = sorted(values, key=lambda name: statistics.fmean(values[name].values()))
    # The leader is picked after the fact, so any pair might have been the one that is tested.
    pairs, found = math.comb(len(values), 2), []
    for other in others:
        shared = [seed for seed in values[leader] if seed in values[other]]
        if leads := [values[other][seed] - values[leader][seed] for seed in shared]:
            lead, wins = Spread.of(leads, DOUBT / pairs), sum(one > 0 for one in leads)
            p_value = _p_value(lead, pairs)
            found.append(
                Contrast(leader=leader, other=other, lead=lead, wins=wins, p_value=p_value)
            )
    return found


def _p_value(lead: Spread, tests: int) -> float | None:
    if lead.standard_error is None:
        return None
    if lead.standard_error == 0:
        return float(lead.mean == 0)
    tail = float(stdtr(lead.seeds - 1, -abs(lead.mean) / lead.standard_error))
    return min(1.0, 2 * tail * tests)
