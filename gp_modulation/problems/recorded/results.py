"""What a search of recordings ends with."""

from typing import Any, ClassVar

from gp_modulation.evolution.results import Candidate, ProgramResult
from gp_modulation.runs.records import Measures, Number
from gp_modulation.scoring.figures import Estimate


class RecordedResult(ProgramResult):
    """With several folds, each trial is scored under the rule of the search that held it out.

    The formulas are then the first search's.
    """

    measures_key: ClassVar[str] = (
        "These are each run's best program, on the held-out trials. Its cost is better the lower "
        "it is, and its gap is how much that exceeds the first known program's. The rival is the "
        "best known program with its numbers tuned, and a run is good if it matches or beats that."
    )
    to_chance: Estimate | None = None
    """The answer, with its gap to the program whose rules are all 0. None if nothing is held
    out, since a fit would always seem to beat that."""
    score: Number | None = None
    """The answer's exp(−cost), if the loss is minus a log probability."""
    folds: list[Candidate] = []
    """Each search's recommended program, on the trials that it held out."""
    subjects: list[dict[str, Any]] = []
    personal: dict[str, str] = {}
    """The formulas of the personal numbers, under "answer" and the names of the known programs."""

    @property
    def beats_chance(self) -> bool:
        """By more than two errors."""
        own = self.to_chance
        return bool(own and own.gap_error is not None and own.least_share(errors=-2) < 0)

    def measures(self) -> Measures:
        return super().measures() | {"beats_chance": self.beats_chance if self.to_chance else None}

    def on_subjects(self) -> str:
        """What the columns of `subjects` mean."""
        lines = [
            f"cost is that of the {self.answer_name} rule, and the columns after it are those of "
            "the tuned known programs. They are on a subject's held-out trials or, if held_out is "
            "False, on the searched ones."
        ]
        lines += [f"The numbers of {name}: {text}" for name, text in self.personal.items()]
        return "\n".join(lines)
