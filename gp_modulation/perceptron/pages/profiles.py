"""A rule's F against σ_B·h, in the form in which figures compare one rule with another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language.program import Program, substitute
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.situations import profile, typical_lengths
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import TRUE_OVERLAP
from gp_modulation.perceptron.task import Task
from gp_modulation.report.figures import GREY

FIELDS = np.linspace(-3, 3, 120)
"""The values of σ_B·h that F is drawn at. None is 0, where many rules jump."""
EXPLANATION = (
    "F is the size of the step that a student takes on one example. It is divided by the typical "
    "length |J| of the student's weights at that age, because only the direction of J counts: a "
    "rule with twice the F and twice the |J| learns the same. The margin σ_B·h is negative when "
    "the student's answer is wrong, and far from 0 when the student is confident."
)
HEADINGS = "examples seen", "length of J", "margin", "F", "step size"
"""Of the data of a figure of profiles."""
_OVERLAP_REPLICAS = 256
_TYPICAL_FIELD, _HEADROOM = 1.5, 2


class Profiles(NamedTuple):
    """One rule at several ages."""

    lengths: np.ndarray
    """The median |J| at each age; NaN where no student lives."""
    modulations: np.ndarray
    """F, with the shape (ages, fields)."""

    @property
    def steps(self) -> np.ndarray:
        """F/|J|, which is free of the rule's arbitrary scale; NaN where it is not finite."""
        with np.errstate(all="ignore"):
            steps = self.modulations / self.lengths[:, None]
        return np.where(abs(steps) < 1e100, steps, np.nan)


def profiles_of(program: Program, task: Task, ages: Sequence[int]) -> Profiles:
    """A rule that is told the true overlap is shown the typical one of each age."""
    (lengths,) = typical_lengths([program], task, ages)
    if TRUE_OVERLAP not in program:
        return Profiles(lengths, profile(program, task, FIELDS, ages, lengths))
    (score,) = Evaluator(task, Team()).scores([program], np.uint64(0), _OVERLAP_REPLICAS)
    overlaps = np.cos(np.pi * score.curve[np.array(ages) - 1]).tolist()
    told = [substitute(program, {TRUE_OVERLAP: (overlap,)}) for overlap in overlaps]
    rows = [profile(rule, task, FIELDS, ages, lengths)[row] for row, rule in enumerate(told)]
    return Profiles(lengths, np.array(rows))


def frame_steps(panels: Sequence[Any], steps: np.ndarray) -> None:
    """Label stacked panels, and give them one scale for these curves.

    A rule may soar at margins that students hardly ever meet, so those do not set the scale.
    """
    typical = np.nan_to_num(steps[..., abs(FIELDS) <= _TYPICAL_FIELD])
    everywhere = np.nan_to_num(steps)
    low = max(everywhere.min(initial=0), _HEADROOM * typical.min(initial=0))
    high = min(everywhere.max(initial=0), _HEADROOM * typical.max(initial=0))
    margin = 0.05 * (high - low) or 1
    for axes in panels:
        axes.axvline(0, color=GREY, linewidth=0.5, zorder=0)
        axes.set(xlim=(-3, 3), ylim=(low - margin, high + margin), ylabel="step size, $F/|J|$")
    panels[-1].set_xlabel("margin, $σ_B h$   (wrong ← 0 → right)")
