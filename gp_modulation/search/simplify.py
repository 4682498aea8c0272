"""Shrinks a rule by exact algebra, and by cuts and roundings that barely change its cost."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_modulation.common.callers import tell_progress
from gp_modulation.language.algebra import tidy
from gp_modulation.language.cuts import Cut, apply_cuts, cuts_of
from gp_modulation.language.memory import numbers_kept
from gp_modulation.language.program import (
    Node,
    Program,
    fold,
    rounded,
    trees,
    value_of,
)
from gp_modulation.language.protections import poles
from gp_modulation.language.readable import readable
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.scorer import Situations
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.rounding import with_fewest_digits

TOLERANCE = 0.002

_SCREEN, _TRY, _CONFIRM = 256, 4096, 32_768  # replicas
_SPENT = 0.85  # of the tolerance; the rest is for the held-out replicas to disagree
_SCREEN_SLACK = 0.004
_SCREENED_NODES = 300_000
_TRIED = 10
_PATIENCE = 3
# Work is counted, and not timed, so that every machine gives the same rule.
_MOST_WORK = 3 * 10**9  # nodes times replicas; about 20 s on one core
_HANDLING = 700  # making and compiling a node takes as long as so many replicas of it


@dataclass(frozen=True)
class Simplified:
    """A shorter program, and what the change costs."""

    program: Program
    before: Score
    after: Score
    """On the same held-out replicas; its gap is the change in cost."""


class _Pruner:
    """Makes ever smaller forms of a program, whose cost stays close to its own."""

    def __init__(
        self,
        program: Program,
        scorer: LearnerScorer,
        situations: Situations,
        tolerance: float,
        seed: int,
    ) -> None:
        self.trail = [tidy(program, scorer.language)]
        self._scorer, self._situations, self._allowed = scorer, situations, _SPENT * tolerance
        self._key = derive_key(seed, "simplify")
        self.work = 0
        own = scorer.costs(scorer.forest([program]), self._key, scorer.affordable(_TRY))
        self._origin = origin_of(scorer, [program], own)
        (self._cost,) = above(self._origin, own)

    def _costs(self, programs: list[Program], replicas: int) -> np.ndarray:
        self.work += sum(map(len, programs)) * (replicas + _HANDLING)
        tell_progress(f"simplifying: {len(self.trail[-1]):,} nodes are left")
        forest, replicas = self._scorer.forest(programs), self._scorer.affordable(replicas)
        return above(self._origin, self._scorer.costs(forest, self._key, replicas))

    def _accept(self, forms: list[Program]) -> bool:
        """Move to the first of the forms whose cost is close enough to the original's."""
        if self.work > _MOST_WORK:
            return False
        # A cut in one copy of a memory would make two of it.
        is_lean = np.array(list(map(numbers_kept, forms))) <= numbers_kept(self.trail[-1])
        is_close = abs(self._costs(forms, _TRY) / self._cost - 1) <= self._allowed
        close = np.flatnonzero(is_close & is_lean)
        self.trail += [tidy(forms[place], self._scorer.language) for place in close[:1]]
        return len(close) > 0

    def _promising(self, program: Program) -> list[Cut]:
        """The cuts that few replicas do not rule out, by change in cost per node saved."""
        pairs = zip(trees(program), self._situations, strict=True)
        stand_ins = ((typical, 1.0, 0.0) for pair in pairs for typical in _typical_values(*pair))
        cuts = sorted(cuts_of(program, stand_ins, deep=True), key=lambda cut: -cut.saving)
        cuts = cuts[:: 1 + len(cuts) * len(program) // _SCREENED_NODES]
        costs = self._costs([program, *(apply_cuts(program, cut) for cut in cuts)], _SCREEN)
        changes = abs(costs[1:] / costs[0] - 1)
        order = np.argsort((changes + 1e-5) / [cut.saving for cut in cuts], kind="stable")
        return [cuts[place] for place in order if changes[place] <= self._allowed + _SCREEN_SLACK]

    def prune(self) -> bool:
        """Make some cuts, as many at once as will pass. False once none does."""
        if self.work > _MOST_WORK:
            return False
        program = self.trail[-1]
        cuts, apart = self._promising(program), list[Cut]()
        for cut in cuts:
            if all(cut.end <= other.start or other.end <= cut.start for other in apart):
                apart.append(cut)
        counts = [count for count in (256, 64, 32, 16, 8, 5, 3, 2) if count <= len(apart)]
        if counts and self._accept([apply_cuts(program, *apart[:count]) for count in counts]):
            return True
        singles = [apply_cuts(program, cut) for cut in cuts[: _PATIENCE * _TRIED]]
        return any(self._accept(singles[i : i + _TRIED]) for i in range(0, len(singles), _TRIED))

    def rewrite(self) -> None:
        """As a person would, if that is shorter or loses a pole, and the cost allows it."""
        last, language = self.trail[-1], self._scorer.language
        form = readable(last, language)
        if len(form) < len(last) or len(poles(form, language)) < len(poles(last, language)):
            self._accept([form])

    def round_numbers(self) -> None:
        def first_accepted(forms: list[Program]) -> Program | None:
            return self.trail[-1] if self._accept(forms) else None

        with_fewest_digits(self.trail[-1], first_accepted)


def _typical_values(tree: Program, inputs: Mapping[str, np.ndarray]) -> list[float]:
    """The median of each node's branch, over these inputs."""
    medians = []

    def visit(node: Node, *values: Any) -> Any:
        value = value_of(node, values, inputs)
        finite = np.ravel(value)[np.isfinite(np.ravel(value))]
        medians.append(float(np.median(finite)) if len(finite) else 0.0)
        return value

    with np.errstate(all="ignore"):
        fold(tree, visit)
    return medians[::-1]


def _affordable(forms: list[Program], nodes: int) -> list[Program]:
    """If checking them all would take too long, some from the first to the last."""
    most = max(3, _MOST_WORK // (2 * nodes * _CONFIRM))
    places = np.linspace(0, len(forms) - 1, min(most, len(forms))).round().astype(int)
    return [forms[place] for place in places]


def with_short_numbers(program: Program, scorer: LearnerScorer, seed: int) -> Program:
    """The program with as few digits as leave its cost all but unchanged."""
    forms = list(dict.fromkeys([*(rounded(program, digits) for digits in (3, 4, 6)), program]))
    if len(forms) == 1:
        return program
    key, replicas = derive_key(seed, "simplify"), scorer.affordable(_TRY)
    costs = scorer.costs(scorer.forest(forms), key, replicas)
    costs = above(origin_of(scorer, forms, costs), costs)
    return forms[np.argmax(abs(costs / costs[-1] - 1) <= TOLERANCE / 2)]


def simplify(
    program: Program, scorer: LearnerScorer, tolerance: float = TOLERANCE, seed: int = 1
) -> Simplified:
    """The smallest form found whose held-out cost is within the tolerance, up or down."""
    forms = [tidy(program, scorer.language)]
    if tolerance:
        pruner = _Pruner(program, scorer, scorer.situations(program), tolerance, seed)
        while pruner.prune():
            pass
        pruner.rewrite()
        pruner.round_numbers()
        if pruner.work > _MOST_WORK:
            logging.getLogger(__name__).warning(
                "simplifying stopped at its limit of work; simplify the result again to go on"
            )
        # The held-out replicas may reject the roundings, and folded numbers have long tails.
        forms = [rounded(form, digits) for form in reversed(pruner.trail) for digits in (4, 12)]
    held_out = derive_key(seed, "confirm"), scorer.affordable(_CONFIRM)
    for form in _affordable(list(dict.fromkeys(forms)), len(program)):
        tell_progress(f"simplifying: checking a form of {len(form):,} nodes")
        before, after = scorer.scores([program, form], *held_out, baseline=program)
        if abs(after.cost - before.cost) <= (tolerance or TOLERANCE) * (
            before.gap_scale or before.cost
        ):
            return Simplified(form, before, after)
    # Even exact algebra changes a rule that lives on rounding.
    return Simplified(program, before, before)
