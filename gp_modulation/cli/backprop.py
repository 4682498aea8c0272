"""What `run`, `show` and `evaluate` print for the second experiment."""

from argparse import Namespace

from gp_modulation.backprop import export
from gp_modulation.backprop.genes import GENES
from gp_modulation.backprop.measures import LAST_AGE
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.cli.common import changes, print_json, print_table
from gp_modulation.errors import InputError
from gp_modulation.experiments import is_backprop_run, settings_from
from gp_modulation.genotypes import measure_run, median_genes
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.team import Team

_AGES = (1, 2, 5, 10, 15, 20, LAST_AGE)


def print_result(settings: BackpropSettings, result: Record) -> None:
    _print_genes(settings, settings.evolution.years, result["genes"])
    print()
    _print_measures(settings, result)


def show(arguments: Namespace) -> None:
    if arguments.format not in (None, "python"):
        raise InputError(f"a backprop run has no {arguments.format} form; use --format python")
    run = RunDirectory(arguments.rule)
    settings = settings_from(run.table())
    year, genes = median_genes(run, arguments.generation)
    if arguments.format:
        print(export.python_module(settings.learning, genes), end="")
        return
    _print_genes(settings, year, genes)
    print("\nFor your own training code (--format python prints a whole module):\n")
    print(f"SETTINGS = {export.settings_text(settings.learning, genes)}")


def evaluate(arguments: Namespace, team: Team) -> None:
    if arguments.file or arguments.reference or not all(map(is_backprop_run, arguments.rules)):
        raise InputError(
            "evaluate backprop runs on their own: without rules, --file or --reference"
        )
    asked = changes(arguments)
    found = [
        (rule, *measure_run(RunDirectory(rule), team, asked, arguments.config))
        for rule in arguments.rules
    ]
    if arguments.json:
        print_json([{"rule": rule, **result} for rule, _, result in found])
        return
    for place, (rule, settings, result) in enumerate(found):
        print("\n" * bool(place) + f"{rule}, year {result['year']:,}: {settings.condition}")
        _print_measures(settings, result)


def _print_genes(settings: BackpropSettings, year: int, genes: dict[str, float]) -> None:
    learning = settings.learning
    print(f"Median genes in year {year:,}: {settings.condition}\n")
    for gene in GENES:
        note = " (held)" if gene.name in learning.held else ""
        print(f"{gene.name:8}{genes[gene.name]:10.3g}  {gene.meaning}{note}")
    if rates := export.cross_entropy_rates(learning, genes):
        listed = ", ".join(f"eta_{layer} {rate:.3g}" for layer, rate in rates.items())
        excess = export.STEEPEST / genes["spo2"]
        print(
            f"\nspo2 outweighs the slope: each step is that of cross-entropy, or up to "
            f"{100 * excess:.2g}% more,\nwith the rates {listed}."
        )


def _age(age: int | None) -> str:
    return f"not by {LAST_AGE}" if age is None else str(age)


def _print_measures(settings: BackpropSettings, result: Record) -> None:
    patterns, outputs = settings.patterns.targets.shape
    inputs, stuck = settings.patterns.inputs.shape[1], result["stuck_share"]
    print(f"Trained anew on {patterns:,} patterns of {inputs:,} inputs and {outputs:,} outputs:\n")
    print_table(
        ["age", *map(str, _AGES)],
        [
            ["median errors", *(f"{result['errors_by_age'][age - 1]:g}" for age in _AGES)],
            ["solved", *(f"{result['solved_by_age'][age - 1]:.0%}" for age in _AGES)],
        ],
    )
    print(f"\nsolving age: {_age(result['solving_age'])}")
    print(f"stuck share: {'no output is wrong' if stuck is None else f'{stuck:.2f}'}")
    for name, age in result["solving_age_without"].items():
        verdict = {True: " (unused)", False: " (used)", None: ""}[result["unused"][name]]
        print(f"solving age without {name}: {_age(age)}{verdict}")
