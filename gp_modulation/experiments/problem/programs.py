"""What a RULE stands for in a problem, and the task that it is to face."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import as_list
from gp_modulation.experiments.kind import Query
from gp_modulation.experiments.problem.defaults import affordable, joined_definitions
from gp_modulation.experiments.problem.settings import ProblemSettings
from gp_modulation.experiments.programs.entries import (
    Entry,
    evaluation_replicas,
    read_entries,
    typed_program,
)
from gp_modulation.experiments.programs.experiment import stored_program
from gp_modulation.experiments.registry import configured_run, load_settings, settings_in
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import program_text
from gp_modulation.language.program import Program, expand
from gp_modulation.runs.configuration import override
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.runs.settings import flatten


def problem_entries(query: Query) -> list[Entry]:
    return read_entries(query, _ProgramReader(query).read)


def given_program(rule: Any, language: Language) -> Program:
    """From text, from a dict with a formula or a DEAP tree for each rule, or from one such tree."""
    if isinstance(rule, str):
        return typed_program(rule, language)
    if isinstance(rule, Mapping):  # DEAP prints a tree as calls, which is valid infix
        rule = ", ".join(f"{name} = {tree}" for name, tree in rule.items())
    return parse_program(str(rule), language)


def carried_over(program: Program, own: Language, other: Language, label: str) -> Program:
    """A run's program in the atoms of another language, by their names."""
    if own is other:
        return program
    try:
        return parse_program(program_text(expand(program), own), other)
    except InputError as error:
        raise InputError(f"the program of {label} does not fit this problem: {error}") from None


def query_settings(query: Query, run: str | None = None) -> ProblemSettings:
    """The settings of the query's configuration, or else of this run, ready for evaluation."""
    directory = configured_run(query.config) if query.config else RunDirectory(run or "")
    settings = (
        _settings_of_run(directory, query.changes)
        if directory
        else load_settings(query.config, query.changes)
    )
    if not isinstance(settings, ProblemSettings):
        raise InputError("these programs need the configuration of a problem")
    task = settings.task
    if "replicas" not in task.model_fields_set:
        most = evaluation_replicas(settings)
        replicas = min(affordable(most, p.traced.trace, p.task.examples) for p in settings.parts)
        task = task.model_copy(update={"replicas": replicas})
    return settings.model_copy(update={"task": task})


def primitives_of_rule(query: Query, rule: str | None) -> Any:
    """DEAP's primitive set for one rule, which needs no name if it is the only one."""
    from gp_modulation.language.primitives import deap_set  # DEAP is slow to import

    settings = query_settings(query)
    language = settings.run_language
    if rule is None and len(language.rules) == 1:
        (rule,) = language.rules
    if rule is None or rule not in language.rules:
        raise InputError(f"rule= must name one of the problem's rules: {', '.join(language.rules)}")
    atoms = [atom for atom in settings.listed_atoms if atom in language.visible[rule]]
    terminals = [atom.name for atom in atoms if not atom.arguments]
    return deap_set(language, terminals, [atom.name for atom in atoms if atom.arguments])


def _settings_of_run(run: RunDirectory, changes: Mapping[str, Any]) -> Any:
    """The run's problem and atoms. Its seed and replicas were the search's, and are left out."""
    stored, asked = flatten(run.table()), flatten(override({}, changes))
    for key in ("seed", "task.replicas"):
        stored.pop(key, None)
    if "language.define" in asked:
        own, texts = as_list(stored.get("language.define", [])), as_list(asked["language.define"])
        asked["language.define"] = joined_definitions(own, texts)
    return settings_in(run.path, override({}, stored), asked)


def _is_run(rule: Any) -> bool:
    return isinstance(rule, str | Path) and holds_run(rule)


class _ProgramReader:
    """Reads the programs of one query.

    A run brings its own problem, and other programs belong to that of the first run. A
    configuration replaces them all.
    """

    def __init__(self, query: Query) -> None:
        self._query, self._first_run = query, next(filter(_is_run, query.rules), None)
        self._settings_for = cache(lambda run: query_settings(query, run))

    def _settings(self, run: str | None) -> ProblemSettings:
        return self._settings_for(None if self._query.config else run)

    def read(self, rule: Any) -> Entry:
        if _is_run(rule):
            return self._from_run(rule)
        settings = self._settings(self._first_run)
        label = rule.strip() if isinstance(rule, str) else ""
        return Entry(label, given_program(rule, settings.run_language), settings)

    def _from_run(self, path: str) -> Entry:
        query = self._query
        program, own = stored_program(RunDirectory(path), query.generation, query.recommended)
        if not isinstance(own, ProblemSettings):
            raise InputError(f"{path} is not a run of a problem, so it goes on its own")
        settings = self._settings(path)
        program = carried_over(program, own.run_language, settings.run_language, path)
        return Entry(path, program, settings)
