"""What figures show, as sentences."""

from collections.abc import Sequence

import numpy as np

from gp_modulation.analysis.lesions import Lesion, Traits
from gp_modulation.common.digits import brief, percent
from gp_modulation.common.text import listed
from gp_modulation.evolution.curves import Curve
from gp_modulation.evolution.learner import Words

_LEAST_RISE = 0.01


def on_last_losses(curves: Sequence[Curve], words: Words) -> str:
    """Nothing for fixed data, whose last ages only a few of its sessions may reach."""
    ends = {curve.label: curve.loss.curve[-1] for curve in curves}
    if words.sample or not np.isfinite(list(ends.values())).all():
        return ""
    each = (f"{words.loss_text(loss)} ({label})" for label, loss in ends.items())
    return f"At the end of a life, {words.loss_sentence.format(listed(each))}."


def on_traits(traits: Traits, subject: str) -> str:
    """What the program needs, most of all first, and what it does not."""
    has_rules = len({lesion.rule for lesion in traits.lesions}) > 1

    def name(lesion: Lesion) -> str:
        own = f"the memory {lesion.input}" if lesion.memory else lesion.input
        return f"{own} in {lesion.rule}" if has_rules else own

    def is_needed(lesion: Lesion) -> bool:
        if verdict := traits.verdict(lesion):
            return verdict == "yes"
        least = max(_LEAST_RISE * (lesion.rise_scale or 1), 2 * (lesion.rise_error or 0))
        return (lesion.rise or 0) > least

    def rise(lesion: Lesion) -> str:
        written = brief if lesion.rise_scale else percent
        return f"by {written(lesion.rise or 0)} without {name(lesion)}"

    measured = [lesion for lesion in traits.lesions if lesion.rise is not None]
    needed = sorted(filter(is_needed, measured), key=lambda lesion: -(lesion.rise or 0))
    spare = [lesion for lesion in measured if not is_needed(lesion)]
    sentences = [f"The cost of {subject} rises {listed(map(rise, needed))}."] if needed else []
    if spare:
        opening = "It" if needed else f"The cost of {subject}"
        sentences.append(f"{opening} shows no clear rise without {listed(map(name, spare), 'or')}.")
    return " ".join(sentences)
