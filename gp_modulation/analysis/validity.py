"""Whether a rule holds beyond its training: in longer lives, and wherever else its learner can be
put. Each such task is a *probe*, and is judged against the longest life of the training.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.records import Number, Record, Size
from gp_modulation.scoring.figures import Part
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture, geometric_mean
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.search.mixture import Condition

LONGER_LIVES = (3, 10)
"""Times the longest life of the training."""
_FALLS_BEHIND, _UNLEARNS = 1.1, 1.25
_SHARE_OF_REPORT = 4  # a probe takes this many times fewer steps than the reported cost


class Probe(NamedTuple):
    """A task to try a rule on."""

    condition: Condition
    """Its length of life, and whatever else was changed."""
    scorers: Sequence[LearnerScorer]
    """One for each part of the training that it is made from."""
    weak_baseline: bool
    """Whether the baseline is known to do badly there itself, which flatters a rule."""


class Finding(Part):
    """How a rule did on a probe."""

    replicas: Size
    late_loss: Number
    """The mean loss in the last tenth of the life."""
    loss_at_trained_age: Number | None = None
    weak_baseline: bool | None = None
    """The oldest runs of format 2 have neither of these two."""


class Judgement(Finding):
    """With the two ways to break down."""

    falls_behind: bool
    unlearns: bool


class Validity(Record):
    """`holds` is None if there was no other task to try."""

    holds: bool | None
    trained: Finding
    trials: list[Judgement]


def validity(program: Program, probes: Sequence[Probe], seed: int, most_replicas: int) -> Validity:
    """The first probe is the training itself."""
    key, trained_life = derive_key(seed, "validity"), probes[0].scorers[0].examples

    def finding(probe: Probe) -> Finding:
        scorer = Mixture(probe.scorers, [{}] * len(probe.scorers))
        affordable = most_replicas * trained_life // (_SHARE_OF_REPORT * scorer.examples)
        (score,) = scorer.scores([program], key, min(most_replicas, max(BLOCK, affordable)))
        return Finding(
            **dict(score.figures()),
            task=probe.condition,
            replicas=score.replicas,
            late_loss=_loss_towards(scorer.examples, score),
            loss_at_trained_age=_loss_towards(min(trained_life, scorer.examples), score),
            weak_baseline=probe.weak_baseline,
        )

    trained, *others = map(finding, probes)
    trials = [
        Judgement(
            **dict(one), falls_behind=_falls_behind(one, trained), unlearns=_unlearns(one, trained)
        )
        for one in others
    ]
    holds = not any(one.falls_behind or one.unlearns for one in trials)
    return Validity(holds=holds if trials else None, trained=trained, trials=trials)


def _loss_towards(age: int, score: Score) -> float:
    """The mean loss in the last tenth of the life so far."""
    ends = [part.curve[age * 9 // 10 : age].tolist() for part in score.parts]
    return float(geometric_mean([sum(end) / len(end) for end in ends]))


def _falls_behind(found: Finding, trained: Finding) -> bool:
    """Behind the baseline, and clearly further than it was in training."""
    if found.gap is None or trained.gap is None:
        return False
    surely = found.gap - 2 * (found.gap_error or 0)
    return 1 + surely > _FALLS_BEHIND * (1 + max(0, trained.gap))


def _unlearns(found: Finding, trained: Finding) -> bool:
    """A longer life on the same task should not end clearly worse.

    Its own replicas must have got worse too, since one that never learnt can make up the mean.
    """
    is_same_task = set(found.task) == {"examples"}
    before = max(trained.late_loss, found.loss_at_trained_age or 0)
    return is_same_task and found.late_loss > _UNLEARNS * before
