"""The first paper's findings: a minority of runs is good, and surprise comes before performance."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gp_modulation.api.questions import stored_run
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.onsets import ORDERS, order
from gp_modulation.perceptron.analysis.statistics import Proportion, surprise_leads
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.pages.page import census_of
from gp_modulation.search.simplify import simplify
from validation import Claim
from validation._studies import study

SEEDS = range(1, 61)
_census = cache(census_of)
CRITERIA = {
    "lesion 2%, share 0.5, 5 running": (0.02, 0.5, 5),
    "lesion 1%": (0.01, 0.5, 5),
    "lesion 5%": (0.05, 0.5, 5),
    "lesion, share 0.25": (0.02, 0.25, 5),
    "lesion, share 0.75": (0.02, 0.75, 5),
    "lesion, 10 running": (0.02, 0.5, 10),
    "count, share 0.5": (None, 0.5, 5),
    "count, share 0.25": (None, 0.25, 5),
}
MAIN = next(iter(CRITERIA))
KNOWN_MISSES = {
    f"{claim}, by count, share {share}"
    for claim in ("surprise leads", "  good runs")
    for share in (0.5, 0.25)
}
"""The paper's own count of symbols does not show its order."""


def _tally(orders: list[str]) -> str:
    return ", ".join(f"{Counter(orders)[name]} {name}" for name in ORDERS if name in orders)


def _order_claims(name: str, runs: list[StoredRun]) -> Iterator[Claim]:
    orders = [order(_census(run).onsets(*CRITERIA[name])) for run in runs]
    leads = surprise_leads(orders)
    yield (
        f"surprise leads, by {name}",
        "over half, p < 0.05",
        f"{leads}, p = {leads.p_value:.2g}",
        leads.p_value < 0.05 and 2 * leads.count > leads.total,
    )
    for outcome, good in (("good", True), ("stalled", False)):
        own = [o for o, run in zip(orders, runs, strict=True) if run.result.good == good]
        if name == MAIN and good:
            yield (
                f"  good runs, by {name}",
                "surprise first in all",
                _tally(own),
                set(own) == {ORDERS[0]},
            )
        else:
            ahead = own.count(ORDERS[0]) + own.count("surprise only")
            behind = own.count(ORDERS[1]) + own.count("performance only")
            yield (
                f"  {outcome} runs, by {name}",
                "surprise more often ahead",
                _tally(own),
                ahead > behind,
            )


def _simplification_claims(runs: list[StoredRun]) -> Iterator[Claim]:
    ratios, seconds = [], []
    simplify(perceptron_rule("abs(h)"), runs[0].scorer)
    for run in runs:
        program, start = run.answer, time.process_time()
        ratios.append(len(simplify(program, run.scorer).program) / len(program))
        seconds.append(time.process_time() - start)
    ratio, spent = statistics.median(ratios), statistics.median(seconds)
    ours = f"{ratio:.0%}, in {spent:.1f} CPU s (at most {max(seconds):.1f})"
    yield "the median winner of seeds 1-15 shrinks to", "under half", ours, ratio < 0.5


def claims(work: Path) -> Iterator[Claim]:
    team = Team()
    runs = [stored_run(directory.path, team) for directory in study(work / "paper", "paper", SEEDS)]
    for some in (runs[:15], runs):
        good = Proportion(sum(run.result.good for run in some), len(some))
        holds = good.interval[0] <= 6 / 15 <= good.interval[1]
        yield f"good runs among seeds 1-{len(some)}", "about 6 of 15", str(good), holds
    yield from _simplification_claims(runs[:15])
    for trait in ("surprise", "performance"):
        onsets = [onset for run in runs if (onset := _census(run).onsets()[trait]) is not None]
        spread = f"median {statistics.median(onsets):g}, {min(onsets)} to {max(onsets)}"
        yield f"{trait} sets in", "in some runs", f"{len(onsets)} runs: {spread}", bool(onsets)
    for name in CRITERIA:
        yield from _order_claims(name, runs)

    controls = study(work / "control", "paper", SEEDS, {"evolution.selection": "none"})
    censuses = [census_of(stored_run(directory.path, team)) for directory in controls]
    for name in (MAIN, "count, share 0.5"):
        orders = [order(census.onsets(*CRITERIA[name])) for census in censuses]
        mostly = orders.count("neither") > len(orders) / 2
        yield f"no selection, by {name}", "mostly neither", _tally(orders), mostly
