"""What a run found, in words. The terminal and the page both show it."""

from collections.abc import Sequence
from typing import NamedTuple

from gp_modulation.language.mathematics import Formula
from gp_modulation.language.program import Program


class Answer(NamedTuple):
    """Each part is plain text, in the order in which it is read."""

    task: str
    """What the learner faces."""
    verdict: str
    """How good the result is."""
    formulas: Sequence[Formula]
    """The short form of the rule."""
    terms: Sequence[str]
    """Lines that define the symbols of the formulas."""
    remarks: Sequence[str]
    """What the cost means, where the rule holds, and so on. Each is a paragraph."""
    program: Program = ()
    """The short form itself, if the run evolves programs."""
