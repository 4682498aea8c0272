"""What a search for programs ends with."""

import re
from typing import ClassVar, Self

from pydantic import model_validator

from gp_modulation.analysis.validity import Validity
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.records import Count, Measures, Result, Size
from gp_modulation.scoring.figures import Figures, with_fitness

_NUMBER_IN_LISP = re.compile(r"(?<![^\s(])-?\d[^\s(),]*")


class Candidate(Figures):
    """A program, with its figures on replicas that no choice has seen."""

    size: Size
    program: str
    infix: str


class Selection(Figures, Result):
    """The best program with its figures and, for the archive scheme, the front."""

    best_program: str
    infix: str
    size: Size
    depth: Count
    confirmed: bool
    replicas: Size
    front: list[Candidate] = []
    recommended: Candidate | None = None

    @model_validator(mode="after")
    def _recommends_from_the_front(self) -> Self:
        if (self.front or self.recommended) and self.recommended not in self.front:
            raise ValueError("the recommended rule is not on the front")
        return self

    @property
    def best(self) -> Candidate:
        figures = {name: getattr(self, name) for name in Figures.model_fields}
        return Candidate(**figures, size=self.size, program=self.best_program, infix=self.infix)

    @property
    def candidates(self) -> dict[str, Candidate]:
        """The programs that a run puts forward, by what it calls them."""
        if self.recommended is None:
            return {"best": self.best}
        return {"recommended": self.recommended, "best": self.best}

    @property
    def answer_name(self) -> str:
        return next(iter(self.candidates))

    @property
    def answer(self) -> Candidate:
        return self.candidates[self.answer_name]

    def may_come_from(self, state: Arrays) -> bool:
        """The best program is a member of the last generation."""
        stored = {repr(number).removesuffix(".0") for number in state["numbers"].tolist()}
        own = set(_NUMBER_IN_LISP.findall(self.best_program))
        return self.size in state["sizes"] and own <= stored


class ProgramResult(Selection):
    """With how the selection compares to the known programs, and whether it holds elsewhere."""

    measures_key: ClassVar[str] = (
        "These are each run's best program, whose cost is better the lower it is. Its gap is how "
        "much that exceeds the first known program's, and a run is good if it matches or beats "
        "that one. A program holds if it does not break down in longer lives."
    )
    good: bool | None
    known: dict[str, Figures]
    validity: Validity | None = None
    """Format 1 has none."""

    def measures(self) -> Measures:
        found = with_fitness({"cost": self.cost, "gap": self.gap, "size": self.size})
        found["good"] = self.good
        if self.recommended:
            found["recommended_size"] = self.recommended.size
        if self.validity:
            found["holds"] = self.validity.holds
        return found
