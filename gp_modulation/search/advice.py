"""Tells a user whose ranks would mostly idle which setting would give them work."""

import math

from gp_modulation.search.settings import Evolution

_PAPERS_EFFORT = 64 * 10_000
"""The effort of scoring one program in the first paper's experiment."""
_BUSY_RANKS = {"paper": 5, "archive": 2}
"""About so many ranks are busy half of the time on one island, at that effort."""
_FEWEST_PROGRAMS = 8  # for a rank


def idle_ranks_advice(evolution: Evolution, effort: int, ranks: int) -> str | None:
    """`effort` is that of scoring one program once."""
    by_effort = _BUSY_RANKS[evolution.scheme] * math.sqrt(effort / _PAPERS_EFFORT)
    by_population = evolution.population / _FEWEST_PROGRAMS
    busy = evolution.islands * max(2, round(min(by_effort, by_population)))
    if ranks <= busy:
        return None
    return (
        f"this run can keep only about {busy} of its {ranks} ranks busy. To use them all, start "
        f"one with --set evolution.islands={ranks}, or spread seeds over them with gpmod study"
    )
