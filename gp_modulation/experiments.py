"""Which experiments there are, and how a configuration becomes the settings of one."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from gp_modulation.errors import InputError, suggestion
from gp_modulation.language.printers import lisp
from gp_modulation.runs.configuration import locate, override, read_table
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.runs.settings import flatten, validate
from gp_modulation.subjects import best_program

EXPERIMENTS = {
    "modulation": ("gp_modulation.evolution.experiment", "Modulation"),
    "backprop": ("gp_modulation.backprop.experiment", "Backprop"),
}
"""The module and the class of each, so that a command imports only the one that it needs."""


def experiment_class(name: Any) -> Any:
    if (known := str(name).strip().lower()) not in EXPERIMENTS:
        raise InputError(f"unknown experiment {name!r}: {suggestion(known, EXPERIMENTS)}")
    module, attribute = EXPERIMENTS[known]
    return getattr(import_module(module), attribute)


def settings_from(table: Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Any:
    """The validated settings of whichever experiment the table names."""
    table = override(table, changes or {})
    _spell_out_runs(table.get("evolution"))
    return validate(experiment_class(table.get("experiment", "modulation")).Settings, table)


def load_settings(config: str | Path, changes: Mapping[str, Any] | None = None) -> Any:
    """The settings in a file or a built-in configuration."""
    path = locate(config)
    return settings_in(path.parent, read_table(path), changes)


def settings_in(folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any] | None) -> Any:
    """The settings of a table that is stored in the folder, with the data files that they name."""
    return settings_from(table, changes).with_files(folder, flatten(override({}, changes or {})))


def is_backprop_run(path: str) -> bool:
    return holds_run(path) and RunDirectory(path).table().get("experiment") == "backprop"


def _spell_out_runs(evolution: Any) -> None:
    """Put a run's best program in place of its path, so that the new run stands alone."""
    rules = evolution.get("start_from") if isinstance(evolution, dict) else None
    if isinstance(rules, list | tuple | str | int | float):
        evolution["start_from"] = [
            lisp(best_program(RunDirectory(str(rule)))) if holds_run(str(rule)) else str(rule)
            for rule in (rules if isinstance(rules, list | tuple) else [rules])
        ]
