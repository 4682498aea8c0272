"""Tables of results and scores. A terminal, a notebook and a page all show the same ones."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gp_modulation.analysis.lesions import Traits
from gp_modulation.common.digits import brief, counted, gap_text, percent, with_error
from gp_modulation.common.text import listed, shortened
from gp_modulation.evolution.curves import Curve
from gp_modulation.evolution.grid import Grid
from gp_modulation.evolution.learner import Words
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.report.contents import Table
from gp_modulation.scoring.figures import Estimate, Figures
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text

_MOST_PARTS_ABREAST = 3
_SCORE = "A score is exp(−cost): the typical probability given to what happened."
_MEASURE_NAMES = {
    "size": "nodes",
    "recommended_size": "recommended nodes",
    "gap_to_rival": "gap to rival",
    "solving_age": "solving age",
    "solved_share": "solved share",
    "stuck_share": "stuck share",
}


def condition_title(name: str) -> str:
    """The folder name of a study's condition, with spaces at which a line can break."""
    return name.replace(",", ", ").replace("=", " = ") or "all runs"


def measure_cells(measures: Mapping[str, Any]) -> dict[str, str]:
    """What a study tabulates of a run, by heading. The fitness only repeats the cost."""

    def cell(key: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            gap = gap_text(value, None, measures.get("gap_scale"))
            texts = {"cost": brief(value), "gap": gap, "clipped": percent(value)}
            texts["gap_to_rival"] = gap_text(value, None, None)
            return texts.get(key, f"{value:.4g}")
        return "-" if value is None else str(value)

    shown = (key for key in measures if key not in ("fitness", "gap_scale"))
    return {_MEASURE_NAMES.get(key, key): cell(key, measures[key]) for key in shown}


def _part_cell(part: Estimate) -> str:
    text = part.cost_text if part.gap is None else part.gap_text
    return f"{text} ({part.clipped_text} clipped)" if part.clipped_text else text


def _figures_table(
    settings: ProgramSettings, rows: Sequence[Figures], labels: Table, parts_abreast: bool
) -> Table:
    """After the labels: the cost, the gap, and then each part of a small mixture, if asked for."""
    table = labels.with_column("cost", (row.cost_text for row in rows))
    if settings.learner.words.has_likelihood:
        table = table.with_column("score", (f"{math.exp(-max(row.cost, -99)):.4f}" for row in rows))
    if baseline := settings.learner.baseline:
        table = table.with_column(f"gap to {baseline}", (row.gap_text for row in rows))
    if any(row.clipped_text for row in rows):
        table = table.with_column("clipped", (row.clipped_text for row in rows))
    if parts_abreast and settings.mixture and len(settings.conditions) <= _MOST_PARTS_ABREAST:
        for place, condition in enumerate(settings.conditions):
            cells = (_part_cell(row.parts[place]) for row in rows)
            table = table.with_column(condition_text(condition), cells)
    return table


def compared(settings: ProgramSettings, result: ProgramResult) -> dict[str, Figures]:
    """The rows of a result's table. A known program has a second one, if tuning changed it."""
    rows: dict[str, Figures] = dict(result.ladder)
    for name, given in result.known.items():
        rows[f"{name}, known" if name in rows else name] = given
        if name in result.tuned and result.tuned[name].cost != given.cost:
            rows[f"{name}, tuned"] = result.tuned[name]
    if result.chance:
        rows.setdefault(settings.learner.words.chance, result.chance)
    return rows


def result_tables(settings: ProgramSettings, result: ProgramResult) -> list[Table]:
    """A run's programs beside the known ones: as a whole, and in each part of a mixture."""
    learner, rows = settings.learner, list(compared(settings, result).items())
    lives = f"{result.replicas:,} new lives (replicas)" if result.replicas > 1 else "one new life"
    note = f"A cost is a mean over {result.sample or lives}, and lower is better."
    if learner.words.has_likelihood:
        note += f" {_SCORE}"
    note += f" {learner.words.on_errors}".rstrip()
    if learner.baseline:
        note += f" A gap is how much it exceeds that of '{learner.baseline}'."
    if any(row.gap_scale for _, row in rows):
        note += " Where losses go negative, it is the difference of the two."
    if any(row.clipped_text for _, row in rows):
        note += " A loss is clipped if it counted as `worst`, being larger or no number."
    names = [[name, getattr(row, "size", "")] for name, row in rows]
    labels = Table("How it compares", [learner.words.noun, "nodes"], names, note)
    whole = _figures_table(settings, [row for _, row in rows], labels, parts_abreast=False)
    if result.rival and result.answer.to_rival != result.answer.whole:
        gaps = (getattr(row, "to_rival", None) for _, row in rows)
        cells = (gap.gap_text if gap else "" for gap in gaps)
        whole = whole.with_column(f"gap to tuned {result.rival}", cells)
    if not settings.mixture:
        return [whole]
    corner = f"{'gap' if learner.baseline else 'cost'} in the part with"
    by_part = [
        [condition_text(condition), *(_part_cell(row.parts[place]) for _, row in rows)]
        for place, condition in enumerate(settings.conditions)
    ]
    note = "The whole cost is a mean, usually geometric, of the costs in each part of the mixture."
    headings = [corner, *(name for name, _ in rows)]
    return [whole, Table("The parts of the mixture", headings, by_part, note)]


def front_table(settings: ProgramSettings, result: ProgramResult) -> Table:
    marks, front = {one.program: name for name, one in result.ladder.items()}, result.shown_front
    sizes = [[f"{one.size}, {marks.get(one.program, '')}".rstrip(", ")] for one in front]
    noun = settings.learner.words.noun
    if result.sample:
        note = (
            f"The best {noun} of each size on the searched trials, measured on {result.sample}. "
            "One that costs more here than a shorter one has fitted noise."
        )
    else:
        note = (
            f"The best {noun} of each size, from the shortest on, measured on "
            f"{result.replicas:,} held-out replicas. A size is left out if a shorter {noun} does "
            "as well."
        )
    shown = {one.program for one in front}
    if missing := [name for name, one in result.candidates.items() if one.program not in shown]:
        note += f" That goes for the {listed(missing)} {noun} too, which won on other replicas."
    return _figures_table(settings, front, Table("The front", ["nodes"], sizes, note), True)


def score_tables(settings: ProgramSettings, labels: list[str], scores: list[Score]) -> list[Table]:
    """Of rules on one task, and then any measures. A mixture is followed by each of its parts."""
    learner, task, labels = settings.learner, settings.task, list(map(shortened, labels))
    sample = learner.words.sample or counted(task.replicas, "replica")
    title = f"{learner.words.task_in_short}, {sample}"
    names = Table(title, [learner.words.noun], [[label] for label in labels])
    table = _figures_table(settings, [score.figures() for score in scores], names, True)
    if settings.mixture:
        by_part = zip(settings.parts, zip(*(s.parts for s in scores), strict=True), strict=True)
        return [table, *(t for part, own in by_part for t in score_tables(part, labels, list(own)))]
    for age in dict.fromkeys(learner.tabulated_ages or _usual_ages(len(scores[0].curve))):
        losses = (f"{score.curve[age - 1]:#.4g}" for score in scores)
        table = table.with_column(f"{learner.words.loss}({age})", losses)
    if not any(score.measures for score in scores):
        return [table]
    return [table, measures_table(list(map(Curve.simulated, labels, scores)), learner.words)]


def _usual_ages(last: int) -> list[int]:
    return sorted({max(1, last // 10), max(1, last // 2), last})


def measures_table(curves: Sequence[Curve], words: Words, task: str = "") -> Table:
    """A row for each measure of each curve. There are none if the learner has no measures."""

    def cell(curve: Curve, name: str, age: int) -> str:
        mean, error = (row[curve.t == age] for row in curve.measures[name])
        if not np.isfinite(mean).any():
            return "-"
        return with_error(mean[0], error[0] if np.isfinite(error[0]) else None)

    ages = _usual_ages(int(curves[0].t[-1]))
    rows = [
        [name, curve.label, *(cell(curve, name, age) for age in ages)]
        for name in dict.fromkeys(name for curve in curves for name in curve.measures)
        for curve in curves
        if name in curve.measures
    ]
    title = ", ".join(filter(None, [f"Measures by {words.axes.time}", task]))
    return Table(title, ["measure", words.noun, *(f"{age:,}" for age in ages)], rows)


def scores_key(settings: ProgramSettings) -> str:
    """What the columns of `score_tables` mean."""
    baseline, words = settings.learner.baseline, settings.learner.words
    gap = f" A gap is how much it exceeds that of '{baseline}'." if baseline else ""
    return (
        f"A lower cost is better.{gap} {words.loss}(μ) = x means that after μ examples "
        f"{words.loss_sentence.format('x')}."
    )


def grid_table(grid: Grid) -> Table:
    def cell(scores: list[Score]) -> str:
        clipped = max(scores, key=lambda score: score.clipped).figures().clipped_text
        return figures(scores) + (f" ({clipped} clipped)" if clipped else "")

    def figures(scores: list[Score]) -> str:
        if len(scores) == 1:
            return scores[0].figures().gap_text if grid.has_gaps else scores[0].figures().cost_text
        values, written = grid.values(scores), "{:+.1%}".format if grid.has_gaps else brief
        middle, low, high = (written(of(values)) for of in (statistics.median, min, max))
        return f"{middle} ({low} to {high})"

    spread = ", as the median and the range over the seeds" if grid.has_seeds else ""
    title = f"The {grid.measure}{spread}. A column is the condition tested on."
    if grid.shared_task:
        title += f"\nIn all of them: {grid.shared_task}"
    rows = [[shortened(label), *map(cell, cells)] for label, cells in grid.rows.items()]
    return Table(f"{title}\n", [grid.corner, *(column.label for column in grid.columns)], rows)


def traits_table(title: str, traits: Traits) -> Table:
    lesions, note = traits.lesions, traits.method
    rows = []
    for lesion in lesions:
        hidden, constant = lesion.input, ""
        if lesion.memory:
            hidden, constant = f"{hidden} = {shortened(lesion.memory, 48)}", "present value"
            note = f"{traits.method} {traits.method_for_memories}"
        if lesion.constant is not None:
            constant = f"{lesion.constant:.3g}"
        rows.append([hidden, lesion.rule, lesion.rise_text, constant])
    table = Table(title, ["hidden", "from", "rise in cost", "best constant"], rows, note)
    verdicts = list(map(traits.verdict, lesions))
    return table.with_column("used", verdicts) if any(verdicts) else table
