"""From a configuration that names a problem's code to settings that hold its trace."""

import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.problem.defaults import (
    as_list,
    defined_name,
    final_defaults,
    joined_definitions,
    search_defaults,
)
from gp_modulation.experiments.problem.rows import read_rows, split_rows
from gp_modulation.experiments.problem.settings import (
    ProblemSettings,
    ProblemTask,
    unknown_task_key,
)
from gp_modulation.experiments.problem.source import opened, source_text
from gp_modulation.experiments.problem.traced import Description, TracedProblem
from gp_modulation.experiments.programs.experiment import with_runs_spelt_out
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import definitions_in, infix, program_text
from gp_modulation.language.program import expand
from gp_modulation.language.rules import read_rule
from gp_modulation.runs.configuration import override
from gp_modulation.runs.settings import flatten, validate
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.mistakes import Mistake, blame_user, mistake
from gp_modulation.tracing.problem import (
    Problem,
    check_declaration,
    place_of,
    setting_fields,
    settings_of,
    table_setting,
    with_settings,
)
from gp_modulation.tracing.reference import rule_functions

_LONGEST_LIST = 1000


@dataclass(frozen=True)
class Configured:
    """A user's problem with all of its settings, before it is traced."""

    problem: Problem
    """Its table has the rows that the search sees."""
    held_out: Problem | None
    description: Description
    settings: ProblemSettings
    """They do not hold the problem yet."""

    def traced(self) -> ProblemSettings:
        language, trial = self.description.language, None
        for name in list(language.named)[:1]:
            trial = rule_functions(read_rule(name, language), language.rules)
        trace = checked_trace(self.problem, trial)
        held_out = checked_trace(self.held_out, trial) if self.held_out else None
        source, final = source_text(type(self.problem)), self.settings.final
        scaled = override({}, final_defaults(trace, self.problem.examples))["final"]
        final = final.model_copy(update=scaled | final.model_dump(exclude_unset=True))
        settings = self.settings.model_copy(update={"final": final})
        return settings.with_problem(TracedProblem.of(self.description, trace, held_out, source))


def traced_settings(
    folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]
) -> ProblemSettings:
    """What the user's code prints meanwhile must not spoil a command's own output."""
    with redirect_stdout(sys.stderr), configured(folder, table, changes) as found:
        return found.traced()


@contextmanager
def configured(
    folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]
) -> Iterator[Configured]:
    """Paths start from the folder, or from the working directory if they are among the changes."""
    changed, users = flatten(override({}, changes)), override(table, changes)

    def start_of(key: str) -> Path:
        return Path() if key in changed else folder

    with opened(users.pop("problem", None), start_of("problem")) as (given, home):
        problem_class = given if isinstance(given, type) else type(given)
        attributes = _take_attributes(users, problem_class)
        problem = _instance(given, attributes)
        check_declaration(problem)
        settings = _validated(problem, users)
        recorded = {name.lower(): _recorded(v) for name, v in settings_of(problem).items()}
        held_out, name = None, table_setting(problem_class)
        if name and getattr(problem, name) is not None:
            key, share = f"task.{name.lower()}", settings.task.held_out
            start = start_of(key) if name in attributes else home
            rows, recorded[name.lower()] = read_rows(getattr(problem, name), start, key)
            recorded["held_out"] = share
            if share:
                rows, kept = split_rows(rows, share)
                held_out = with_settings(problem, **{name: kept})
            problem = with_settings(problem, **{name: rows})
        yield Configured(problem, held_out, _description(problem, recorded), settings)


def _take_attributes(users: dict[str, Any], problem_class: type[Problem]) -> dict[str, Any]:
    """Remove the problem's own keys from `[task]`, and give them as its class spells them."""
    spellings: dict[str, str] = {}
    for name in setting_fields(problem_class):
        if (other := spellings.setdefault(name.lower(), name)) != name:
            cause = f"letter case does not count in settings, so {other} and {name} are one"
            raise mistake(place_of(problem_class, name), cause)
    task = users.get("task", {})
    if not isinstance(task, dict):
        raise InputError("task should be a table of keys, as in [task]")
    for key in task:
        if key not in spellings and key not in ProblemTask.model_fields:
            raise unknown_task_key(key, spellings)
    return {name: task.pop(key) for key, name in spellings.items() if key in task}


