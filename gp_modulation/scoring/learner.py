"""What commands and analyses ask of a learner, besides the costs that the search needs."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program, expand
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.score import Measure, Score
from gp_modulation.scoring.scorer import Situations
from gp_modulation.scoring.sums import BLOCK

_YARDSTICK_REPLICAS = 256


class LearnerScorer(ABC):
    """A `Scorer` that also gives errors and gaps, and can be checked in float64."""

    steps: int
    baseline: Program | None = None
    """The program that gaps are measured from, if there is one."""
    life_weight = 1.0
    """The cost of a life whose every loss is 1."""
    stays_positive = False
    """Whether costs are known to stay well above 0, as a perceptron's error rate does."""

    def __init__(self, language: Language, team: Team, examples: int, replicas: int) -> None:
        self.language, self.team, self.examples, self.replicas = language, team, examples, replicas
        self.yardstick = lru_cache(256)(self._yardstick)
        self._counting = threading.Lock()

    def _count_steps(self, steps: int) -> None:
        with self._counting:
            self.steps += steps

    @property
    def effort(self) -> int:
        """The work of one life, roughly in instructions. This default is the perceptron's."""
        return 100 * self.examples

    @property
    def glance(self) -> int:
        """A quarter of them, but fewer than a block would take no less time."""
        return min(self.replicas, max(BLOCK, self.replicas // 4))

    def forest(self, programs: Iterable[Program]) -> Forest:
        """Of the learner's own language, so the programs may come from runs with other atoms."""
        return Forest.of(map(expand, programs), self.language)

    def affordable(self, replicas: int) -> int:
        """For analysis: so many replicas, or fewer of long lives, whose costs also vary less."""
        return min(replicas, max(BLOCK, replicas * 100 // self.examples))

    def _yardstick(self, program: Program) -> Score:
        """The program against itself, always on the same replicas."""
        replicas = self.affordable(_YARDSTICK_REPLICAS)
        (score,) = self.scores([program], derive_key(0, "yardstick"), replicas, baseline=program)
        return score

    def scale_of(self, program: Program) -> float | None:
        return None if self.stays_positive else self.yardstick(program).gap_scale

    @abstractmethod
    def costs(
        self, forest: Forest, key: np.uint64, replicas: int, first: int = 0
    ) -> np.ndarray: ...

    @abstractmethod
    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]: ...

    @abstractmethod
    def scores(
        self,
        programs: Sequence[Program],
        key: np.uint64,
        replicas: int,
        baseline: Program | None = None,
    ) -> list[Score]:
        """Scores, with gaps from the paired differences to this baseline or the scorer's own."""

    @abstractmethod
    def baseline_score(self, key: np.uint64, replicas: int) -> Score:
        """The score that gaps are measured from, for a scorer that has a baseline."""

    @abstractmethod
    def confirms(self, program: Program, key: np.uint64, replicas: int) -> bool:
        """Whether the program costs the same in float64, on at least so many of the replicas."""

    @abstractmethod
    def situations(self, program: Program) -> Situations: ...

    def measures(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[dict[str, Measure]]:
        """For each program, what else the learner says of each step than its loss."""
        return [{} for _ in programs]

    def reference_scores(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[Score]:
        """By a slow simulator in float64. They have no gaps."""
        raise InputError("this learner has no other simulator")

    def named_score(self, name: str, key: np.uint64, replicas: int) -> Score:
        """Of a rival that has a name, but is no program."""
        raise InputError(f"'{name}' is not a program")
