"""The rules that a call is about, and the tasks that they are to face."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_modulation.api.kinds import Changes, configured_run, kind_of, load_settings, settings_in
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import as_list
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.reading import (
    Choice,
    RuleSource,
    TreeText,
    explaining_paths,
    home_of,
    is_run,
    lack_of,
    stored_program,
)
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.definitions import joined_definitions
from gp_modulation.language.parser import parse_program
from gp_modulation.language.rules import rule_lines
from gp_modulation.runs.configuration import override
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study, read_summary
from gp_modulation.runs.settings import flatten

_OF_A_TASK = ("experiment", "problem", "task.", "mixture.", "language.define", "final.")


class Query(NamedTuple):
    """Rules or runs, and the settings that were given with them."""

    rules: Sequence[RuleSource]
    changes: Changes = {}
    config: Any = None
    """A CONFIG; from Python also a problem or its class."""
    file: Path | None = None
    """It holds further rules."""
    choice: Choice = "answer"


def is_about_programs(query: Query) -> bool:
    """By its first run or study. Backprop evolves numbers, and no programs."""
    for rule in query.rules:
        if is_run(rule):
            return issubclass(kind_of(RunDirectory(rule).table()).settings, ProgramSettings)
        if isinstance(rule, str) and holds_study(rule):
            table = read_summary(Path(rule)).conditions[0].settings
            return issubclass(kind_of(table).settings, ProgramSettings)
    return True


def entries_of(query: Query) -> list[Entry]:
    """The query's rules, and then those of its file.

    A run brings its own task, and so does a tree that was given out for one. Other rules face that
    of the first such tree, or else the default task. A configuration replaces them all.
    """
    known: dict[Any, ProgramSettings] = {}

    def settings_for(home: Any) -> ProgramSettings:
        source = query.config or home
        key = source if isinstance(source, Hashable) else repr(source)
        if key not in known:
            known[key] = _settings(source, query.changes)
        return known[key]

    shared_home = next(filter(None, map(_home_for_others, query.rules)), None)

    def read(rule: RuleSource) -> Entry:
        if is_run(rule):
            return _from_run(rule, settings_for(rule), query.choice)
        if isinstance(rule, TreeText):
            settings = settings_for(rule.home or shared_home)
            return Entry(
                "", settings.admit(parse_program(rule.text, settings.run_language)), settings
            )
        settings = settings_for(shared_home)
        with explaining_paths(rule):
            return Entry(rule.strip(), settings.read(rule), settings)

    entries = list(map(read, query.rules))
    lines = list(rule_lines(query.file)) if query.file else []
    for number, line in lines:
        try:
            entries.append(read(line))
        except InputError as error:
            raise InputError(f"{query.file}, line {number}: {error}") from None
    for entry in entries:
        if entry.settings.experiment != entries[0].settings.experiment:
            raise InputError(f"{entry.label} is of another kind of learner, so it goes on its own")
    if query.choice not in ("answer", "best") and not any(is_run(entry.label) for entry in entries):
        raise lack_of(query.choice)
    if query.config:
        _check_rows_are_new(settings_for(None), [*query.rules, *(line for _, line in lines)])
    return entries


def _check_rows_are_new(given: ProgramSettings, rules: Sequence[RuleSource]) -> None:
    """No run among the rules may be scored on rows that it searched."""
    for run in dict.fromkeys(filter(_is_stored, map(home_of, rules))):
        own = _settings(run, {})
        if type(own) is type(given):
            given.check_is_new_to(own, str(run))


def given_settings(query: Query) -> ProgramSettings:
    """For a query without rules: those of its configuration, or of the default task."""
    return _settings(query.config, query.changes)


def _is_stored(home: Any) -> bool:
    return isinstance(home, str | Path) and holds_run(home)


def _home_for_others(rule: RuleSource) -> Any:
    """A run lends its task only if its kind has no default one."""
    has_default = is_run(rule) and not kind_of(RunDirectory(rule).table()).configure
    return None if has_default else home_of(rule)


def _from_run(path: str, settings: ProgramSettings, choice: Choice) -> Entry:
    run = RunDirectory(path)
    program = stored_program(run, settings.learner_language, choice, settings.language.define)
    if kind_of(run.table()).settings is not type(settings):
        raise InputError(f"{path} is of another kind of learner, so it goes on its own")
    return Entry(path, settings.admit(program), settings)


def _settings(config: Any, changes: Changes) -> ProgramSettings:
    """Of a CONFIG, a run, a run's table or the defaults, with the replicas of an evaluation."""
    if isinstance(config, Mapping):
        settings = settings_in(Path(), *_task_of(config, changes))
    elif run := configured_run(config):
        settings = settings_in(run.path, *_task_of(run.table(), changes))
    else:
        settings = load_settings(config, changes) if config else settings_in(Path(), {}, changes)
    if not isinstance(settings, ProgramSettings):
        raise InputError(
            f"{config} is not a run or a configuration of programs, so it holds no rule"
        )
    if "replicas" in settings.task.model_fields_set:
        return settings
    task = settings.task.model_copy(update={"replicas": settings.evaluation_replicas})
    return settings.model_copy(update={"task": task})


def _task_of(table: Mapping[str, Any], changes: Changes) -> tuple[dict[str, Any], Changes]:
    """A run's task and atoms, without the seed and the few replicas of its search.

    Definitions among the changes join the run's own.
    """
    stored = {key: value for key, value in flatten(table).items() if key.startswith(_OF_A_TASK)}
    stored.pop("task.replicas", None)
    asked = flatten(override({}, changes))
    if "language.define" in asked:
        own, texts = stored.get("language.define", []), as_list(asked["language.define"])
        asked["language.define"] = joined_definitions(own, texts)
    return override({}, stored), asked
