"""Lesions: how much a program's cost rises when something is hidden from one of its rules."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from gp_modulation.language.atoms import Input
from gp_modulation.language.printers import by_rule
from gp_modulation.language.program import Program, expand, substitute
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.records import Record
from gp_modulation.scoring.learner import LearnerScorer

_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_CHOOSING_REPLICAS, _MEASURING_REPLICAS = 512, 4096


class Lesion(Record):
    """One input, hidden from one rule."""

    rule: str
    input: str
    rise: float | None
    """As a share of the whole program's cost. None if that cost is 0."""
    rise_error: float | None
    constant: float | None
    """What stood in for the input, if a number did."""

    @property
    def is_read(self) -> bool:
        return self.constant is not None or self.rise != 0


class Traits(Record):
    """What a program relies on."""

    method: ClassVar[str] = (
        "An input is hidden by putting in its place the constant with which the program does best."
    )
    lesions: list[Lesion]

    def verdict(self, lesion: Lesion) -> str:
        """Whether the rule needs what the lesion hides, for a learner that has a threshold."""
        return ""


def _stand_ins(shown: np.ndarray) -> list[float]:
    finite = shown[np.isfinite(shown)]
    typical = np.quantile(finite, _QUANTILES).tolist() if len(finite) else []
    return list(dict.fromkeys([*(float(f"{value:.3g}") for value in typical), 0.0, 1.0]))


def _lesions(program: Program, scorer: LearnerScorer, seed: int) -> list[Lesion]:
    """Constants are chosen on some replicas, and tried on others."""
    whole = by_rule(program, scorer.language)
    choosing = derive_key(seed, "lesions"), scorer.affordable(_CHOOSING_REPLICAS)
    measuring = derive_key(seed, "traits"), scorer.affordable(_MEASURING_REPLICAS)

    def lesion(rule: str, atom: Input, shown: np.ndarray) -> Lesion:
        if atom not in whole[rule]:
            return Lesion(rule=rule, input=atom.name, rise=0.0, rise_error=0.0, constant=None)
        constants = _stand_ins(shown)
        hidden = (whole | {rule: substitute(whole[rule], {atom: (c,)})} for c in constants)
        forms = [sum(trees.values(), ()) for trees in hidden]
        best = int(np.argmin(scorer.costs(scorer.forest(forms), *choosing)))
        found = scorer.scores([forms[best]], *measuring, baseline=program)[0].figures()
        rise, error = found.gap, found.gap_error
        return Lesion(
            rule=rule, input=atom.name, rise=rise, rise_error=error, constant=constants[best]
        )

    return [
        lesion(rule, atom, shown[atom.name])
        for rule, shown in zip(whole, scorer.situations(program), strict=True)
        for atom in scorer.language.rules[rule]
    ]


def hide_each_input(programs: Sequence[Program], scorer: LearnerScorer, seed: int) -> list[Traits]:
    return [Traits(lesions=_lesions(expand(program), scorer, seed)) for program in programs]
