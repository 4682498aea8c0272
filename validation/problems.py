"""What the default search finds on problems.

Its defaults were tuned on seed 1 of `oja` and `covariance`, and on none of the examples.
"""

import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from validation import Claim
from validation._studies import study

SEEDS = range(201, 216)
EXAMPLES = Path(__file__).parent.parent / "examples"
REFERENCE_COSTS = {"oja": ("oja", 0.1390, 0.0003), "covariance": ("bayes", 418.6, 0.4)}
TEXTBOOK_RULES = {
    "tracker": [
        f"{rate} * max(-{limit}, min(error, {limit}))"
        for rate, limit in itertools.product((0.15, 0.2, 0.25, 0.3, 0.4), (0.5, 0.7, 1, 1.3, 2))
    ],
    "bandit": [f"mean + {c / 20} * sqrt(log(age) / (n + 0.001))" for c in range(2, 12)],
}
"""A grid of each example's first known program."""


def _gaps(claim: str, gaps: list[float], limit: float) -> Claim:
    count = sum(gap <= limit for gap in gaps)
    ours = f"{count}; median {statistics.median(gaps):+.2%}, worst {max(gaps):+.2%}"
    return claim, f"{len(gaps)} of {len(gaps)}", ours, count == len(gaps)


def claims(work: Path) -> Iterator[Claim]:
    for name, (known, cost, error) in REFERENCE_COSTS.items():
        score = gpm.evaluate(known, problem=name, settings={"task.replicas": 65_536})
        holds = abs(score.cost - cost) <= 3 * (error**2 + score.standard_error**2) ** 0.5
        yield f"{name}: the cost of {known}", f"{cost} ± {error}", f"{score.cost:.4g}", holds

    runs = study(work / "oja", "oja", SEEDS)
    yield _gaps("oja: Oja's rule or a better one", [run.result["gap"] for run in runs], 0)

    runs = study(work / "covariance", "covariance", SEEDS)
    results = [run.result for run in runs]
    yield _gaps("covariance: within 1% of Bayes", [result["gap"] for result in results], 0.01)
    short = [min(row["gap"] for row in r["front"] if row["size"] <= 24) for r in results]
    yield _gaps("covariance: at most 24 nodes, within 2%", short, 0.02)

    for name, grid in TEXTBOOK_RULES.items():
        problem = str(EXAMPLES / f"{name}.py")
        best = min(score.gap for score in gpm.evaluate(grid, problem=problem))
        yield (
            f"{name}: the known rule is well tuned",
            "1% from a grid",
            f"{-best:.2%}",
            best > -0.01,
        )
        gaps = [run.result["gap"] for run in study(work / name, problem, SEEDS[:3])]
        yield _gaps(f"{name}: the search beats it by over 1%", gaps, -0.01)
