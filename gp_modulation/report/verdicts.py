"""How a run's programs compare with the known ones, in words."""

import math

from gp_modulation.common.callers import worded
from gp_modulation.common.digits import brief, percent
from gp_modulation.evolution.learner import Words
from gp_modulation.evolution.results import Candidate, ProgramResult
from gp_modulation.scoring.figures import LEVEL_GAP, Figures

_CLOSE_GAP = 0.02  # the recommended rule may give up 1% for its brevity


def comparison(gap: float, error: float | None, rival: str, scale: float | None = None) -> str:
    """The end of a sentence that begins with a rule. A gap that has a scale is a difference."""
    share, noise = gap / (scale or 1), 2 * (error or 0) / (scale or 1)
    size = brief(abs(gap)) if scale else percent(gap)
    difference = f"its cost is {size} {'lower' if gap < 0 else 'higher'}"
    if abs(share) <= max(noise, 1e-5):
        if noise > LEVEL_GAP:
            return f"cannot be told from {rival}: the errors are too wide"
        return f"is as good as {rival}: their costs are equal, within the error of the measurement"
    if abs(share) <= LEVEL_GAP:
        return f"is about as good as {rival}: {difference}"
    if gap < 0:
        return f"beats {rival}: {difference}"
    return f"{'comes close to' if share <= _CLOSE_GAP else 'falls short of'} {rival}: {difference}"


def verdict(words: Words, result: ProgramResult) -> str:
    """Against the rival. Without one, against the baseline and the best known program."""
    own, known, opening = result.answer, result.known, f"The {result.answer_name} {words.noun}"
    if own.is_mostly_clipped:
        return (
            f"{opening} cannot be judged: {own.clipped_text} of its losses were too large, or no "
            "numbers, and counted as `worst`. Raise `worst`, or scale the loss down."
        )
    if not known:
        return (
            f"{opening} has a cost of {brief(own.cost)}. To see how good that is, give "
            "the problem a `known` program to compare it with."
        )
    if result.rival and own.to_rival:
        return f"{opening} {against_rival(own, result, rival_in_words(result))}."
    first, *others = known
    rival = words.rivals.get(first, f"the known program '{first}'")
    text = f"{opening} {against_rival(own, result, rival)}."
    strongest = min(known, key=lambda name: known[name].cost)
    if strongest != first and not known[strongest].is_mostly_clipped:
        text += f" It {_against(own, known[strongest], f'the best known one, {strongest!r}')}."
    for name in others:
        if name in words.rivals and (gap := known[name].gap):
            side, briefly = "less" if gap < 0 else "more", rival.partition(",")[0]
            text += f" {words.rivals[name]} costs {percent(gap)} {side} than {briefly}."
    return text


def rival_in_words(result: ProgramResult) -> str:
    which = "the best known program" if len(result.tuned) > 1 else "the known program"
    return f"{which}, '{result.rival}', with its numbers tuned"


def against_rival(own: Candidate, result: ProgramResult, rival: str) -> str:
    """The end of a sentence that begins with a rule of the ladder."""
    paired, yardstick = own.to_rival or own, result.yardstick
    if yardstick and yardstick.is_mostly_clipped:
        return f"has a cost of {brief(own.cost)}, and that of {rival} is mostly clipped"
    if paired.gap is None:
        return f"has a cost of {brief(own.cost)}, and {rival} one of 0"
    return comparison(paired.gap, paired.gap_error, rival, paired.gap_scale)


def _against(own: Figures, other: Figures, rival: str) -> str:
    """The two were not paired with each other, so their errors are taken as independent."""
    difference = own.cost - other.cost
    error = math.hypot(own.standard_error or 0, other.standard_error or 0)
    if scale := own.gap_scale or other.gap_scale:
        return comparison(difference, error, rival, scale)
    if other.cost <= 0:
        return f"has a cost of {brief(own.cost)}, and {rival}, one of 0"
    return comparison(difference / other.cost, error / other.cost, rival)


def on_learning_nothing(result: ProgramResult) -> str:
    """For a result that has not `learnt`."""
    first = (
        "Start from a known program, with evolution.start_from."
        if result.known and not result.good
        else f"Score a rule of your own with {worded('gpmod evaluate', 'evaluate')}, to check that "
        "the loss can fall at all, and that it depends on the rules."
    )
    return (
        "The search has learnt next to nothing: its best program does little better, if at all, "
        f"than one whose rules are all 0. {first} Or try another seed, more evolution.generations, "
        "a longer life (task.examples), or more inputs for the rules."
    )
