"""What `run`, `show` and `evaluate` print for the second experiment."""

from gp_modulation.backprop import export
from gp_modulation.backprop.genes import GENES
from gp_modulation.backprop.measures import LAST_AGE
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.backprop.answer import age_text, on_cross_entropy
from gp_modulation.experiments.backprop.genotypes import measure_run, median_genes
from gp_modulation.experiments.kind import EvaluateOptions, Query, ShowOptions, warn_of_ignored
from gp_modulation.experiments.registry import kind_of, settings_from
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import print_json, print_paragraph, print_table
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.settings import flatten

_ON_THEIR_OWN = "evaluate backprop runs on their own: without rules, --file or --reference"
_AGES = (1, 2, 5, 10, 15, 20, LAST_AGE)


def print_tables(settings: BackpropSettings, result: Record) -> None:
    _print_genes(settings, settings.evolution.years, result["genes"])
    print()
    _print_measures(settings, result)


def _check_runs(query: Query) -> None:
    """Refuse anything but backprop runs."""
    for study in filter(holds_study, query.rules):
        raise InputError(f"{study} is a study of backprop; name its runs, or use gpmod report")
    runs = [RunDirectory(rule) for rule in query.rules if holds_run(rule)]
    if not runs:
        raise InputError("rules need a configuration of the modulation experiment or of a problem")
    others = [run for run in runs if kind_of(run.table()).Settings is not BackpropSettings]
    if query.file or others or len(runs) < len(query.rules):
        raise InputError(_ON_THEIR_OWN)


def show(query: Query, options: ShowOptions) -> None:
    _check_runs(query)
    if options.form not in (None, "python"):
        raise InputError(f"a backprop run has no {options.form} form; use --format python")
    flags = {
        "--simplify": options.simplify,
        "--tolerance": options.tolerance is not None,
        "--ancestry": options.ancestry,
        "--recommended": query.recommended,
        "--config": query.config,
    }
    given = [*filter(flags.get, flags), *(f"--set {key}" for key in query.changes)]
    warn_of_ignored(given, "a backprop run is shown by the genes that it has stored")
    run = RunDirectory(query.rules[0])
    settings = settings_from(run.table())
    year, genes = median_genes(run, query.generation)
    if options.form:
        print(export.python_module(settings.learning, genes), end="")
        return
    _print_genes(settings, year, genes)
    for remark in on_cross_entropy(settings, genes):
        print()
        print_paragraph(remark)
    print("\nFor your own training code (--format python prints a whole module):\n")
    print(f"SETTINGS = {export.settings_text(settings.learning, genes)}")


def evaluate(query: Query, options: EvaluateOptions, team: Team) -> None:
    _check_runs(query)
    if options.reference:
        raise InputError(_ON_THEIR_OWN)
    if options.varied:
        raise InputError("--vary is for rules; for a backprop run, use --set once for each value")
    flags = {
        "--plot": options.plot,
        "--transfer": options.transfer,
        "--recommended": query.recommended,
    }
    warn_of_ignored(filter(flags.get, flags), "a backprop run has no rule; gpmod report draws it")
    warn_of_ignored(
        filter(_only_steers_evolution, flatten(query.changes)), "nothing is evolved here"
    )
    found = [
        (rule, *measure_run(RunDirectory(rule), team, query.changes, query.config))
        for rule in query.rules
    ]
    if options.as_json:
        print_json([{"rule": rule, **result} for rule, _, result in found])
        return
    for place, (rule, settings, result) in enumerate(found):
        if place:
            print()
        print(f"{rule}, year {result['year']:,}: {settings.condition}")
        _print_measures(settings, result)


def _only_steers_evolution(key: str) -> bool:
    return key.startswith(("evolution.", "checkpoint."))


def _print_genes(settings: BackpropSettings, year: int, genes: dict[str, float]) -> None:
    learning = settings.learning
    print(f"Median genes in year {year:,}: {settings.condition}\n")
    for gene in GENES:
        note = " (held)" if gene.name in learning.held else ""
        print(f"{gene.name:8}{genes[gene.name]:10.3g}  {gene.meaning}{note}")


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
    print(f"\nsolving age: {age_text(result['solving_age'])}")
    print(f"stuck share: {'no output is wrong' if stuck is None else f'{stuck:.2f}'}")
    for name, age in result["solving_age_without"].items():
        verdict = {True: " (unused)", False: " (used)", None: ""}[result["unused"][name]]
        print(f"solving age without {name}: {age_text(age)}{verdict}")
