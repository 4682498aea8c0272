"""The parts of a run's answer that are the same for every learner."""

from typing import Any

from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.report.terminal import percent
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.search.simplify import TOLERANCE, simplify, with_short_numbers

LEVEL_GAP = 0.01
"""A rule this close to a rival is called as good."""
_CLOSE_GAP = 0.02  # the recommended rule may give up 1% for its brevity
_WORTH_PRUNING = 25  # nodes
_MOST_PRUNED_EFFORT = 100_000  # that of a perceptron's life of 1,000 examples


def chosen(result: Record) -> Record:
    """The figures of the rule that a run puts forward: the recommended one, or else the best."""
    return result.get("recommended") or result | {"program": result["best_program"]}


def short_form(settings: Any, result: Record, scorer: LearnerScorer) -> tuple[Program, list[str]]:
    """The chosen rule with few digits, and pruned if it is long and that is quick.

    With it comes a remark, if it was pruned.
    """
    program = parse_program(chosen(result)["program"], settings.run_language)
    is_long = "recommended" not in result and len(program) > _WORTH_PRUNING
    if not is_long or scorer.effort > _MOST_PRUNED_EFFORT:
        return with_short_numbers(program, scorer, settings.seed), []
    short = simplify(program, scorer, seed=settings.seed).program
    remark = (
        f"The formula is the evolved one, cut from {len(program):,} nodes to {len(short):,}, "
        f"which changes its cost by at most {TOLERANCE:.1%}."
    )
    return with_short_numbers(short, scorer, settings.seed), [remark] * (len(short) < len(program))


def comparison(gap: float, error: float | None, rival: str) -> str:
    """The end of a sentence that begins with a rule, given its gap to a rival."""
    noise = 2 * (error or 0)
    difference = f"its cost is {percent(gap)} {'lower' if gap < 0 else 'higher'}"
    if abs(gap) <= max(noise, 1e-5):
        if noise > LEVEL_GAP:
            return f"cannot be told from {rival} on so few replicas"
        return f"is as good as {rival}: their costs are equal, within the error of the measurement"
    if abs(gap) <= LEVEL_GAP:
        return f"is about as good as {rival}: {difference}"
    if gap < 0:
        return f"beats {rival}: {difference}"
    return f"{'comes close to' if gap <= _CLOSE_GAP else 'falls short of'} {rival}: {difference}"


def subject(result: Record, noun: str) -> str:
    """What a sentence calls the chosen rule."""
    return f"The {'recommended' if 'recommended' in result else 'best'} {noun}"
