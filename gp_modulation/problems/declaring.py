"""From a configuration that names a problem's code to that problem, and to its settings."""

import inspect
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import as_list
from gp_modulation.common.text import printable
from gp_modulation.language.definitions import defined_name, joined_definitions, with_definitions
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import definitions_in, infix, program_text
from gp_modulation.language.program import expand
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.problems.settings import (
    ProblemSettings,
    unknown_task_key,
)
from gp_modulation.problems.source import opened
from gp_modulation.problems.traced import Description
from gp_modulation.runs.configuration import override
from gp_modulation.runs.settings import flatten, validate
from gp_modulation.search.mixture import check_keys, checked_mixture
from gp_modulation.tracing.mistakes import Mistake, blame_user, mistake
from gp_modulation.tracing.problem import (
    Problem,
    check_declaration,
    data_setting,
    memory_of,
    place_of,
    setting_fields,
    settings_of,
    with_settings,
)
from gp_modulation.tracing.replay import Recordings

_LONGEST_LIST = 1000


class Declared(NamedTuple):
    """A user's problem with all of its settings, before any data is read."""

    problem: Problem
    """In a mixture, that of the first part."""
    settings: ProblemSettings
    """They do not hold the problem yet."""
    spellings: Mapping[str, str]
    """The problem's own keys of `[task]`, and how its class spells each."""
    fixed: Collection[str]
    """The attributes that the user has set."""
    folder_of: Callable[[str], Path]
    """Where the path under such a key starts from."""


@contextmanager
def declared(
    folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]
) -> Iterator[Declared]:
    """Paths start from the folder, or from the working directory if they are among the changes."""
    changed, users = flatten(override({}, changes)), override(table, changes)

    def start_of(key: str) -> Path:
        return Path() if key in changed else folder

    with opened(users.pop("problem", None), start_of("problem")) as (given, home):
        problem_class = given if isinstance(given, type) else type(given)
        model = RecordedSettings if data_setting(problem_class, Recordings) else ProblemSettings
        users["experiment"] = model.model_fields["experiment"].default
        spellings, task_keys = _spellings(problem_class, model), model.task_keys()
        users_mixture = checked_mixture(users.get("mixture", {}))
        attributes = _take_attributes(users, spellings, task_keys)
        firsts = {name: users_mixture[k][0] for k, name in spellings.items() if k in users_mixture}
        problem = instance_of(given, attributes | firsts, users_mixture)
        check_declaration(problem)
        fixed = [*attributes, *_changed_attributes(given)]
        settings = _validated(model, problem, users, fixed)
        check_keys(settings.mixture, [*spellings, *task_keys])

        def folder_of(key: str) -> Path:
            if key in users_mixture:
                return start_of(f"mixture.{key}")
            return start_of(f"task.{key}") if spellings[key] in attributes else home

        yield Declared(problem, settings, spellings, fixed, folder_of)


def _spellings(problem_class: type[Problem], model: type[ProblemSettings]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for name in setting_fields(problem_class):
        if name.lower() in model.task_keys() - ProblemSettings.task_keys():
            cause = f"task.{name} is a setting of all recordings, so give this another name"
            raise mistake(place_of(problem_class, name), cause)
        if (other := spellings.setdefault(name.lower(), name)) != name:
            cause = f"letter case does not count in settings, so {other} and {name} are one"
            raise mistake(place_of(problem_class, name), cause)
    return spellings


def _take_attributes(
    users: dict[str, Any], spellings: Mapping[str, str], task_keys: Collection[str]
) -> dict[str, Any]:
    """Remove the problem's own keys from `[task]`, and give them as its class spells them."""
    task = users.get("task", {})
    if not isinstance(task, dict):
        raise InputError("task should be a table of keys, as in [task]")
    for key in task:
        if key not in spellings and key not in task_keys:
            raise unknown_task_key(key, [*spellings, *task_keys])
    attributes = {name: task.pop(key) for key, name in spellings.items() if key in task}
    if not task:  # an empty table would replace the problem's objective and its defaults for [task]
        users.pop("task", None)
    return attributes


def _changed_attributes(given: Problem | type[Problem]) -> list[str]:
    """Those in which an instance differs from its class."""
    if isinstance(given, type):
        return []
    defaults = {name: default for name, (_, default) in setting_fields(type(given)).items()}
    values = settings_of(given)
    return [name for name in values if as_stored(values[name]) != as_stored(defaults[name])]


def instance_of(
    given: Problem | type[Problem], attributes: dict[str, Any], mixed: Collection[str]
) -> Problem:
    try:
        if isinstance(given, Problem):
            return with_settings(given, **attributes) if attributes else given
        if given.__init__ is not Problem.__init__:
            with blame_user(place_of(given, "__init__")):
                return given(**attributes)
        for name, (_, default) in setting_fields(given).items():
            if default is ... and name not in attributes:
                how = worded(f"--set task.{name}=…", f"{given.__name__}({name}=…)")
                raise InputError(f"{name} has no default; give it with {how}")
        return given(**attributes)
    except Mistake:
        raise
    except InputError as error:
        lines = [
            f"{'mixture' if line.partition(' ')[0].lower() in mixed else 'task'}.{line}"
            for line in str(error).splitlines()
        ]
        raise InputError("\n".join(lines)) from None


def _validated(
    model: type[ProblemSettings], problem: Problem, users: Mapping[str, Any], fixed: list[str]
) -> ProblemSettings:
    """The user's settings over the problem's defaults, and those over ours.

    An attribute that the user has fixed leaves the problem's own mixture.
    """
    with _blaming(problem, "defaults"):
        declared = {"task.objective": problem.objective, "language.memory": memory_of(problem)}
        own = override(override({}, declared), problem.defaults)
        checked = validate(model, override(override({}, model.defaults_for(None)), own))
        for key in checked.task.model_fields_set - (model.task_keys() - {"examples"}):
            raise InputError(f"task.{key} belongs in an annotated attribute")
    for name in fixed:
        own.get("mixture", {}).pop(name.lower(), None)
    chosen = override(own, users)
    chosen = override(chosen, _with_both_definitions(flatten(own), flatten(users)))
    ours = override({}, model.defaults_for(flatten(chosen).get("task.objective")))
    return validate(model, override(ours, chosen))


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


def description_of(problem: Problem, settings: Mapping[str, Any]) -> Description:
    """Known programs may use the problem's definitions, which are then written out."""
    description = Description(
        name=type(problem).__name__,
        rules={rule: tuple(inputs) for rule, inputs in problem.rules.items()},
        known={},
        worst=problem.worst,
        docstring=inspect.cleandoc(type(problem).__doc__ or ""),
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


def as_stored(value: Any) -> Any:
    """A setting as TOML and JSON can hold it. The trace has the value itself."""
    if isinstance(value, np.ndarray | np.generic) and value.size <= _LONGEST_LIST:
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_LIST:
        return ["None" if item is None else as_stored(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Path) or type(value) is str:
        return printable(str(value))
    if value is None or type(value) in (bool, int):
        return value
    return getattr(value, "__name__", type(value).__name__)
