"""Which kinds of experiment there are, and how a configuration becomes the settings of one."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.experiments.kind import Query
from gp_modulation.runs.configuration import built_in_names, override, read_config
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.runs.study import read_summary

EXPERIMENTS = {
    "modulation": ("gp_modulation.experiments.modulation.experiment", "Modulation"),
    "backprop": ("gp_modulation.experiments.backprop.experiment", "Backprop"),
    "problem": ("gp_modulation.experiments.problem.experiment", "ProblemExperiment"),
}
"""The module and the class of each, so that a command imports only the one that it needs."""
DEFAULT = "modulation"


def experiment_class(name: Any) -> Any:
    if (known := str(name).strip().lower()) not in EXPERIMENTS:
        raise InputError(f"unknown experiment {name!r}: {suggestion(known, EXPERIMENTS)}")
    module, attribute = EXPERIMENTS[known]
    return getattr(import_module(module), attribute)


def kind_of(table: Mapping[str, Any]) -> Any:
    """The class of the experiment that a configuration names, or implies by naming a problem."""
    return experiment_class(table.get("experiment", "problem" if "problem" in table else DEFAULT))


def configured_run(config: Any) -> RunDirectory | None:
    """The run directory that stands in the place of a CONFIG, if one does."""
    is_path = isinstance(config, str | Path) and str(config).lower() not in built_in_names()
    if is_path and holds_study(config):
        raise InputError(f"{config} is a study; give one of its runs as the configuration")
    return RunDirectory(config) if is_path and holds_run(config) else None


def kind_for(query: Query) -> Any:
    """The kind of the query's first run or study, or else of its configuration."""
    for rule in query.rules:
        if isinstance(rule, str) and holds_run(rule):
            return kind_of(RunDirectory(rule).table())
        if isinstance(rule, str) and holds_study(rule):
            return kind_of(read_summary(Path(rule))["conditions"][0]["settings"])
    if run := configured_run(query.config):
        return kind_of(run.table())
    return kind_of(read_config(query.config)[1] if query.config else {})


def settings_from(table: Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Any:
    """The validated settings of whichever experiment the table names."""
    table = override(table, changes or {})
    return kind_of(table).validated(table)


def load_settings(config: Any, changes: Mapping[str, Any] | None = None) -> Any:
    """The settings of a CONFIG. If it names a problem's code, that is imported."""
    folder, table = read_config(config)
    return kind_of(override(table, changes or {})).configured(folder, table, changes or {})


def settings_in(folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any] | None) -> Any:
    """The settings of a table that is stored in the folder, with the data files that they name."""
    return kind_of(override(table, changes or {})).reopened(folder, table, changes or {})


def run_settings(run: RunDirectory, changes: Mapping[str, Any] | None = None) -> Any:
    return settings_in(run.path, run.table(), changes)
