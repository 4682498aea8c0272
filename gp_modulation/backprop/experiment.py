"""The experiment: a population of all ages that learns, dies and breeds, a year at a step."""

import logging
from dataclasses import dataclass

import numpy as np

from gp_modulation.backprop.genes import medians
from gp_modulation.backprop.layout import lay_out
from gp_modulation.backprop.measures import measure
from gp_modulation.backprop.population import demography_of, founders, renew
from gp_modulation.backprop.records import BackpropResult, YearRecord
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.backprop.trainer import Trainer
from gp_modulation.common.errors import InputError
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.experiment import Step
from gp_modulation.runs.settings import require_memory

_FEWEST_NETWORKS = 4


@dataclass(frozen=True)
class LivingNetworks:
    """The state between two years."""

    genes: np.ndarray
    ages: np.ndarray
    """Years of training so far."""
    weights: np.ndarray
    """Those of this rank's slots only."""


def _trainer(settings: BackpropSettings, population: int, team: Team) -> Trainer:
    if team.device != "cpu":
        raise InputError(f"backprop runs on the CPU only, not with --device {team.device}")
    layout = lay_out(settings.patterns, settings.learning)
    copies = 5  # of the weights, while a checkpoint is written and read back
    require_memory(copies * 4 * layout.size * population, f"{population:,} networks of this size")
    return Trainer(layout, population, team)


def assess(settings: BackpropSettings, genes: np.ndarray, team: Team) -> BackpropResult:
    """The measures of any genotypes, with the genes that the settings hold put in."""
    demography = demography_of(settings)
    genes = np.where(demography.evolves > 0, genes, demography.held)
    return measure(_trainer(settings, len(genes), team), genes, settings.seed)


class Backprop:
    """Evolves the rates, weight ranges and offsets of backpropagation."""

    def __init__(self, settings: BackpropSettings, team: Team) -> None:
        self.settings = settings
        self._trainer = _trainer(settings, settings.evolution.population, team)
        self._demography = demography_of(settings)
        if team.ranks > max(2, settings.evolution.population // _FEWEST_NETWORKS):
            logging.getLogger(__name__).warning(
                f"with under {_FEWEST_NETWORKS} networks each, these {team.ranks} ranks will "
                "mostly idle. Raise evolution.population, or spread seeds with gpmod study"
            )

    def start(self) -> LivingNetworks:
        if columns := self.settings.patterns.columns:
            logging.getLogger(__name__).info(f"The mapping's {columns}")
        size = self.settings.evolution.population
        genes = founders(self._demography, size, derive_key(self.settings.seed, "founders"))
        return LivingNetworks(genes, np.zeros(size, np.int64), self._trainer.blank())

    def advance(self, state: LivingNetworks, done: int, most: int) -> list[Step]:
        return [self.step(state, done)]

    def step(self, state: LivingNetworks, index: int) -> Step:
        year, seed = index + 1, self.settings.seed
        weights, counts = self._trainer.year(
            state.genes, state.ages, state.weights, derive_key(seed, "training", year)
        )
        errors, ages = counts[:, 0].copy(), state.ages + 1
        births = derive_key(seed, "births", year)
        next_genes, next_ages = renew(self._demography, state.genes, ages, errors, births)
        record = None
        if year % YearRecord.steps_apart == 0:
            record = YearRecord(
                year=year,
                median_errors=float(np.median(errors)),
                fewest_errors=int(errors.min()),
                median_age=float(np.median(ages)),
                genes=medians(state.genes),
            )
        return Step(LivingNetworks(next_genes, next_ages, weights), record)

    def finish(self, state: LivingNetworks) -> BackpropResult:
        return measure(self._trainer, state.genes, self.settings.seed)

    def pack(self, state: LivingNetworks) -> Arrays:
        weights = self._trainer.gather(state.weights)
        return {"genes": state.genes, "ages": state.ages, "weights": weights}

    def unpack(self, arrays: Arrays) -> LivingNetworks:
        weights = self._trainer.select(arrays["weights"])
        return LivingNetworks(arrays["genes"].copy(), arrays["ages"].copy(), weights)
