"""What a rule senses, found by taking the sense away and measuring what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gp_modulation.analysis.lesions import Lesion, Traits
from gp_modulation.language.operators import ADD, DIVIDE, DOT, MULTIPLY, SCALE, SQRT
from gp_modulation.language.program import Program, expand, substitute
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.language import LABEL, STUDENT
from gp_modulation.scoring.learner import LearnerScorer

THRESHOLD = 0.02
"""A rule uses a trait if its cost rises by more than this without it."""
TRAITS = ("surprise", "performance")
_AT_ONCE = 32  # programs


@dataclass(frozen=True)
class Thoroughness:
    """How carefully to look. Lengths of J are given by their decimal logarithms."""

    grid: tuple[float, ...]
    grid_replicas: int
    search_replicas: int
    replicas: int


QUICK = Thoroughness((-6, -3, -2, *np.arange(-1.2, 1.9, 0.2), 2.5, 3, 6), 64, 128, 512)
"""For samples of a population, where a rare wrong verdict moves a share but little."""
THOROUGH = Thoroughness(tuple(np.arange(-14.8, 14.9, 0.2)), 256, 1024, 16_384)


class Lesions(Traits):
    """What a rule loses without each of the two traits."""

    method: ClassVar[str] = (
        "Surprise is knowing whether the student was wrong, and is hidden with the label σ_B. "
        "Performance is knowing how well it is doing, and is hidden by fixing the length of J. "
        f"A rule uses one if its cost then rises by more than {THRESHOLD:.0%}."
    )
    surprise: bool
    performance: bool
    surprise_ratio: float
    """The cost with F averaged over σ_B = ±1, over the intact cost."""
    performance_ratio: float
    """The cost with J shown at the best fixed length, over the intact cost."""
    best_length: float | None

    @classmethod
    def of(cls, surprise: float, performance: float, length: float | None) -> "Lesions":
        """From the two ratios."""
        hidden = zip(TRAITS, (surprise, performance), (None, length), strict=True)
        return cls(
            lesions=[
                Lesion(rule="F", input=trait, rise=ratio - 1, rise_error=None, constant=constant)
                for trait, ratio, constant in hidden
            ],
            surprise=surprise > 1 + THRESHOLD,
            performance=performance > 1 + THRESHOLD,
            surprise_ratio=surprise,
            performance_ratio=performance,
            best_length=length,
        )

    def uses(self, trait: str, threshold: float = THRESHOLD) -> bool:
        return getattr(self, f"{trait}_ratio") > 1 + threshold

    def verdict(self, lesion: Lesion) -> str:
        return "yes" if self.uses(lesion.input) else "no"


def without_surprise(program: Program) -> Program:
    plus, minus = (substitute(program, {LABEL: (label,)}) for label in (1.0, -1.0))
    return (MULTIPLY, 0.5, ADD, *plus, *minus)


def without_performance(program: Program, length: float) -> Program:
    direction = (SCALE, DIVIDE, 1.0, SQRT, DOT, STUDENT, STUDENT, STUDENT)
    return substitute(program, {STUDENT: (SCALE, float(length), *direction)})


def _best_lengths(
    programs: Sequence[Program],
    evaluator: LearnerScorer,
    key: np.uint64,
    thoroughness: Thoroughness,
) -> np.ndarray:
    """For each program the best point of the grid, and then of ever closer neighbours."""

    def best_of(powers: np.ndarray, replicas: int) -> np.ndarray:
        pairs = zip(programs, powers, strict=True)
        blinded = evaluator.forest(without_performance(p, 10**x) for p, row in pairs for x in row)
        costs = evaluator.costs(blinded, key, evaluator.affordable(replicas)).reshape(powers.shape)
        return powers[np.arange(len(programs)), costs.argmin(axis=1)]

    best = best_of(
        np.tile(np.array(thoroughness.grid, float), (len(programs), 1)), thoroughness.grid_replicas
    )
    for step in (0.12, 0.04):
        best = best_of(best[:, None] + [0, -step, step], thoroughness.search_replicas)
    return 10**best


def lesion(
    programs: Sequence[Program],
    evaluator: LearnerScorer,
    key: np.uint64,
    thoroughness: Thoroughness = THOROUGH,
) -> list[Lesions]:
    """Both lesions of each program, all on the same replicas."""
    sighted = [program for program in programs if STUDENT in expand(program)]
    found = _best_lengths(sighted, evaluator, key, thoroughness).tolist() if sighted else []
    lengths = dict(zip(sighted, found, strict=True))
    forest = evaluator.forest(
        form
        for p in programs
        for form in (p, without_surprise(p), without_performance(p, lengths.get(p, 1.0)))
    )
    # The lengths were chosen on the first replicas, so they are judged on later ones.
    replicas = evaluator.affordable(thoroughness.replicas)
    costs = evaluator.costs(forest, key, replicas, thoroughness.search_replicas).reshape(-1, 3)
    ratios = (costs[:, 1:] / costs[:, :1]).tolist()
    return [
        Lesions.of(row[0], row[1], lengths.get(p)) for p, row in zip(programs, ratios, strict=True)
    ]


def hide_each_trait(programs: Sequence[Program], scorer: LearnerScorer, seed: int) -> list[Lesions]:
    key, firsts = derive_key(seed, "traits"), range(0, len(programs), _AT_ONCE)
    return [one for at in firsts for one in lesion(programs[at : at + _AT_ONCE], scorer, key)]
