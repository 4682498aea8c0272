"""What a RULE argument stands for: a run's best program, a named rule, LISP or infix."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gp_modulation.errors import InputError
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule, rule_lines
from gp_modulation.runs.directory import RunDirectory, holds_run


@dataclass(frozen=True)
class Subject:
    label: str
    program: Program
    task: dict[str, Any] = field(default_factory=dict)
    """The `[task]` table of the run that it comes from."""


def best_program(run: RunDirectory, generation: int | None = None) -> Program:
    """The best of a generation; by default the run's final choice, or its best so far."""
    if run.table().get("experiment", "modulation") != "modulation":
        raise InputError(f"{run.path} is not a run of modulation functions, so it holds no rule")
    record = run.result() if generation is None else None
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
    return parse_program(record["best_program"])


def resolve(rule: str, generation: int | None = None) -> Subject:
    if holds_run(rule):
        run = RunDirectory(rule)
        task = {key: v for key, v in run.table().get("task", {}).items() if key != "replicas"}
        return Subject(rule, best_program(run, generation), task)
    try:
        program = read_rule(rule)
    except InputError as error:
        if os.path.isfile(rule):  # noqa: PTH113 (pathlib raises on a name that is too long)
            raise InputError(f"{rule} is a file; for a file of rules use --file") from None
        if os.path.isdir(rule):  # noqa: PTH112
            raise InputError(f"{rule} is a folder, but not a run directory") from None
        if "/" in rule and not set(rule) & set(" ()*+"):
            raise InputError(f"there is no run directory {rule}, and as a rule: {error}") from None
        raise
    if generation is not None:
        raise InputError("only a run directory has generations")
    return Subject(rule.strip(), program)


def read_subjects(path: Path, read: Callable[[str], Subject] = resolve) -> list[Subject]:
    """The rules of a file, one to a line."""
    subjects = []
    for number, line in rule_lines(path):
        try:
            subjects.append(read(line))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return subjects
