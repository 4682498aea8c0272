"""From a configuration that names a problem's code to settings that hold its trace."""

import inspect
import io
import logging
import math
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.analysis.validity import LONGER_LIVES
from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import as_list
from gp_modulation.common.text import printable
from gp_modulation.language.definitions import defined_name, joined_definitions, with_definitions
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import definitions_in, infix, program_text
from gp_modulation.language.program import expand
from gp_modulation.problems.dealing import longest_life
from gp_modulation.problems.defaults import (
    final_defaults,
    search_defaults,
)
from gp_modulation.problems.rows import read_rows
from gp_modulation.problems.settings import (
    ProblemSettings,
    ProblemTask,
    unknown_task_key,
)
from gp_modulation.problems.source import opened, source_text
from gp_modulation.problems.traced import Description, TracedProblem, Variant
from gp_modulation.runs.configuration import override
from gp_modulation.runs.settings import flatten, validate
from gp_modulation.scoring.task import MAX_EXAMPLES
from gp_modulation.search.mixture import check_keys, checked_mixture, conditions_of
from gp_modulation.tables.split import Split
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.mistakes import Mistake, blame_user, mistake
from gp_modulation.tracing.problem import (
    Problem,
    check_declaration,
    memory_of,
    place_of,
    setting_fields,
    settings_of,
    table_setting,
    with_settings,
)
from gp_modulation.tracing.tracer import traces_of

_LONGEST_LIST = 1000


class Instance(NamedTuple):
    """A user's problem under one choice of its settings, before it is traced."""

    problem: Problem
    """Its table has the rows that the search sees."""
    held_out: Problem | None
    description: Description
    split: Split | None

    def traced(self, is_longest: bool) -> Variant:
        """The longest life of a mixture is also tried at greater lengths, on the held-out rows."""
        language, examples = self.description.language, self.problem.examples
        lives = [examples, *(factor * examples for factor in LONGER_LIVES if is_longest)]
        lives = [life for life in lives if life <= MAX_EXAMPLES]
        if not self.held_out:
            return Variant(
                self.description, checked_trace(self.problem, language, lives), None, self.split
            )
        trace = checked_trace(self.problem, language)
        return Variant(
            self.description, trace, checked_trace(self.held_out, language, lives), self.split
        )

    def longer_lives(self, own: Variant) -> list[Variant]:
        """Traces for trying a run's program, if the length of a life is part of the problem's step.

        Where a longer life cannot be traced, as past a limit, the present one will just go on.
        """
        variants: list[Variant] = []
        with suppress(InputError), redirect_stdout(io.StringIO()):
            for examples in (factor * self.problem.examples for factor in LONGER_LIVES):
                longer = with_settings(self.held_out or self.problem, examples=examples)
                if traces_of(longer).trace.digest() == (own.held_out_trace or own.trace).digest():
                    break
                lives = self.problem.examples, examples
                trace = checked_trace(longer, self.description.language, lives)
                settings = own.description.settings | {"examples": examples}
                description = own.description.model_copy(update={"settings": settings})
                traces = (own.trace, trace) if self.held_out else (trace, None)
                variants.append(Variant(description, traces[0], traces[1]))
        return variants


@dataclass(frozen=True)
class Configured:
    """A user's problem with all of its settings."""

    instances: list[Instance]
    """One for each combination of the attributes that are mixed."""
    settings: ProblemSettings
    """They do not hold the problem yet."""

    def traced(self) -> ProblemSettings:
        lives = [instance.problem.examples for instance in self.instances]
        variants = [one.traced(one.problem.examples == max(lives)) for one in self.instances]
        scaled = [final_defaults(v.trace, life) for v, life in zip(variants, lives, strict=True)]
        fewest = override({}, {key: min(one[key] for one in scaled) for key in scaled[0]})["final"]
        final = self.settings.final
        final = final.model_copy(update=fewest | final.model_dump(exclude_unset=True))
        for instance, variant in list(zip(self.instances, variants, strict=True)):
            if instance.problem.examples == max(lives):
                variants += instance.longer_lives(variant)
        source = source_text(type(self.instances[0].problem))
        settings = self.settings.model_copy(update={"final": final})
        return settings.with_problem(TracedProblem.of(variants, source))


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
        spellings = _spellings(problem_class)
        users_mixture = checked_mixture(users.get("mixture", {}))
        attributes = _take_attributes(users, spellings)
        firsts = {name: users_mixture[k][0] for k, name in spellings.items() if k in users_mixture}
        problem = _instance(given, attributes | firsts, users_mixture)
        check_declaration(problem)
        fixed = [*attributes, *_changed_attributes(given)]
        settings = _validated(problem, users, fixed)
        check_keys(settings.mixture, [*spellings, *ProblemTask.model_fields])

        def table_folder(key: str) -> Path:
            if key in users_mixture:
                return start_of(f"mixture.{key}")
            return start_of(f"task.{key}") if spellings[key] in attributes else home

        mixed = {key: values for key, values in settings.mixture.items() if key in spellings}
        instances, is_life_chosen = [], "examples" in (*fixed, *mixed)
        for condition in conditions_of(mixed):
            part = _instance(problem, {spellings[key]: condition[key] for key in condition}, mixed)
            instances.append(
                _with_table(part, table_folder, settings.task.held_out, is_life_chosen)
            )
        instances, recorded = _told_apart(instances, mixed)
        mixture = settings.mixture | recorded
        yield Configured(instances, settings.model_copy(update={"mixture": mixture}))


