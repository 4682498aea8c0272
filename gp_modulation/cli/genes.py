"""`gpmod show` and `gpmod evaluate` for backprop runs, which hold genes and no rule."""

from argparse import Namespace
from typing import get_args

from gp_modulation.api.kinds import load_settings, run_settings
from gp_modulation.api.query import Query
from gp_modulation.backprop import export
from gp_modulation.backprop.answer import on_cross_entropy
from gp_modulation.backprop.genotypes import measure_run, median_genes
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.backprop.summary import genes_table, learning_tables
from gp_modulation.cli.terminal import print_json, print_paragraph, print_table, print_tables
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.reading import Rung
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.runs.settings import flatten

_ON_THEIR_OWN = "evaluate backprop runs on their own: without rules, --file or --reference"


def _open(path: str, query: Query) -> tuple[RunDirectory, BackpropSettings]:
    """The run, and the settings that it is to be measured under."""
    if holds_study(path):
        raise InputError(f"{path} is a study of backprop; name its runs, or use gpmod report")
    if not (holds_run(path) and isinstance(run_settings(RunDirectory(path)), BackpropSettings)):
        raise InputError(_ON_THEIR_OWN)
    run, config, changes = RunDirectory(path), query.config, query.changes
    settings = load_settings(config, changes) if config else run_settings(run, changes)
    if not isinstance(settings, BackpropSettings):
        raise InputError(f"{path} needs a configuration of the backprop experiment")
    return run, settings


def _given(arguments: Namespace, *flags: str) -> list[str]:
    values = {flag: getattr(arguments, flag) for flag in flags}
    return [
        f"--{flag}" for flag, value in values.items() if value is not None and value is not False
    ]


def show(query: Query, arguments: Namespace) -> None:
    run, settings = _open(arguments.rules[0], Query(query.rules))
    if arguments.format not in (None, "python"):
        raise InputError(f"a backprop run has no {arguments.format} form; use --format python")
    given = _given(arguments, "simplify", "tolerance", "ancestry", *get_args(Rung), "config")
    given += [f"--set {key}" for key in query.changes]
    warn_of_ignored(given, "a backprop run is shown by the genes that it has stored")
    year, genes = median_genes(run, arguments.generation)
    if arguments.format:
        print(export.python_module(settings.learning, genes), end="")
        return
    print_table(genes_table(settings, year, genes))
    for remark in on_cross_entropy(settings, genes):
        print()
        print_paragraph(remark)
    print("\nFor your own training code (--format python prints a whole module):\n")
    print(f"SETTINGS = {export.settings_text(settings.learning, genes)}")


def evaluate(query: Query, arguments: Namespace, team: Team) -> None:
    runs = team.lead(lambda: {path: _open(path, query) for path in arguments.rules})
    if query.file or arguments.reference:
        raise InputError(_ON_THEIR_OWN)
    if arguments.vary:
        raise InputError("--vary is for rules; for a backprop run, use --set once for each value")
    given = _given(arguments, "plot", "transfer", *get_args(Rung))
    warn_of_ignored(given, "a backprop run has no rule; gpmod report draws it")
    steering = (
        key for key in flatten(query.changes) if key.startswith(("evolution.", "checkpoint."))
    )
    warn_of_ignored(steering, "nothing is evolved here")
    results = {path: measure_run(run, settings, team) for path, (run, settings) in runs.items()}
    if arguments.json:
        print_json([{"rule": path, **result.as_json()} for path, result in results.items()])
        return
    tables = []
    for path, result in results.items():
        by_age, speed = learning_tables(result)
        title = f"{path}, year {result.year:,}: {runs[path][1].condition}"
        tables += [by_age._replace(title=title), speed]
    print_tables(tables)
