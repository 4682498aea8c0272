"""Which kinds of experiment there are, and how a configuration becomes the settings of one."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.experiments.kind import Query
from gp_modulation.runs.configuration import locate, override, read_table
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.runs.settings import flatten

EXPERIMENTS = {
    "modulation": ("gp_modulation.experiments.modulation.experiment", "Modulation"),
    "backprop": ("gp_modulation.experiments.backprop.experiment", "Backprop"),
}
"""The module and the class of each, so that a command imports only the one that it needs."""
DEFAULT = "modulation"


def experiment_class(name: Any) -> Any:
    if (known := str(name).strip().lower()) not in EXPERIMENTS:
        raise InputError(f"unknown experiment {name!r}: {suggestion(known, EXPERIMENTS)}")
    module, attribute = EXPERIMENTS[known]
    return getattr(import_module(module), attribute)


def kind_of(table: Mapping[str, Any]) -> Any:
    """The class of the experiment that a configuration names."""
    return experiment_class(table.get("experiment", DEFAULT))


def kind_for(query: Query) -> Any:
    """The kind of the query's first run directory, or else of its configuration."""
    for rule in query.rules:
        if isinstance(rule, str) and holds_run(rule):
            return kind_of(RunDirectory(rule).table())
    return kind_of(read_table(locate(query.config)) if query.config else {})


def settings_from(table: Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Any:
    """The validated settings of whichever experiment the table names."""
    table = override(table, changes or {})
    return kind_of(table).validated(table)


def load_settings(config: str | Path, changes: Mapping[str, Any] | None = None) -> Any:
    """The settings in a file or a built-in configuration."""
    path = locate(config)
    return settings_in(path.parent, read_table(path), changes)


def settings_in(folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any] | None) -> Any:
    """The settings of a table that is stored in the folder, with the data files that they name."""
    return settings_from(table, changes).with_files(folder, flatten(override({}, changes or {})))


def run_settings(run: RunDirectory, changes: Mapping[str, Any] | None = None) -> Any:
    return settings_in(run.path, run.table(), changes)
