"""Rules against conditions: those that are varied, or those that a study was trained on."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gp_modulation.api.jobs import as_typed, varied_value
from gp_modulation.api.query import Query, entries_of
from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.cautions import (
    true_scores_by_task,
    warn_of_caveats,
    warn_of_unlike_tasks,
)
from gp_modulation.evolution.entries import by_task
from gp_modulation.evolution.grid import Column, Grid
from gp_modulation.evolution.reading import RuleSource
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RESULT, holds_study, read_summary

MAX_CONDITIONS = 1000


def studies_in(query: Query) -> list[str]:
    return [rule for rule in query.rules if isinstance(rule, str) and holds_study(rule)]


def grid(query: Query, varied: Mapping[str, Sequence[Any]], team: Team, reference: bool) -> Grid:
    query, trained_on = _with_runs_of_studies(query)
    is_given = varied or query.config
    columns = _varied_columns(query, varied) if is_given else _trained_columns(query, trained_on)
    columns = [c._replace(entries=[entry.named() for entry in c.entries]) for c in columns]
    unlike = (column for column in columns if len(by_task(column.entries)) > 1)
    warn_of_unlike_tasks(next(unlike, columns[0]).entries)
    scores = true_scores_by_task([column.entries for column in columns], team, reference)
    if not reference:
        warn_of_caveats([e for c in columns for e in c.entries], list(itertools.chain(*scores)))
    return Grid(columns, scores, trained_on)


def _with_runs_of_studies(query: Query) -> tuple[Query, dict[str, str]]:
    """A study gives way to its finished runs. Also returns the condition of each of those."""
    rules, trained_on, studies = list[RuleSource](), {}, studies_in(query)
    for rule in query.rules:
        if not (isinstance(rule, str) and rule in studies):
            rules.append(rule)
            continue
        runs = [
            run for run in read_summary(Path(rule)).runs if Path(rule, run.path, RESULT).exists()
        ]
        if not runs:
            raise InputError(f"no run of the study {rule} has finished yet")
        for run in runs:
            path, is_named = str(Path(rule, run.path)), run.condition and len(studies) == 1
            rules.append(path)
            trained_on[path] = run.condition if is_named else str(Path(rule, run.condition))
    return query._replace(rules=rules), trained_on


def _trained_columns(query: Query, trained_on: Mapping[str, str]) -> list[Column]:
    """One for each task that the runs were trained on."""
    distinct: dict[tuple, Column] = {}
    for name, run in {name: run for run, name in trained_on.items()}.items():
        entries = entries_of(query._replace(config=run))
        distinct.setdefault(entries[0].settings.task_identity, Column(name, {}, entries))
    return list(distinct.values())


def _varied_columns(query: Query, varied: Mapping[str, Sequence[Any]]) -> list[Column]:
    """One for each combination."""
    for key, values in varied.items():
        if not values:
            raise InputError(f"cannot vary '{key}' over no values")
        if not (key == "seed" or key.startswith(("task.", "mixture."))):
            raise InputError(
                f"cannot vary '{key}': a score depends on the seed and on keys of [task], "
                f"as in {worded('--vary task.examples=100,1000', 'task.examples')}"
            )
    if math.prod(map(len, varied.values())) > MAX_CONDITIONS:
        raise InputError(f"a table of conditions is limited to {MAX_CONDITIONS:,} combinations")
    columns = []
    for combination in itertools.product(*varied.values()):
        given = dict(zip(varied, combination, strict=True))
        changes = {key: varied_value(value) for key, value in given.items()}
        label = ", ".join(f"{key.removeprefix('task.')} = {as_typed(given[key])}" for key in given)
        entries = entries_of(query._replace(changes={**query.changes, **changes}))
        columns.append(Column(label or str(query.config), changes, entries))
    return columns
