"""`gpmod evaluate --vary`, and of a study: a table of rules against conditions."""

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import EvaluateOptions, Query
from gp_modulation.experiments.programs.cautions import (
    warn_of_caveats,
    warn_of_rounding,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.experiments.programs.evaluation import score_entries
from gp_modulation.experiments.programs.output import check_plot_first, score_as_json
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import brief, fitness_cell, gap_cell, print_json, print_table
from gp_modulation.runs.configuration import parse_value
from gp_modulation.runs.directory import RESULT, holds_study
from gp_modulation.runs.study import read_summary
from gp_modulation.scoring.score import Score

if TYPE_CHECKING:
    from gp_modulation.experiments.programs.experiment import ProgramExperiment

MAX_CONDITIONS = 1000


class _Column(NamedTuple):
    """A condition, and all the rules as they face it."""

    label: str
    changes: dict[str, Any]
    entries: list[Entry]


class _Table(NamedTuple):
    """The scores, by column and entry."""

    columns: list[_Column]
    scores: list[list[Score]]
    rows: list[tuple[str, list[int]]]
    """A label and the places of its entries: one rule, or the runs of a study's condition."""

    @property
    def has_gaps(self) -> bool:
        return all(score.gap is not None for column in self.scores for score in column)

    def cells(self, places: list[int]) -> list[list[Score]]:
        return [[column[place] for place in places] for column in self.scores]

    def values(self, cell: list[Score]) -> list[Any]:
        return [score.gap if self.has_gaps else score.fitness for score in cell]

    @property
    def measure(self) -> str:
        baselines = {e.settings.baseline_name for column in self.columns for e in column.entries}
        return f"gap to {' or '.join(sorted(baselines))}" if self.has_gaps else "fitness"


def compare(
    kind: type["ProgramExperiment"], query: Query, options: EvaluateOptions, team: Team
) -> None:
    query, trained_on = _with_runs_of_studies(query)
    columns = _columns(kind, query, options.varied, trained_on)
    rows = _rows(columns[0].entries, trained_on)
    check_plot_first(options.plot, len(rows), team)
    unlike = (column for column in columns if len(by_task(column.entries)) > 1)
    warn_of_unlike_tasks(next(unlike, columns[0]).entries)
    scores = [score_entries(kind, c.entries, team, options.reference) for c in columns]
    if not options.reference:
        warn_of_caveats([e for c in columns for e in c.entries], list(itertools.chain(*scores)))
        warn_of_rounding(kind, columns[0].entries)
    table, corner = _Table(columns, scores, rows), "trained on" if trained_on else kind.noun
    if plot := options.plot:
        team.lead(lambda: _plot(plot, table, corner))
    if options.as_json:
        print_json(_as_json(table, trained_on))
    else:
        _print(table, corner)


def _with_runs_of_studies(query: Query) -> tuple[Query, dict[str, str]]:
    """A study gives way to its finished runs. Also returns the condition of each of those."""
    rules, trained_on = [], {}
    for rule in query.rules:
        if not holds_study(rule):
            rules.append(rule)
            continue
        runs = [
            row
            for row in read_summary(Path(rule))["runs"]
            if Path(rule, row["path"], RESULT).exists()
        ]
        if not runs:
            raise InputError(f"no run of the study {rule} has finished yet")
        is_alone = sum(map(holds_study, query.rules)) == 1
        for row in runs:
            name = row["condition"]
            rules.append(str(Path(rule, row["path"])))
            trained_on[rules[-1]] = name if name and is_alone else str(Path(rule, name))
    return replace(query, rules=rules), trained_on


def _columns(
    kind: type["ProgramExperiment"],
    query: Query,
    varied: Mapping[str, Sequence[str]],
    trained_on: Mapping[str, str],
) -> list[_Column]:
    """Every combination of the varied values, or else each task that a study was trained on."""
    if not (varied or query.config):
        a_run_of = {name: run for run, name in trained_on.items()}
        distinct: dict[Any, _Column] = {}
        for name, run in a_run_of.items():
            entries = kind.entries(replace(query, config=run))
            distinct.setdefault(entries[0].settings.task_identity, _Column(name, {}, entries))
        return list(distinct.values())
    for key in varied:
        if not (key == "seed" or key.startswith(("task.", "mixture."))):
            raise InputError(
                f"cannot vary '{key}': a score depends on the seed and on keys of [task], "
                "as in --vary task.examples=100,1000"
            )
    if math.prod(map(len, varied.values())) > MAX_CONDITIONS:
        raise InputError(f"--vary is limited to {MAX_CONDITIONS:,} combinations")
    columns = []
    for texts in itertools.product(*varied.values()):
        typed = dict(zip(varied, texts, strict=True))
        changes = {key: parse_value(text) for key, text in typed.items()}
        label = ", ".join(f"{key.removeprefix('task.')} = {text}" for key, text in typed.items())
        entries = kind.entries(replace(query, changes={**query.changes, **changes}))
        columns.append(_Column(label or str(query.config), changes, entries))
    return columns


def _rows(entries: list[Entry], trained_on: Mapping[str, str]) -> list[tuple[str, list[int]]]:
    rows: dict[str, list[int]] = {}
    for place, entry in enumerate(entries):
        places = rows.setdefault(trained_on.get(entry.label, entry.label), [])
        if entry.label in trained_on or not places:
            places.append(place)
    return list(rows.items())


def _as_json(table: _Table, trained_on: Mapping[str, str]) -> list[dict[str, Any]]:
    return [
        score_as_json(entry.label, scores[place])
        | {"trained_on": trained_on.get(entry.label), "tested_on": column.label}
        for place, entry in enumerate(table.columns[0].entries)
        for column, scores in zip(table.columns, table.scores, strict=True)
    ]


def _shared_task(table: _Table) -> str:
    """What the descriptions of all the tasks have in common."""
    first, *others = (e.settings.task_text.split(", ") for c in table.columns for e in c.entries)
    return ", ".join(fact for fact in first if all(fact in other for other in others))


def _print(table: _Table, corner: str) -> None:
    def text(cell: list[Score]) -> str:
        if len(cell) == 1:
            figures = cell[0].figures()
            return gap_cell(figures) if table.has_gaps else fitness_cell(figures)
        values, written = table.values(cell), "{:+.1%}".format if table.has_gaps else brief
        middle, low, high = (written(of(values)) for of in (statistics.median, min, max))
        return f"{middle} ({low} to {high})"

    has_seeds = any(len(places) > 1 for _, places in table.rows)
    spread = ", as the median and the range over the seeds" if has_seeds else ""
    print(f"The {table.measure}{spread}. A column is the condition tested on.")
    print(f"In all of them: {shared}\n" if (shared := _shared_task(table)) else "")
    print_table(
        [corner, *(column.label for column in table.columns)],
        ([shortened(label), *map(text, table.cells(places))] for label, places in table.rows),
    )


def _plot(path: Path, table: _Table, corner: str) -> None:
    """Lines where one number is varied for single rules, and otherwise a matrix."""
    from gp_modulation.report.comparisons import Comparison, lines_figure, matrix_figure
    from gp_modulation.report.curves import save_picture

    cells = [table.cells(places) for _, places in table.rows]
    drawn = Comparison(
        [label for label, _ in table.rows],
        np.array([[statistics.median(table.values(cell)) for cell in row] for row in cells]),
        table.measure,
        table.has_gaps,
        _shared_task(table),
    )
    keys = list(table.columns[0].changes)
    x = [value for column in table.columns for value in column.changes.values()]
    is_one_number = len(keys) == 1 and all(type(value) in (int, float) for value in x)
    if is_one_number and all(len(places) == 1 for _, places in table.rows):
        error = "gap_error" if table.has_gaps else "standard_error"
        errors = np.array([[getattr(cell[0], error) for cell in row] for row in cells])
        save_picture(path, lines_figure(drawn, keys[0], x, errors))
    else:
        save_picture(path, matrix_figure(drawn, corner, [c.label for c in table.columns]))
