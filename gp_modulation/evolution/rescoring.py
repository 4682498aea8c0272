"""Costs of many more programs than a result has, which agree with those that it does have.

They are too many for the result's replicas, and a few replicas may be easy or hard for all of them
alike. So what is measured on the few is each program's difference from the result's best.
"""

import math
from collections.abc import Sequence

from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.program import Program
from gp_modulation.scoring.figures import Estimate
from gp_modulation.scoring.score import Score

_REPLICAS = 1024


def held_out_figures(run: StoredRun, programs: Sequence[Program]) -> list[Estimate]:
    result, replicas = run.result, run.scorer.affordable(_REPLICAS)
    if result.sample or result.replicas <= replicas:
        scores = run.scorer.scores(programs, run.report_key, result.replicas)
        return [score.figures() for score in scores]
    known = {run.parse(one.program): one for one in (*result.front, result.best)}
    scores = run.scorer.scores(programs, run.report_key, replicas, run.parse(result.best_program))
    return [
        known.get(program, _beside_best(score, result))
        for program, score in zip(programs, scores, strict=True)
    ]


def baseline_cost(run: StoredRun) -> float:
    """On fixed data it is scored anew, since the result may pool several folds."""
    if run.result.sample:
        return run.scorer.baseline_score(run.report_key, run.result.replicas).cost
    return next(iter(run.result.known.values())).cost


def _beside_best(score: Score, result: ProgramResult) -> Estimate:
    pair = score.pairing
    assert pair
    variance = pair.variance - 2 * pair.covariance + pair.baseline_variance
    excess, error = -score.gain, math.sqrt(max(0, variance))

    def widened(own: float | None, unit: float = 1.0) -> float | None:
        return None if own is None or math.isnan(variance) else math.hypot(own, error / unit)

    gap = gap_error = None
    if result.gap is not None:
        unit = 1.0 if result.gap_scale else next(iter(result.known.values())).cost
        gap, gap_error = result.gap + excess / unit, widened(result.gap_error, unit)
    return Estimate(
        cost=result.cost + excess,
        standard_error=widened(result.standard_error),
        gap=gap,
        gap_error=gap_error,
        gap_scale=result.gap_scale,
        clipped=score.clipped,
    )
