"""What a search for programs ends with."""

import re
from typing import Any, ClassVar, Self

from pydantic import model_validator

from gp_modulation.analysis.validity import Validity
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.records import Amount, Count, Measures, Number, Result, Size
from gp_modulation.scoring.figures import Estimate, Figures, with_fitness
from gp_modulation.search.sizes import front as undominated

_NUMBER_IN_LISP = re.compile(r"(?<![^\s(])-?\d[^\s(),]*")


class _Finalist(Figures):
    """All that is known of a program, but for its LISP."""

    size: Size
    infix: str
    evolved: str | None = None
    """The member of the last generation that it was made from, if that is another."""
    to_rival: Estimate | None = None
    """With the gap to the best tuned program. Only the ladder has it."""


class Candidate(_Finalist):
    """A program, with its figures on replicas that no choice has seen."""

    program: str

    @property
    def as_evolved(self) -> str:
        return self.evolved or self.program


class Tuned(Figures):
    """A known program with its numbers tuned, under the keys that `evaluate` gives."""

    rule: str
    size: Size
    curve: list[Number]
    curve_error: list[Amount | None] | None = None
    measures: dict[str, dict[str, list[Number | None]]] | None = None
    replicas: Size
    task: dict[str, Any]


class Selection(_Finalist, Result):
    """The best program with its figures and, for the archive scheme, the front."""

    best_program: str
    depth: Count
    confirmed: bool
    replicas: Size
    front: list[Candidate] = []
    recommended: Candidate | None = None
    shortest: Candidate | None = None
    """The smallest that clearly beats the known programs, if any does."""

    @model_validator(mode="after")
    def _recommends_from_the_front(self) -> Self:
        if (self.front or self.recommended) and self.recommended not in self.front:
            raise ValueError("the recommended rule is not on the front")
        return self

    @property
    def best(self) -> Candidate:
        fields = {name: getattr(self, name) for name in _Finalist.model_fields}
        return Candidate(**fields, program=self.best_program)

    @property
    def candidates(self) -> dict[str, Candidate]:
        """The programs that a run puts forward, by what it calls them, from the smallest up."""
        named = {"shortest": self.shortest, "recommended": self.recommended, "best": self.best}
        return {name: one for name, one in named.items() if one}

    @property
    def ladder(self) -> dict[str, Candidate]:
        """The same, but a program with several names stands once, under all of them."""
        names: dict[str, list[str]] = {}
        for name, one in self.candidates.items():
            names.setdefault(one.program, []).append(name)
        return {", ".join(own): self.candidates[own[0]] for own in names.values()}

    @property
    def answer_name(self) -> str:
        return "recommended" if self.recommended else "best"

    @property
    def answer(self) -> Candidate:
        return self.candidates[self.answer_name]

    def may_come_from(self, state: Arrays) -> bool:
        """The best program was made from a member of the last generation."""
        stored = {repr(number).removesuffix(".0") for number in state["numbers"].tolist()}
        own = set(_NUMBER_IN_LISP.findall(self.best.as_evolved))
        return own <= stored and (self.evolved is not None or self.size in state["sizes"])


class ProgramResult(Selection):
    """With how the selection compares to the known programs, and whether it holds elsewhere."""

    measures_key: ClassVar[str] = (
        "These are each run's best program, whose cost is better the lower it is. Its gap is how "
        "much that exceeds the first known program's. The rival is the best known program with "
        "its numbers tuned, and a run is good if it matches or beats that. A program holds if it "
        "does not break down in longer lives."
    )
    good: bool | None
    known: dict[str, Figures]
    validity: Validity | None = None
    """Format 1 has none."""
    tuned: dict[str, Tuned] = {}
    rival: str | None = None
    """The name of the tuned program that costs least."""
    learnt: bool | None = None
    """Whether the best program does clearly better than nothing. Formats 1 and 2 do not say."""
    chance: Figures | None = None
    """On recordings, the figures of the program whose rules are all 0."""
    sample: str = ""
    """On recordings, which trials the costs are means over."""

    @model_validator(mode="after")
    def _has_its_rival(self) -> Self:
        if self.rival is not None and self.rival not in self.tuned:
            raise ValueError("the rival is not among the tuned programs")
        return self

    @property
    def yardstick(self) -> Figures | None:
        """What it is judged against: the rival or, without one, the baseline."""
        return self.tuned[self.rival] if self.rival else next(iter(self.known.values()), None)

    @property
    def shown_front(self) -> list[Candidate]:
        """The front was chosen on other lives, so here some of it may lose to a smaller program.

        That is left out. But on fixed data it stays, since it shows where overfitting begins.
        """
        if self.sample:
            return self.front
        sizes, costs = [one.size for one in self.front], [one.cost for one in self.front]
        return [self.front[place] for place in undominated(sizes, costs)]

    def measures(self) -> Measures:
        found = with_fitness({"cost": self.cost, "gap": self.gap, "size": self.size})
        if self.to_rival and not self.to_rival.gap_scale:
            found["gap_to_rival"] = self.to_rival.gap
        found["good"] = self.good
        if self.gap_scale:
            found["gap_scale"] = self.gap_scale
        if self.clipped_text:
            found["clipped"] = self.clipped
        if self.recommended:
            found["recommended_size"] = self.recommended.size
        if self.validity:
            found["holds"] = self.validity.holds
        return found
