"""Rules against conditions: those that are varied, or those that a study was trained on."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from gp_modulation.api.query import Query, entries_of
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.cautions import (
    true_scores,
    warn_of_caveats,
    warn_of_unlike_tasks,
)
from gp_modulation.evolution.entries import by_task
from gp_modulation.evolution.grid import Column, Grid
from gp_modulation.evolution.reading import RuleSource
from gp_modulation.parallel.team import Team
from gp_modulation.runs.configuration import parse_value
from gp_modulation.runs.directory import RESULT, holds_study, read_summary

MAX_CONDITIONS = 1000


def studies_in(query: Query) -> list[str]:
    return [rule for rule in query.rules if isinstance(rule, str) and holds_study(rule)]


def grid(query: Query, varied: Mapping[str, Sequence[str]], team: Team, reference: bool) -> Grid:
    """The values of each varied key are as the user typed them."""
    query, trained_on = _with_runs_of_studies(query)
    is_given = varied or query.config
    columns = _varied_columns(query, varied) if is_given else _trained_columns(query, trained_on)
    unlike = (column for column in columns if len(by_task(column.entries)) > 1)
    warn_of_unlike_tasks(next(unlike, columns[0]).entries)
    scores = [true_scores(column.entries, team, reference) for column in columns]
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


def _varied_columns(query: Query, varied: Mapping[str, Sequence[str]]) -> list[Column]:
    """One for each combination."""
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
        entries = entries_of(query._replace(changes={**query.changes, **changes}))
        columns.append(Column(label or str(query.config), changes, entries))
    return columns
