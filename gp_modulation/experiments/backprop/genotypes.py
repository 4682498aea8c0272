"""What a backprop run has evolved so far: its genes, and how well they learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gp_modulation.backprop.genes import medians
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.backprop.experiment import YEARS_A_RECORD, assess
from gp_modulation.experiments.registry import load_settings, run_settings
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record


def newest_genotypes(run: RunDirectory) -> tuple[int, np.ndarray]:
    """The year of the newest checkpoint, and its population's genes."""
    checkpoint = run.checkpoint()
    if checkpoint is None:
        raise InputError(f"{run.path} has no checkpoint yet")
    return checkpoint.steps, checkpoint.arrays["genes"]


def median_genes(run: RunDirectory, year: int | None = None) -> tuple[int, dict[str, float]]:
    """A year and its genes; by default the final ones, or the newest so far."""
    if year is None and (result := run.result()):
        return run.table()["evolution"]["years"], result["genes"]
    by_year = {record["year"]: record["genes"] for record in run.history()}
    if year is None and not by_year:
        year, genotypes = newest_genotypes(run)
        return year, medians(genotypes)
    year = max(by_year) if year is None else year
    if year not in by_year:
        raise InputError(
            f"{run.path} records every {YEARS_A_RECORD}th year up to {max(by_year, default=0)}, "
            f"so it has no year {year}"
        )
    return year, by_year[year]


def measure_run(
    run: RunDirectory, team: Team, changes: Mapping[str, Any], config: str | None = None
) -> tuple[BackpropSettings, Record]:
    """The measures of the newest population, under the run's own settings or others."""

    def read() -> tuple[Any, int, np.ndarray]:
        if config:
            return load_settings(config, changes), *newest_genotypes(run)
        return run_settings(run, changes), *newest_genotypes(run)

    settings, year, genotypes = team.lead(read)
    if not isinstance(settings, BackpropSettings):
        raise InputError(f"{run.path} needs a configuration of the backprop experiment")
    return settings, {"year": year, **assess(settings, genotypes, team)}
