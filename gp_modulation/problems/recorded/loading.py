"""Reads a problem's recordings, finds out which columns its code reads, and splits the trials."""

import io
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_modulation.common.callers import worded
from gp_modulation.common.digits import counted
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import printable, shortened
from gp_modulation.problems.declaring import Declared, as_stored, description_of
from gp_modulation.problems.recorded.design import NEVER, Design, Found, folds_of, prints_of
from gp_modulation.problems.recorded.settings import BUILT_IN_KEYS, RecordedSettings, RecordedTask
from gp_modulation.problems.source import source_text
from gp_modulation.problems.traced import Description, TracedProblem, Variant
from gp_modulation.scoring.task import MAX_EXAMPLES
from gp_modulation.tables.given import GivenTable, blaming
from gp_modulation.tables.trials import Column, Trials
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.limits import rehearse
from gp_modulation.tracing.mistakes import Mistake, first_line, mistake
from gp_modulation.tracing.problem import Problem, data_setting, settings_of, with_settings
from gp_modulation.tracing.replay import Recordings
from gp_modulation.tracing.tracer import traces_of

_NODE_CHARGE, _LEAST_NODE_PRICE = 6, 1e-4
"""A node must save 6/n of the cost on n trials. That is about 3 in the log-likelihood, which is
what it takes to name one node among twenty."""
_MOST_LEVELS_NAMED = 8


class _Columns(Mapping[str, Column]):
    """Some rows of the trials. A fault in a column is blamed on the file, not on the code."""

    def __init__(self, trials: Trials, rows: np.ndarray, source: str | Path) -> None:
        self._trials, self._rows, self._source = trials, rows, source
        self._taken: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self._trials)

    def __iter__(self) -> Iterator[str]:
        return iter(self._trials)

    def __getitem__(self, name: str) -> Column:
        if name not in self._taken:
            try:
                self._taken[name] = self._trials[str(name)].take(self._rows)
            except InputError as error:
                raise Mistake(f"{self._source}: {error}") from None
        return self._taken[name]


class Loaded(NamedTuple):
    """A problem that has its recordings, before it is traced."""

    problem: Problem
    description: Description
    design: Design
    settings: RecordedSettings

    def traced(self) -> RecordedSettings:
        trace = checked_trace(self.problem, self.description.language)
        variant = Variant(self.description, trace, None, recorded=self.design.pack())
        searched = np.count_nonzero(self.design.folds != 0)
        price = min(1.0, max(_LEAST_NODE_PRICE, float(f"{_NODE_CHARGE / searched:.2g}")))
        own = self.settings.archive
        archive = own.model_copy(update={"node_price": price} | own.model_dump(exclude_unset=True))
        settings = self.settings.model_copy(update={"archive": archive})
        return settings.with_problem(TracedProblem.of([variant], source_text(type(self.problem))))

    def longest_session(self) -> tuple[Problem, np.ndarray]:
        scored = self.design.parts(0, is_personal=False).scored
        return self.problem, scored.rows[: scored.starts[1]]


def with_recordings(found: Declared) -> Loaded:
    problem, settings = found.problem, found.settings
    assert isinstance(settings, RecordedSettings)
    name, task = str(data_setting(type(problem), Recordings)), settings.task
    key, given = f"task.{name.lower()}", getattr(problem, name)
    if "examples" in found.fixed:
        raise InputError("task.examples cannot be set for recordings: a life is a whole session")
    if given is None:
        how = worded(f"--set {key}=FILE", f"{type(problem).__name__}({name}=…)")
        raise InputError(f"the problem has no recordings; give them with {how}")
    table = GivenTable(given, found.folder_of(name.lower()), key)
    trials = table.trials(task.subject, task.session, task.order, task.missing)

    def on_rows(rows: np.ndarray, examples: int) -> Problem:
        recordings = Recordings(_Columns(trials, rows, table.source), len(rows))
        return with_settings(problem, **{name: recordings, "examples": examples})

    used = _used(on_rows(np.arange(len(trials.subjects.places)), 1), name)
    with blaming(table.source):
        rows, design = _design(trials, used, task, problem.log_loss is True)
    examples = int(np.bincount(design.sessions).max())
    if examples > MAX_EXAMPLES:
        raise InputError(f"a session of {examples:,} trials is past the limit of {MAX_EXAMPLES:,}")
    stored = {own.lower(): as_stored(value) for own, value in settings_of(problem).items()}
    stored |= task.model_dump(mode="json", include=set(BUILT_IN_KEYS))
    file = "a DataFrame" if hasattr(given, "columns") else printable(table.name)
    stored |= {name.lower(): getattr(given, "attrs", {}).get("name", file), "examples": examples}
    problem = on_rows(rows, examples)
    return Loaded(problem, description_of(problem, stored), design, settings)


