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
_FALLS_BEHIND, _UNLEARNS, _LEAST_ADVANTAGE = 1.1, 0.25, 0.01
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
    """With the two ways to break down, and whether the rule's advantage fades."""

    falls_behind: bool
    unlearns: bool
    fades: bool | None = None
    """Format 2 does not say."""

    @property
    def breaks_down(self) -> bool:
        return self.falls_behind or self.unlearns


class Validity(Record):
    """`holds` is None if there was no other task to try, if the training was mostly clipped, or if
    a rule seems to lose ground but the errors leave that in doubt."""

    holds: bool | None
    trained: Finding
    trials: list[Judgement]


def validity(program: Program, probes: Sequence[Probe], seed: int, most_replicas: int) -> Validity:
    """The first probe is the training itself."""
    key, trained_life = derive_key(seed, "validity"), probes[0].scorers[0].examples

    def finding(probe: Probe) -> Finding:
        scorer = Mixture(probe.scorers, [{}] * len(probe.scorers))
        affordable = most_replicas * trained_life // (_SHARE_OF_REPORT * scorer.examples)
        replicas = min(most_replicas, max(BLOCK, affordable))
        (score,) = scorer.scores([program], key, replicas)
        is_weak = probe.weak_baseline
        if score.gap is not None and not scorer.stays_positive:
            is_weak |= scorer.baseline_score(key, BLOCK).figures().is_mostly_clipped
        return Finding(
            **dict(score.figures()),
            task=probe.condition,
            replicas=replicas,
            late_loss=_loss_towards(scorer.examples, score),
            loss_at_trained_age=_loss_towards(min(trained_life, scorer.examples), score),
            weak_baseline=is_weak,
        )

    trained, *others = map(finding, probes)
    scorer = probes[0].scorers[0]
    loss_scale = (scorer.scale_of(program) or 0) / scorer.life_weight
    trials = [
        Judgement(
            **dict(one),
            falls_behind=_falls_behind(one, trained),
            unlearns=_unlearns(one, trained, loss_scale),
            fades=_fades(one, trained),
        )
        for one in others
    ]
    if not trials or trained.is_mostly_clipped:
        return Validity(holds=None, trained=trained, trials=[])
    holds = not any(one.breaks_down or one.fades for one in trials)
    seems_lost = any(_falls_behind(one, trained, 0) or _fades(one, trained, 0) for one in others)
    return Validity(holds=None if holds and seems_lost else holds, trained=trained, trials=trials)


def _loss_towards(age: int, score: Score) -> float:
    """The mean loss in the last tenth of the life so far."""
    ends = [part.curve[age * 9 // 10 : age].tolist() for part in score.parts]
    means = [sum(end) / len(end) for end in ends]
    return float(geometric_mean(means)) if min(means) > 0 else sum(means) / len(means)


def _falls_behind(found: Finding, trained: Finding, errors: float = 2) -> bool:
    """Behind the baseline, and clearly further than it was in training."""
    if found.share is None or trained.share is None:
        return False
    return 1 + found.least_share(errors) > _FALLS_BEHIND * (1 + max(0, trained.share))


def _fades(found: Finding, trained: Finding, errors: float = 2) -> bool:
    """It beat the baseline in training, and clearly less than half of that advantage is left."""
    if found.share is None or trained.share is None:
        return False
    return trained.share < -_LEAST_ADVANTAGE and found.least_share(errors) > trained.share / 2


def _unlearns(found: Finding, trained: Finding, loss_scale: float) -> bool:
    """A longer life on the same task should not end clearly worse, nor mostly overflow.

    Its own replicas must have got worse too, since one that never learnt can make up the mean.
    Unless losses go negative, there is no `loss_scale`, and the loss is its own.
    """
    if set(found.task) != {"examples"}:
        return False
    assert found.loss_at_trained_age is not None
    before = max(trained.late_loss, found.loss_at_trained_age)
    return found.is_mostly_clipped or found.late_loss > before + _UNLEARNS * (loss_scale or before)
