"""When surprise and performance take hold of a population, by lesion and by the paper's count."""

from collections.abc import Callable, Sequence

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.operators import DOT, MULTIPLY
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import bits, derive_key
from gp_modulation.perceptron.analysis.lesions import QUICK, THRESHOLD, TRAITS, Lesions, lesion
from gp_modulation.perceptron.language import FIELD, LABEL, STUDENT
from gp_modulation.scoring.learner import LearnerScorer

SAMPLE = 30
SHARE = 0.5
RUNNING = 5
ORDERS = (
    "surprise first",
    "performance first",
    "tied",
    "surprise only",
    "performance only",
    "neither",
)

_SPELLINGS = {
    "surprise": ((MULTIPLY, LABEL, FIELD), (MULTIPLY, FIELD, LABEL)),
    "performance": ((DOT, STUDENT, STUDENT),),
}


def spelt_share(forest: Forest, trait: str) -> float:
    """The paper's count: the share of programs that hold σ_B·h, or J·J, as a branch.

    A defined atom that holds one, as x and Q do, counts too.
    """
    places, language = forest.places, forest.language
    found = np.zeros(len(places), bool)
    for spelling in _SPELLINGS[trait]:
        a, b, c = (language.places[atom] for atom in spelling)
        found[:-2] |= (places[:-2] == a) & (places[1:-1] == b) & (places[2:] == c)
        for definition in language.definitions:
            body = definition.body
            if spelling in zip(body, body[1:], body[2:], strict=False):
                found |= places == language.places[definition]
    holders = np.unique(np.searchsorted(forest.starts, np.flatnonzero(found), "right"))
    return len(holders) / len(forest)


def onset(generations: Sequence[int], holds: Callable[[int], bool], running: int) -> int | None:
    """The first of so many generations running in which something holds.

    Each window is tried from its end, so that one failure rules out several starts.
    """
    start = 0
    while start + running <= len(generations):
        failures = (i for i in reversed(range(start, start + running)) if not holds(generations[i]))
        failure = next(failures, None)
        if failure is None:
            return generations[start]
        start = failure + 1
    return None


def order(onsets: dict[str, int | None]) -> str:
    surprise, performance = (onsets[trait] for trait in TRAITS)
    if surprise is None:
        return "neither" if performance is None else "performance only"
    if performance is None:
        return "surprise only"
    if surprise == performance:
        return "tied"
    return "surprise first" if surprise < performance else "performance first"


class Census:
    """The traits of a run's stored generations, each worked out when it is first asked for."""

    def __init__(
        self,
        generations: Sequence[int],
        load: Callable[[int], Forest],
        evaluator: LearnerScorer,
        seed: int,
    ) -> None:
        self.generations, self._load = generations, load
        self._evaluator, self._seed = evaluator, seed
        self._samples: dict[int, list[Lesions]] = {}
        self._counts: dict[int, dict[str, float]] = {}
        self._known: dict[Program, Lesions] = {}

    def _sample(self, generation: int) -> list[Lesions]:
        if generation not in self._samples:
            forest = self._load(generation)
            lots = bits.py_func(
                derive_key(self._seed, "sample", generation), np.arange(len(forest))
            )
            sample = [forest[slot] for slot in np.argsort(lots)[:SAMPLE]]
            if new := [program for program in dict.fromkeys(sample) if program not in self._known]:
                key = derive_key(self._seed, "lesions")
                self._known |= zip(new, lesion(new, self._evaluator, key, QUICK), strict=True)
            self._samples[generation] = [self._known[program] for program in sample]
        return self._samples[generation]

    def share(self, generation: int, trait: str, threshold: float | None = THRESHOLD) -> float:
        """By lesion at this threshold, in a sample; or with None by the paper's count, in all."""
        if threshold is not None:
            return float(
                np.mean([found.uses(trait, threshold) for found in self._sample(generation)])
            )
        if generation not in self._counts:
            forest = self._load(generation)
            self._counts[generation] = {name: spelt_share(forest, name) for name in TRAITS}
        return self._counts[generation][trait]

    def onsets(
        self, threshold: float | None = THRESHOLD, share: float = SHARE, running: int = RUNNING
    ) -> dict[str, int | None]:
        def of(trait: str) -> int | None:
            return onset(
                self.generations, lambda g: self.share(g, trait, threshold) >= share, running
            )

        return {trait: of(trait) for trait in TRAITS}
