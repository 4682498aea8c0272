"""`gpmod show` and `gpmod evaluate` for backprop runs, which hold genes and no rule."""

from argparse import Namespace
from typing import get_args

from gp_modulation.api.genes import exported, measured, opened
from gp_modulation.api.query import Query
from gp_modulation.backprop import export
from gp_modulation.backprop.cross_entropy import on_cross_entropy
from gp_modulation.backprop.genotypes import median_genes
from gp_modulation.backprop.summary import genes_table, learning_tables
from gp_modulation.cli.terminal import print_json, print_paragraph, print_table, print_tables
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.evolution.reading import Rung
from gp_modulation.parallel.team import Team


def _given(arguments: Namespace, *flags: str) -> list[str]:
    values = {flag: getattr(arguments, flag) for flag in flags}
    return [
        f"--{flag}" for flag, value in values.items() if value is not None and value is not False
    ]


def show(query: Query, arguments: Namespace) -> None:
    (path,) = query.rules
    given = _given(arguments, "simplify", "tolerance", "ancestry", *get_args(Rung), "config")
    given += [f"--set {key}" for key in query.changes]
    warn_of_ignored(given, "a backprop run is shown by the genes that it has stored")
    if arguments.format:
        print(exported(path, arguments.format, arguments.generation), end="")
        return
    run, settings = opened(path, Query([path]))
    year, genes = median_genes(run, arguments.generation)
    print_table(genes_table(settings, year, genes))
    print()
    print_paragraph(on_cross_entropy(settings.learning, genes))
    print("\nFor your own training code (--format python prints a whole module):\n")
    print(f"SETTINGS = {export.settings_text(settings.learning, genes)}")


def evaluate(query: Query, arguments: Namespace, team: Team) -> None:
    given = _given(arguments, "plot", "transfer", *get_args(Rung))
    warn_of_ignored(given, "a backprop run has no rule; gpmod report draws it")
    found = measured(query, team, arguments.reference, bool(arguments.vary))
    by_path = dict(zip(query.rules, found, strict=True))
    if arguments.json:
        print_json([{"rule": path, **result.as_json()} for path, (_, result) in by_path.items()])
        return
    tables = []
    for path, (settings, result) in by_path.items():
        by_age, speed = learning_tables(result)
        title = f"{path}, year {result.year:,}: {settings.condition}"
        tables += [by_age._replace(title=title), speed]
    print_tables(tables)
