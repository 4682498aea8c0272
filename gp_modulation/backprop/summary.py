"""The tables of a backprop run, for a terminal and for its page."""

from gp_modulation.backprop.answer import age_text
from gp_modulation.backprop.genes import GENES
from gp_modulation.backprop.records import LAST_AGE, BackpropResult
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.report.contents import Table

_SHOWN_AGES = (1, 2, 5, 10, 15, 20, LAST_AGE)


def stuck_text(result: BackpropResult) -> str:
    return "no errors" if result.stuck_share is None else f"{result.stuck_share:.0%}"


def learning_tables(result: BackpropResult) -> list[Table]:
    """How the population's genes learn."""
    errors = [f"{result.errors_by_age[age - 1]:g}" for age in _SHOWN_AGES]
    solved = [f"{result.solved_by_age[age - 1]:.0%}" for age in _SHOWN_AGES]
    by_age = Table(
        "Errors by age",
        ["age", *map(str, _SHOWN_AGES)],
        [["median errors", *errors], ["solved", *solved]],
    )
    rows = [["solving age", age_text(result.solving_age)], ["stuck share", stuck_text(result)]]
    for name, age in result.solving_age_without.items():
        use = {True: ", so it is unused", False: ", so it is needed", None: ""}
        rows.append([f"solving age without {name}", age_text(age) + use[result.unused[name]]])
    note = (
        "The population's genes are trained from new weights. The solving age is when half of the "
        "networks have been free of errors. An offset is unused if setting it to 0 costs at most "
        "a year."
    )
    return [by_age, Table("How fast they learn", (), rows, note)]


def genes_table(settings: BackpropSettings, year: int, genes: dict[str, float]) -> Table:
    rows = []
    for gene in GENES:
        mark = " (held)" if gene.name in settings.learning.held else ""
        rows.append([f"{gene.name}: {gene.meaning}", f"{genes[gene.name]:.3g}{mark}"])
    return Table(f"Median genes in year {year:,}: {settings.condition}", (), rows)


def result_tables(settings: BackpropSettings, result: BackpropResult) -> list[Table]:
    year = settings.evolution.years if result.year is None else result.year
    return [genes_table(settings, year, result.genes), *learning_tables(result)]
