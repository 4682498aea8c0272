"""Which kinds of run there are, and how a configuration becomes the settings of one."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import Any

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.report.kind import Kind
from gp_modulation.runs.configuration import built_in_names, override, read_config, settings_from
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.runs.settings import RunSettings

KINDS = {
    "modulation": "gp_modulation.perceptron.kind",
    "backprop": "gp_modulation.backprop.kind",
    "problem": "gp_modulation.problems.kind",
    "recordings": "gp_modulation.problems.recorded.kind",
}
"""The module that has the `KIND` of each, so that a command imports only the one that it needs."""

Changes = Mapping[str, Any]
"""Settings that a user has given besides a configuration, by dotted key."""
UNCHANGED: Changes = MappingProxyType({})


def kind_named(name: Any) -> Kind:
    if (known := str(name).strip().lower()) not in KINDS:
        raise InputError(f"unknown experiment {name!r}: {suggestion(known, KINDS)}")
    return import_module(KINDS[known]).KIND


def kind_of(table: Mapping[str, Any]) -> Kind:
    """The kind that a configuration names, or implies by naming a problem."""
    return kind_named(table.get("experiment", "problem" if "problem" in table else "modulation"))


def configured_run(config: Any) -> RunDirectory | None:
    """The run directory that stands in the place of a CONFIG, if one does."""
    is_path = isinstance(config, str | Path) and str(config).lower() not in built_in_names()
    if is_path and holds_study(config):
        raise InputError(f"{config} is a study; give one of its runs as the configuration")
    return RunDirectory(config) if is_path and holds_run(config) else None


def load_settings(config: Any, changes: Changes = UNCHANGED) -> RunSettings:
    """The settings of a CONFIG. If it names a problem's code, that is imported."""
    folder, table = read_config(config)
    if configure := kind_of(override(table, changes)).configure:
        return configure(folder, table, changes)
    return settings_in(folder, table, changes)


def settings_in(
    folder: Path, table: Mapping[str, Any], changes: Changes = UNCHANGED
) -> RunSettings:
    """The settings of a table that is stored in the folder. Nothing is imported."""
    return settings_from(kind_of(override(table, changes)).settings, folder, table, changes)


def run_settings(run: RunDirectory, changes: Changes = UNCHANGED) -> RunSettings:
    return settings_in(run.path, run.table(), changes)
