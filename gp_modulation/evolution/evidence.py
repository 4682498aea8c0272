"""What the finished runs of a study show together: which condition is better, and what recurs."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from gp_modulation.analysis.recurrence import Recurring, agreed, recurring
from gp_modulation.analysis.seeds import Contrast, Spread, contrasts
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import Program
from gp_modulation.runs.records import Record

Quantity = Literal["gap_to_rival", "gap", "cost"]
ALL_RUNS = "all runs"
"""The name of the only condition of a study that varies nothing."""


class Outcome(NamedTuple):
    """A finished run of a study."""

    condition: str
    seed: int
    result: ProgramResult
    short: str = ""
    """The short form of its answer, as text, since each run has a language of its own."""

    def value(self, quantity: Quantity) -> float:
        value = self.result.measures()[quantity]
        assert value is not None
        return value


class Agreed(Record):
    """The smallest formula that most seeds put forward, each with its own numbers."""

    rule: str
    """With the numbers of the first of those seeds."""
    seeds: list[int]
    cost: float
    rival_cost: float | None
    """Both are means over those seeds."""


class Findings(Record):
    """Of one condition."""

    spread: Spread
    """Of its runs' best programs."""
    recurring: list[Recurring]
    """In its runs' answers."""
    agreed: Agreed | None


class Evidence(Record):
    """There are no contrasts if costs are mostly clipped, or are on tasks with no common scale."""

    quantity: Quantity
    """What the spreads and the contrasts are of."""
    is_one_task: bool
    is_clipped: bool
    conditions: dict[str, Findings]
    contrasts: list[Contrast]


def task_of(settings: ProgramSettings) -> tuple:
    """Equal for conditions that differ only in how they search."""
    return settings.model_copy(update={"seed": 0}).task_identity


def evidence(
    runs: Mapping[str, Sequence[Outcome]], settings: Mapping[str, ProgramSettings]
) -> Evidence:
    """Both are by condition."""
    results = [one.result for own in runs.values() for one in own]
    quantity, is_clipped = _quantity(results), any(one.is_mostly_clipped for one in results)
    is_one_task = len({task_of(settings[name]) for name in runs}) == 1
    values = {name: {one.seed: one.value(quantity) for one in own} for name, own in runs.items()}
    can_compare = (is_one_task or quantity != "cost") and not is_clipped
    return Evidence(
        quantity=quantity,
        is_one_task=is_one_task,
        is_clipped=is_clipped,
        conditions={
            name: _findings(own, Spread.of(values[name].values()), settings[name].run_language)
            for name, own in runs.items()
        },
        contrasts=contrasts(values) if can_compare else [],
    )


def _quantity(results: Sequence[ProgramResult]) -> Quantity:
    """The most telling that all runs have as a share, of a cost that is not mostly clipped."""
    yardsticks = (one.yardstick for one in results)
    if not all(one and not one.is_mostly_clipped for one in yardsticks):
        return "cost"
    gaps = [one.to_rival or one for one in results]
    if any(one.gap is None or one.gap_scale for one in gaps):
        return "cost"
    with_rivals = [one for one in results if one.to_rival]
    if len(with_rivals) == len(results):
        return "gap_to_rival"
    return "cost" if with_rivals else "gap"


def _findings(runs: Sequence[Outcome], spread: Spread, language: Language) -> Findings:
    answers = [parse_program(one.short, language) for one in runs]
    return Findings(
        spread=spread, recurring=recurring(answers, language), agreed=_agreed(runs, language)
    )


def _offers(run: Outcome, language: Language) -> dict[Program, float]:
    """A run's programs from the lowest rung of its ladder up, with their costs.

    Every front begins with the same few symbols, on which to agree would mean nothing.
    """
    result = run.result
    if not result.front:
        return {parse_program(run.short, language): result.answer.cost}
    least = min(one.size for one in result.candidates.values())
    return {parse_program(o.program, language): o.cost for o in result.front if o.size >= least}


def _agreed(runs: Sequence[Outcome], language: Language) -> Agreed | None:
    offers = {run.seed: _offers(run, language) for run in runs}
    if not (forms := agreed({seed: list(own) for seed, own in offers.items()})):
        return None
    rivals = [run.result.yardstick for run in runs if run.seed in forms]
    rival_costs = [one.cost for one in rivals if one]
    return Agreed(
        rule=program_text(next(iter(forms.values())), language, infix),
        seeds=list(forms),
        cost=fmean(offers[seed][program] for seed, program in forms.items()),
        rival_cost=fmean(rival_costs) if rival_costs else None,
    )
