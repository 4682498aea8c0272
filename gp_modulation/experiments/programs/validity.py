"""Whether a run's rule holds beyond its training: in longer lives, and wherever else its learner
can be put. Each such task is a *trial*, and is judged against the longest life of the training.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture, geometric_mean
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.search.mixture import Condition

LONGER_LIVES = (3, 10)
"""Times the longest life of the training."""
_FALLS_BEHIND, _UNLEARNS = 1.1, 1.25
_SHARE_OF_REPORT = 4  # a trial takes this many times fewer steps than the reported fitness


class Trial(NamedTuple):
    """A task to try a rule on."""

    condition: Condition
    """Its length of life, and whatever else was changed."""
    scorer: LearnerScorer
    weak_baseline: bool = False
    """Whether the baseline is known to do badly there itself, which flatters a rule."""


def validity(program: Program, settings: Any, trials_of: Callable[[Any], list[Trial]]) -> Record:
    """`trials_of` gives, for the settings of one task, that task itself and then its trials."""
    longest = max(part.task.examples for part in settings.parts)
    pairs = zip(settings.parts, settings.conditions, strict=True)
    parts, conditions = zip(
        *(pair for pair in pairs if pair[0].task.examples == longest), strict=True
    )
    key, most = derive_key(settings.seed, "validity"), settings.final.report_replicas

    def scored(trials: Sequence[Trial]) -> Record:
        scorer = Mixture([trial.scorer for trial in trials], conditions)
        replicas = min(most, max(BLOCK, most * longest // (_SHARE_OF_REPORT * scorer.examples)))
        (score,) = scorer.scores([program], key, replicas)
        figures = {name: value for name, value in score.figures().items() if name != "parts"}
        late = {
            "replicas": replicas,
            "late_loss": _loss_towards(scorer.examples, score),
            "loss_at_trained_age": _loss_towards(min(longest, scorer.examples), score),
        }
        weak = {"weak_baseline": any(trial.weak_baseline for trial in trials)}
        return {"task": trials[0].condition, **figures, **late, **weak}

    trained, *others = map(scored, zip(*map(trials_of, parts), strict=False))
    rows = [
        row | {"falls_behind": _falls_behind(row, trained), "unlearns": _unlearns(row, trained)}
        for row in others
    ]
    holds = not any(row["falls_behind"] or row["unlearns"] for row in rows)
    return {"holds": holds if rows else None, "trained": trained, "trials": rows}


def _loss_towards(age: int, score: Score) -> float:
    """The mean loss in the last tenth of the life so far."""
    ends = [part.curve[age * 9 // 10 : age].tolist() for part in score.parts]
    return float(geometric_mean([sum(end) / len(end) for end in ends]))


def _falls_behind(trial: Record, trained: Record) -> bool:
    """Behind the baseline, and clearly further than it was in training."""
    if trial["gap"] is None or trained["gap"] is None:
        return False
    surely = trial["gap"] - 2 * (trial["gap_error"] or 0)
    return 1 + surely > _FALLS_BEHIND * (1 + max(0, trained["gap"]))


def _unlearns(trial: Record, trained: Record) -> bool:
    """A longer life on the same task should not end clearly worse.

    Its own replicas must have got worse too, since one that never learnt can make up the mean.
    """
    is_same_task = set(trial["task"]) == {"examples"}
    before = max(trained["late_loss"], trial["loss_at_trained_age"])
    return is_same_task and trial["late_loss"] > _UNLEARNS * before


def verdict(result: Record) -> str | None:
    """One line on where the run's rule holds. Results of earlier releases have none."""
    found = result.get("validity")
    if not (found and found["trials"]):
        return None
    rule, trained = f"{'recommended' if 'recommended' in result else 'best'} rule", found["trained"]

    def measure(row: Record) -> str:
        return f"{row['late_loss']:.3g}" if trained["gap"] is None else f"{row['gap'] or 0:+.1%}"

    flattered = [row for row in found["trials"] if _is_flattered(row)]
    quoted = [row for row in (trained, *found["trials"]) if row not in flattered]
    course = ", ".join(f"{measure(row)} {_where(row)}" for row in quoted)
    facts = [f"{'its late loss' if trained['gap'] is None else 'its gap'} is {course}"]
    if flattered:
        losses = ", ".join(f"{row['late_loss']:.2g} {_where(row)}" for row in flattered)
        facts.append(f"its error goes from {trained['late_loss']:.2g} to {losses}")
    if worse := next((row for row in found["trials"] if row["unlearns"]), None):
        facts.append(f"its error has risen again {_where(worse)}")
    opening = f"The {rule} holds" if found["holds"] else f"Caution: the {rule} breaks down"
    return f"{opening} beyond its training: {'; '.join(facts)}."


def _is_flattered(trial: Record) -> bool:
    """A gap to a weak baseline is too small, so it is worth quoting only if it is large even so."""
    return trial.get("weak_baseline", False) and not trial["falls_behind"]


def _where(row: Record) -> str:
    size = f"N = {row['task']['dimension']:,} with " if "dimension" in row["task"] else ""
    return f"at {size}{row['task']['examples']:,} examples"
