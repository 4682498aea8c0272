"""Lesions: how much a program's cost rises when something is hidden from one of its rules."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from gp_modulation.common.digits import gap_text
from gp_modulation.language.atoms import Atom, Input
from gp_modulation.language.printers import by_rule, infix
from gp_modulation.language.program import Program, arguments, compute, expand, join, rounded
from gp_modulation.language.unrolling import Kept, unrolled_rules, with_branches
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.records import Record
from gp_modulation.scoring.learner import LearnerScorer

_QUANTILES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
_CHOOSING_REPLICAS, _MEASURING_REPLICAS = 512, 4096


class Lesion(Record):
    """One input or one memory, hidden from one rule."""

    rule: str
    input: str
    """For a memory, its symbol in the rule's equations."""
    rise: float | None
    """As a share of the whole program's cost. None if that cost is 0."""
    rise_error: float | None
    constant: float | None
    """What stood in for the input, if a number did."""
    rise_scale: float | None = None
    """Only where losses go negative, so that the rise is a difference."""
    memory: str | None = None
    """A memory's branch. Where it has no constant, the present value of its input stood in."""

    @property
    def rise_text(self) -> str:
        return gap_text(self.rise, self.rise_error, self.rise_scale) if self.is_read else "not read"

    @property
    def is_read(self) -> bool:
        return self.constant is not None or self.memory is not None or self.rise != 0


class Traits(Record):
    """What a program relies on."""

    method: ClassVar[str] = (
        "An input is hidden by putting in its place the constant with which the program does best."
    )
    method_for_memories: ClassVar[str] = (
        "A memory gives way to such a constant, or to the present value of what it remembers."
    )
    lesions: list[Lesion]

    def verdict(self, lesion: Lesion) -> str:
        """Whether the rule needs what the lesion hides, for a learner that has a threshold."""
        return ""


def _constants(shown: np.ndarray) -> list[Program]:
    """Those that might stand in for these values."""
    finite = shown[np.isfinite(shown)]
    typical = np.quantile(finite, _QUANTILES).tolist() if len(finite) else []
    numbers = [*(float(f"{value:.3g}") for value in typical), 0.0, 1.0]
    return [(number,) for number in dict.fromkeys(numbers)]


def _lesions(program: Program, scorer: LearnerScorer, seed: int) -> list[Lesion]:
    """Stand-ins are chosen on some replicas, and tried on others."""
    whole, unrolled = by_rule(program, scorer.language), unrolled_rules(program, scorer.language)
    choosing = derive_key(seed, "lesions"), scorer.affordable(_CHOOSING_REPLICAS)
    measuring = derive_key(seed, "traits"), scorer.affordable(_MEASURING_REPLICAS)

    def lesion(rule: str, branch: Program, stand_ins: list[Program], **names: Any) -> Lesion:
        hidden = (whole | {rule: with_branches(whole[rule], {branch: one})} for one in stand_ins)
        forms = [sum(trees.values(), ()) for trees in hidden]
        best = int(np.argmin(scorer.costs(scorer.forest(forms), *choosing)))
        found = scorer.scores([forms[best]], *measuring, baseline=program)[0].figures()
        root = stand_ins[best][0]
        return Lesion(
            rule=rule,
            rise=found.gap,
            rise_error=found.gap_error,
            constant=None if isinstance(root, Atom) else root,
            rise_scale=found.gap_scale,
            **names,
        )

    def of_input(rule: str, atom: Input, shown: Mapping[str, np.ndarray]) -> Lesion:
        if atom not in whole[rule]:
            return Lesion(rule=rule, input=atom.name, rise=0.0, rise_error=0.0, constant=None)
        return lesion(rule, (atom,), _constants(shown[atom.name]), input=atom.name)

    def of_memory(rule: str, kept: Kept, shown: Mapping[str, np.ndarray]) -> Lesion:
        stand_ins = [arguments(kept.branch)[0], *_constants(compute(kept.branch, shown))]
        text = infix(rounded(join(kept.operator, *kept.arguments), 3))
        return lesion(rule, kept.branch, stand_ins, input=kept.symbol.name, memory=text)

    lesions = []
    for rule, shown in zip(whole, scorer.situations(program), strict=True):
        lesions += [of_input(rule, atom, shown) for atom in scorer.language.rules[rule]]
        lesions += [of_memory(rule, kept, shown) for kept in unrolled[rule].memories]
    return lesions


def hide_each_input(programs: Sequence[Program], scorer: LearnerScorer, seed: int) -> list[Traits]:
    return [Traits(lesions=_lesions(expand(program), scorer, seed)) for program in programs]
