"""What a backprop run has evolved so far: its genes, and how well they learn."""

import numpy as np

from gp_modulation.backprop.experiment import assess
from gp_modulation.backprop.genes import medians
from gp_modulation.backprop.records import BackpropResult, YearRecord
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.errors import InputError
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory


def newest_genotypes(run: RunDirectory) -> tuple[int, np.ndarray]:
    """The year of the newest checkpoint, and its population's genes."""
    checkpoint = run.checkpoint()
    if checkpoint is None:
        raise InputError(f"{run.path} has no checkpoint yet")
    return checkpoint.steps, checkpoint.arrays["genes"]


def history_of(run: RunDirectory, result: BackpropResult | None) -> list[YearRecord]:
    """A year's record has the genes from before its births, and a result those from after.

    So that the result's year has one set of genes, its record gets the result's.
    """
    history = run.history(YearRecord)
    if result is None:
        return history
    year = run.table()["evolution"]["years"] if result.year is None else result.year
    genes = {"genes": result.genes}
    return [one.model_copy(update=genes) if one.year == year else one for one in history]


def median_genes(run: RunDirectory, year: int | None = None) -> tuple[int, dict[str, float]]:
    """A year and its genes; by default the final ones, or the newest so far."""
    if year is None and (result := run.result(BackpropResult)):
        return run.table()["evolution"]["years"], result.genes
    by_year = {record.year: record.genes for record in history_of(run, run.result(BackpropResult))}
    if year is None and not by_year:
        year, genotypes = newest_genotypes(run)
        return year, medians(genotypes)
    year = max(by_year) if year is None else year
    if year not in by_year:
        raise InputError(
            f"{run.path} records every {YearRecord.steps_apart}th year up to "
            f"{max(by_year, default=0)}, so it has no year {year}"
        )
    return year, by_year[year]


def measure_run(run: RunDirectory, settings: BackpropSettings, team: Team) -> BackpropResult:
    """The measures of the newest population, under the run's own settings or others."""
    year, genotypes = team.lead(lambda: newest_genotypes(run))
    return assess(settings, genotypes, team).model_copy(update={"year": year})