def _instance(given: Problem | type[Problem], attributes: dict[str, Any]) -> Problem:
    try:
        if isinstance(given, Problem):
            return with_settings(given, **attributes) if attributes else given
        if given.__init__ is not Problem.__init__:
            with blame_user(place_of(given, "__init__")):
                return given(**attributes)
        for name, (_, default) in setting_fields(given).items():
            if default is ... and name not in attributes:
                raise InputError(f"{name} has no default; give it with --set task.{name}=…")
        return given(**attributes)
    except Mistake:
        raise
    except InputError as error:
        raise InputError("\n".join(f"task.{line}" for line in str(error).splitlines())) from None


def _validated(problem: Problem, users: Mapping[str, Any]) -> ProblemSettings:
    """The user's settings over the problem's defaults, and those over ours."""
    with _blaming(problem, "defaults"):
        own = override({"task": {"objective": problem.objective}}, problem.defaults)
        checked = validate(ProblemSettings, override(override({}, search_defaults(None)), own))
        for key in checked.task.model_fields_set - {"replicas", "objective", "held_out"}:
            raise InputError(f"task.{key} belongs in an annotated attribute")
    chosen = override(own, users)
    chosen = override(chosen, _with_both_definitions(flatten(own), flatten(users)))
    ours = override({}, search_defaults(flatten(chosen).get("task.objective")))
    return validate(ProblemSettings, with_runs_spelt_out(override(ours, chosen)))


def _with_both_definitions(own: Mapping[str, Any], users: Mapping[str, Any]) -> dict[str, Any]:
    """A user's atoms join the problem's definitions, and any list that only the problem gives."""
    if "language.define" not in users:
        return {}
    texts = as_list(users["language.define"])
    changes = {"language.define": joined_definitions(_definitions(own), texts)}
    for key, of_operators in (("language.terminals", False), ("language.operators", True)):
        if key in own and key not in users:
            fitting = (text for text in texts if _has_parameters(str(text)) == of_operators)
            changes[key] = [*as_list(own[key]), *map(defined_name, fitting)]
    return changes


def _has_parameters(definition: str) -> bool:
    return bool(definition.partition("=")[0].partition("(")[2].strip(") "))


def _definitions(settings: Mapping[str, Any]) -> list[str]:
    return as_list(settings.get("language.define", []))


def _description(problem: Problem, settings: Mapping[str, Any]) -> Description:
    """Known programs may use the problem's definitions, which are then written out."""
    description = Description(
        name=type(problem).__name__,
        rules={rule: tuple(inputs) for rule, inputs in problem.rules.items()},
        known={},
        worst=problem.worst,
        settings={key: value for key, value in settings.items() if value is not None},
    )
    with _blaming(problem, "defaults"):
        texts = _definitions(flatten(override({}, problem.defaults)))
        language = with_definitions(description.language, tuple(texts))
    known = {}
    for name, text in problem.known.items():
        with _blaming(problem, "known", f"the known program '{name}'"):
            program = parse_program(text, language)
        is_plain = not definitions_in(program, language)
        known[name] = text if is_plain else program_text(expand(program), language, infix)
    return description.model_copy(update={"known": known})


@contextmanager
def _blaming(problem: Problem, attribute: str, what: str = "defaults") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise mistake(place_of(type(problem), attribute), f"in {what}: {error}") from None


def _recorded(value: Any) -> Any:
    """A setting as TOML and JSON can hold it. The trace has the value itself."""
    if isinstance(value, np.ndarray | np.generic) and value.size <= _LONGEST_LIST:
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_LIST:
        return ["None" if item is None else _recorded(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Path):
        return str(value)
    if value is None or type(value) in (bool, int, str):
        return value
    return getattr(value, "__name__", type(value).__name__)
