"""The experiment: a population of all ages that learns, dies and breeds, a year at a step."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gp_modulation.backprop.genes import OFFSETS, medians
from gp_modulation.backprop.layout import lay_out
from gp_modulation.backprop.measures import measure
from gp_modulation.backprop.population import founders, renew, rules_of_life
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.backprop.trainer import Trainer
from gp_modulation.errors import InputError
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.experiment import Arrays, Record, Step
from gp_modulation.runs.settings import require_memory
from gp_modulation.runs.team import Team

YEARS_A_RECORD = 10


@dataclass(frozen=True)
class Population:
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


def assess(settings: BackpropSettings, genes: np.ndarray, team: Team) -> Record:
    """The measures of any genotypes, with the genes that the settings hold put in."""
    life = rules_of_life(settings)
    genes = np.where(life.evolves > 0, genes, life.held)
    return measure(_trainer(settings, len(genes), team), genes, settings.seed)


class Backprop:
    Settings = BackpropSettings
    engine: ClassVar[int] = 1
    length_key: ClassVar[str] = "evolution.years"
    free_keys: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: BackpropSettings, team: Team) -> None:
        self.settings, self.files = settings, settings.files
        self._trainer = _trainer(settings, settings.evolution.population, team)
        self._life = rules_of_life(settings)

    def start(self) -> Population:
        size = self.settings.evolution.population
        genes = founders(self._life, size, derive_key(self.settings.seed, "founders"))
        return Population(genes, np.zeros(size, np.int64), self._trainer.blank())

    def step(self, state: Population, index: int) -> Step:
        year, seed = index + 1, self.settings.seed
        weights, counts = self._trainer.year(
            state.genes, state.ages, state.weights, derive_key(seed, "training", year)
        )
        errors, ages = counts[:, 0].copy(), state.ages + 1
        births = derive_key(seed, "births", year)
        next_genes, next_ages = renew(self._life, state.genes, ages, errors, births)
        record = None
        if year % YEARS_A_RECORD == 0:
            record = {
                "year": year,
                "median_errors": float(np.median(errors)),
                "fewest_errors": int(errors.min()),
                "median_age": float(np.median(ages)),
                "genes": medians(state.genes),
            }
        return Step(Population(next_genes, next_ages, weights), record)

    def finish(self, state: Population) -> Record:
        return measure(self._trainer, state.genes, self.settings.seed)

    def pack(self, state: Population) -> Arrays:
        weights = self._trainer.gather(state.weights)
        return {"genes": state.genes, "ages": state.ages, "weights": weights}

    def unpack(self, arrays: Arrays) -> Population:
        weights = self._trainer.select(arrays["weights"])
        return Population(arrays["genes"].copy(), arrays["ages"].copy(), weights)

    @staticmethod
    def describe(record: Record) -> str:
        genes = record["genes"]
        offsets = "".join(f", {name} {genes[name]:.3g}" for name in OFFSETS if genes[name])
        return f"year {record['year']}: median errors {record['median_errors']:g}{offsets}"

    @staticmethod
    def measures(result: Record) -> Record:
        return {
            "solving_age": result["solving_age"],
            "solved_share": result["solved_by_age"][-1],
            "stuck_share": result["stuck_share"],
            **{name: result["genes"][name] for name in ("eta_ho", *OFFSETS, "neutral")},
        }
