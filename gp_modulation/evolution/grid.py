"""The scores of several rules under several conditions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gp_modulation.common.caching import cached_property
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.learner import Learner
from gp_modulation.scoring.score import Score


class Column(NamedTuple):
    """A condition, and all the rules as they face it."""

    label: str
    changes: dict[str, Any]
    entries: list[Entry]


@dataclass(frozen=True)
class Grid:
    """A row is one rule, or the runs of one condition of a study."""

    columns: list[Column]
    scores: list[list[Score]]
    """By column and entry."""
    trained_on: Mapping[str, str]
    """The condition of each entry that is a study's run, by its label."""

    @cached_property
    def rows(self) -> dict[str, list[list[Score]]]:
        """By label, the scores in each cell."""
        rows: dict[str, list[int]] = {}
        for place, entry in enumerate(self.columns[0].entries):
            places = rows.setdefault(self.trained_on.get(entry.label, entry.label), [])
            if entry.label in self.trained_on or not places:
                places.append(place)
        return {
            label: [[column[place] for place in places] for column in self.scores]
            for label, places in rows.items()
        }

    @cached_property
    def has_gaps(self) -> bool:
        """Whether all scores have gaps that are shares, and so can stand on one scale."""
        scores = [score for column in self.scores for score in column]
        return all(score.gap is not None and not score.gap_scale for score in scores)

    @property
    def has_seeds(self) -> bool:
        return any(len(cells[0]) > 1 for cells in self.rows.values())

    def values(self, cell: list[Score]) -> list[Any]:
        return [score.gap if self.has_gaps else score.cost for score in cell]

    @cached_property
    def _learners(self) -> list[Learner]:
        distinct = {id(e.settings): e.settings for column in self.columns for e in column.entries}
        return [settings.learner for settings in distinct.values()]

    @property
    def corner(self) -> str:
        return "trained on" if self.trained_on else self._learners[0].words.noun

    @property
    def measure(self) -> str:
        baselines = sorted({str(learner.baseline) for learner in self._learners})
        return f"gap to {' or '.join(baselines)}" if self.has_gaps else "cost"

    @property
    def shared_task(self) -> str:
        """What the descriptions of all the tasks have in common."""
        first, *others = (learner.words.task_in_short.split(", ") for learner in self._learners)
        return ", ".join(fact for fact in first if all(fact in other for other in others))

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {"rule": entry.label, **scores[place].as_json()}
            | {"trained_on": self.trained_on.get(entry.label), "tested_on": column.label}
            for place, entry in enumerate(self.columns[0].entries)
            for column, scores in zip(self.columns, self.scores, strict=True)
        ]
