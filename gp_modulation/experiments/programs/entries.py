"""What a RULE argument stands for: a run's program, a named rule, LISP or infix."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.kind import Query
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule, rule_lines
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study

EVALUATION_REPLICAS, _EVALUATION_STEPS = 16_384, 2 * 10**8


@dataclass(frozen=True)
class Entry:
    """One of the rules that a command is about."""

    label: str
    program: Program
    """Empty for a learner or a curve that has a name, but is no program."""
    settings: Any
    """Those that it is to be judged under."""


def evaluation_replicas(settings: Any) -> int:
    """Unless they are given, many more than a run's, but fewer of very long lives."""
    examples = sum(part.task.examples for part in settings.parts)
    return min(EVALUATION_REPLICAS, max(settings.task.replicas, _EVALUATION_STEPS // examples))


def by_task(entries: Sequence[Entry]) -> list[list[int]]:
    """The places of the entries, in groups that face one task with one seed."""
    groups: dict[Any, list[int]] = {}
    for place, entry in enumerate(entries):
        groups.setdefault(entry.settings.task_identity, []).append(place)
    return list(groups.values())


def stored_text(run: RunDirectory, generation: int | None = None, recommended: bool = False) -> str:
    """The best program of a generation; by default the run's final choice, or its best so far."""
    record = run.result() if generation is None else None
    if recommended:
        if record is None or "recommended" not in record:
            raise InputError(NO_RECOMMENDATION)
        return record["recommended"]["program"]
    if record is None:
        history = run.history()
        if not history:
            raise InputError(f"{run.path} has not completed a generation yet")
        if generation is not None and not -len(history) <= generation < len(history):
            raise InputError(
                f"{run.path} has generations 0 to {len(history) - 1}, not {generation}"
            )
        record = history[-1 if generation is None else generation]
    if not isinstance(record.get("best_program"), str):
        raise InputError(f"{run.path} is damaged: a record in it has no best_program")
    return record["best_program"]


NO_RECOMMENDATION = "only the end of a finished archive run has a recommended rule"


def typed_program(rule: str, language: Language) -> Program:
    """A named rule, LISP or infix. For text that looks like a path, the error says so."""
    try:
        return read_rule(rule, language)
    except InputError as error:
        if os.path.isfile(rule):  # noqa: PTH113 (pathlib raises on a name that is too long)
            advice = worded("for a file of rules use --file", "pass its lines as a list of rules")
            raise InputError(f"{rule} is a file; {advice}") from None
        if holds_study(rule):
            advice = worded(
                "name one of its runs, or evaluate it", "pass its .runs, or one of them"
            )
            raise InputError(f"{rule} is a study; {advice}") from None
        if os.path.isdir(rule):  # noqa: PTH112
            raise InputError(f"{rule} is a folder, but not a run directory") from None
        if "/" in rule and not set(rule) & set(" ()*+"):
            raise InputError(f"there is no run directory {rule}, and as a rule: {error}") from None
        raise


def read_entries(query: Query, read: Callable[[Any], Entry]) -> list[Entry]:
    """The query's rules, and then those of its file."""
    entries = [read(rule) for rule in query.rules]
    for number, line in rule_lines(query.file) if query.file else ():
        try:
            entries.append(read(line))
        except InputError as error:
            raise InputError(f"{query.file}, line {number}: {error}") from None
    if not any(holds_run(entry.label) for entry in entries):
        if query.generation is not None:
            raise InputError("only a run directory has generations")
        if query.recommended:
            raise InputError(NO_RECOMMENDATION)
    return entries