def _with_table(
    problem: Problem, folder_of: Callable[[str], Path], share: float, is_life_chosen: bool
) -> Instance:
    """With its table read, and so large a share of the rows held out.

    A life ends with the held-out rows, unless the user has chosen its length.
    """
    recorded = {name.lower(): _recorded(value) for name, value in settings_of(problem).items()}
    name = table_setting(type(problem))
    if not name or getattr(problem, name) is None:
        return Instance(problem, None, _description(problem, recorded), None)
    rows = read_rows(problem, name, folder_of(name.lower()), share)
    recorded |= {name.lower(): printable(rows.words), "held_out": share}
    problem = with_settings(problem, **{name: rows.searched})
    if not share:
        return Instance(problem, None, _description(problem, recorded), rows.split)
    longest = longest_life(problem, with_settings(problem, **{name: rows.held_out}), name)
    if problem.examples > longest:
        cause = f"the table's {len(rows.held_out):,} held-out rows last for {longest:,} examples"
        if is_life_chosen or not longest:
            raise InputError(
                f"a life of {problem.examples:,} examples would be scored on rows that it has "
                f"learnt, since {cause}. Lower task.examples, change task.held_out, or set "
                "task.held_out = 0 if rows are meant to recur"
            )
        logging.getLogger(__name__).info(f"A life is cut short, since {cause}.")
        problem, recorded["examples"] = with_settings(problem, examples=longest), longest
    description = _description(problem, recorded).model_copy(
        update={"held_out_rows": len(rows.held_out)}
    )
    return Instance(
        problem, with_settings(problem, **{name: rows.held_out}), description, rows.split
    )


def _told_apart(
    instances: list[Instance], mixed: Mapping[str, list[Any]]
) -> tuple[list[Instance], dict[str, list[Any]]]:
    """The mixture as a run records it, and the instances under those names.

    A stored part is found by its recorded values. So values that would be recorded alike, as two
    arrays of one shape are, get numbers.
    """
    places = conditions_of({key: list(range(len(values))) for key, values in mixed.items()})
    recorded: dict[str, list[Any]] = {key: [] for key in mixed}
    renamed = []
    for instance, place in zip(instances, places, strict=True):
        own = instance.description.settings
        for key, names in recorded.items():
            if place[key] == len(names):
                name = own.get(key, "None")
                is_taken = isinstance(name, str) and name in names
                names.append(f"{name} #{len(names) + 1}" if is_taken else name)
        settings = own | {key: recorded[key][place[key]] for key in mixed}
        description = instance.description.model_copy(update={"settings": settings})
        renamed.append(instance._replace(description=description))
    return renamed, recorded


def _spellings(problem_class: type[Problem]) -> dict[str, str]:
    """The problem's own keys of `[task]`, and how its class spells each."""
    spellings: dict[str, str] = {}
    for name in setting_fields(problem_class):
        if (other := spellings.setdefault(name.lower(), name)) != name:
            cause = f"letter case does not count in settings, so {other} and {name} are one"
            raise mistake(place_of(problem_class, name), cause)
    return spellings


def _take_attributes(users: dict[str, Any], spellings: Mapping[str, str]) -> dict[str, Any]:
    """Remove the problem's own keys from `[task]`, and give them as its class spells them."""
    task = users.get("task", {})
    if not isinstance(task, dict):
        raise InputError("task should be a table of keys, as in [task]")
    for key in task:
        if key not in spellings and key not in ProblemTask.model_fields:
            raise unknown_task_key(key, spellings)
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
    return [name for name in values if _recorded(values[name]) != _recorded(defaults[name])]


def _instance(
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


def _validated(problem: Problem, users: Mapping[str, Any], fixed: list[str]) -> ProblemSettings:
    """The user's settings over the problem's defaults, and those over ours.

    An attribute that the user has fixed leaves the problem's own mixture.
    """
    with _blaming(problem, "defaults"):
        declared = {"task.objective": problem.objective, "language.memory": memory_of(problem)}
        own = override(override({}, declared), problem.defaults)
        checked = validate(ProblemSettings, override(override({}, search_defaults(None)), own))
        for key in checked.task.model_fields_set - {"replicas", "objective", "held_out"}:
            raise InputError(f"task.{key} belongs in an annotated attribute")
    for name in fixed:
        own.get("mixture", {}).pop(name.lower(), None)
    chosen = override(own, users)
    chosen = override(chosen, _with_both_definitions(flatten(own), flatten(users)))
    ours = override({}, search_defaults(flatten(chosen).get("task.objective")))
    return validate(ProblemSettings, override(ours, chosen))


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


def _recorded(value: Any) -> Any:
    """A setting as TOML and JSON can hold it. The trace has the value itself."""
    if isinstance(value, np.ndarray | np.generic) and value.size <= _LONGEST_LIST:
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_LIST:
        return ["None" if item is None else _recorded(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Path) or type(value) is str:
        return printable(str(value))
    if value is None or type(value) in (bool, int):
        return value
    return getattr(value, "__name__", type(value).__name__)
