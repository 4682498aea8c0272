"""A learner, as the value that the engine is handed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gp_modulation.analysis.lesions import Traits, hide_each_input
from gp_modulation.common.digits import brief
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.learner import LearnerScorer


class Axes(NamedTuple):
    """What learning curves show."""

    time: str = "examples seen"
    loss: str = "mean loss (lower is better)"
    caption: str = "The learner's own loss after each example, averaged over many lives."
    is_logarithmic: bool = False
    """Whether both scales are, as suits power laws."""


class Words(NamedTuple):
    """How results speak of a learner. The defaults suit any."""

    task: str
    """A sentence or two on what it faces, for a reader who has not seen the settings."""
    task_in_short: str
    """The same for a heading, with commas between the facts."""
    noun: str = "program"
    symbols: Sequence[str] = ()
    """Lines that define the symbols of its rules."""
    reworded: Mapping[str, str] = {}
    """Lines on its atoms that read otherwise on this task."""
    rivals: Mapping[str, str] = {}
    """What sentences call some of the known programs."""
    loss: str = "loss"
    """Its symbol, for the heading of a column."""
    loss_sentence: str = "the loss is {}"
    loss_text: Callable[[float], str] = brief
    on_errors: str = ""
    """What a standard error covers, if more than the chance of the lives."""
    sample: str = ""
    """What a cost is a mean over, if that is fixed data and not new lives."""
    has_likelihood: bool = False
    """Whether a cost is minus the mean log of a probability, so that exp(−cost) is a score."""
    chance: str = "chance"
    """What it calls the program whose rules are all 0."""
    verdict: Callable[[Any, str], str] | None = None
    """Its own, from a result and the usual one."""
    axes: Axes = Axes()
    terms: Mapping[str, str] = {}
    """The words of its pages, each with its definition."""
    source: str = ""
    """The paper that it follows."""


class Learner(NamedTuple):
    """Something that learns from examples by rules, on the task that some settings give it."""

    language: Language
    scorer: Callable[[Team, bool], LearnerScorer]
    """For settings with one task. The flag asks for any data that is kept from the search."""
    known: Mapping[str, Program]
    """The programs to compare with. Gaps are measured from the first, the *baseline*."""
    words: Words

    good_gap: float = 0.01
    """A run is good if its best program has no larger gap."""
    tunes_known: bool = True
    """Whether the known programs are rivals whose numbers a run should tune."""
    weak_baseline: bool = False
    """Whether the baseline is known to do badly on this task."""
    examples_a_unit: int = 1
    """Of time, in learning curves."""
    tabulated_ages: Sequence[int] = ()
    """At which tables give the loss; by default a tenth, a half and all of a life."""
    traits: Callable[[Sequence[Program], LearnerScorer, int], Sequence[Traits]] = hide_each_input
    """What programs rely on, given a scorer and a seed."""
    python_module: Callable[[Program], str] | None = None
    """Its own export, in place of a function for each rule."""

    @property
    def baseline(self) -> str | None:
        return next(iter(self.known), None)