def _used(problem: Problem, setting: str) -> Recordings:
    """A trace takes every way through the code, so it reads all that the code ever will."""
    with redirect_stdout(io.StringIO()):
        rehearse(problem)
        traces_of(problem)
    if not (used := getattr(problem, setting)).read:
        cause = f'the step reads no trial; write self.{setting}.trial(age)["NAME"] for a column'
        raise mistake(first_line(problem.step), cause)
    return used


def _design(
    trials: Trials, used: Recordings, task: RecordedTask, log_loss: bool
) -> tuple[np.ndarray, Design]:
    """The rows that have no gap, and their design."""
    is_kept, skipped = np.ones(len(trials.subjects.places), bool), {}
    for name in used.read:
        if count := int((is_kept & trials[name].is_gap).sum()):
            skipped[name] = count
        is_kept &= ~trials[name].is_gap
    if not len(rows := np.flatnonzero(is_kept)):
        raise InputError(f"every trial has a gap in {' or '.join(map(repr, skipped))}")
    kept, subjects = np.unique(trials.subjects.places[rows], return_inverse=True)
    own_sessions = trials.sessions.places[rows]
    sessions = np.cumsum(np.diff([subjects, own_sessions], prepend=-1).any(axis=0)) - 1
    names = [printable(trials.subjects.names[place]) for place in kept.tolist()]
    read = {name: trials[name].take(rows) for name in used.read}
    prints = prints_of(sessions, [column.values for column in read.values()])
    columns = [_in_words(name, column, name in used.listed) for name, column in read.items()]
    found = Found(names=names, columns=columns, skipped=skipped, log_loss=log_loss)
    if task.split in ("subjects", "sessions"):
        units = subjects if task.split == "subjects" else sessions
        folds = _drawn_folds(int(units[-1]) + 1, task)[units]
    else:
        folds = np.where(_is_marked(trials, task.split, rows), 0, NEVER)
    design = Design(subjects, sessions, folds, prints, found)
    _check_has_errors(design, task)
    return rows, design


def _in_words(name: str, column: Column, are_options: bool) -> str:
    levels = column.levels
    count = counted(len(levels), "option" if are_options else "value")
    if len(levels) > _MOST_LEVELS_NAMED:
        span = "texts" if column.is_text else f"from {levels[0]:g} to {levels[-1]:g}"
    elif column.is_text:
        span = ", ".join(f"{shortened(text, 24)} = {place}" for place, text in enumerate(levels))
    else:
        span = ", ".join(f"{number:g}" for number in levels)
    return printable(f"{name} ({count}: {span})")


def _drawn_folds(count: int, task: RecordedTask) -> np.ndarray:
    unit = task.split.removesuffix("s")
    if task.folds > count:
        raise InputError(f"task.folds = {task.folds} needs as many {task.split}, not {count}")
    if count == 1 and task.held_out:
        advice = 'task.split = "sessions"' if unit == "subject" else "a column that marks some rows"
        raise InputError(f"there is one {unit}, so none can be held out; try {advice}")
    return folds_of(count, task.held_out, task.folds)


def _is_marked(trials: Trials, name: str, rows: np.ndarray) -> np.ndarray:
    """An empty cell marks nothing."""
    try:
        column = trials.as_written(name).take(rows)
    except InputError as error:
        raise InputError(f'{error}\ntask.split is "subjects", "sessions", or a column') from None
    if column.is_text:
        raise InputError(
            f"the column {name!r} of task.split holds text, such as {column.levels[0]!r:.40}; "
            "write 1 in the rows to hold out, and 0 in the rest"
        )
    is_marked = (column.values != 0) & ~column.is_gap
    if is_marked.all() or not is_marked.any():
        which = "every" if is_marked.any() else "no"
        raise InputError(f"the column {name!r} of task.split holds out {which} trial")
    return is_marked


def _check_has_errors(design: Design, task: RecordedTask) -> None:
    is_scored = (design.folds != NEVER) | (not design.holds_out)
    if len(np.unique(design.units[is_scored])) > 1:
        return
    unit = "subject" if len(design.found.names) > 1 else "session"
    count = len(np.unique(design.units))
    advice = f"Hold out more, or all in turn with task.folds = {min(count, 5)}"
    raise InputError(
        f"only one {unit} would be scored, so no error could be given. "
        + (advice if count > 1 else "Name the column of sessions or blocks as task.session")
    )
