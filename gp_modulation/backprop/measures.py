"""How well a population's genotypes learn, each trained anew up to age 30."""

import numpy as np

from gp_modulation.backprop.genes import NAMES, OFFSETS, medians
from gp_modulation.backprop.records import LAST_AGE, BackpropResult
from gp_modulation.backprop.trainer import Trainer
from gp_modulation.numerics.streams import derive_key


def lifetimes(trainer: Trainer, genes: np.ndarray, seed: int) -> np.ndarray:
    """The wrong and the stuck outputs at ages 1…30, as (2, ages, networks)."""
    weights, years = trainer.blank(), []
    for age in range(LAST_AGE):
        key = derive_key(seed, "measures", age)
        weights, counts = trainer.year(genes, np.full(len(genes), age), weights, key)
        years.append(counts)
    return np.transpose(years, (2, 0, 1))


def solved_by_age(errors: np.ndarray) -> np.ndarray:
    """The share of networks that have been without errors by each age."""
    return np.logical_or.accumulate(errors == 0).mean(axis=1)


def solving_age(errors: np.ndarray) -> int | None:
    """The median first age with no errors, or None if over half never get there."""
    ages = np.flatnonzero(solved_by_age(errors) >= 0.5) + 1
    return int(ages[0]) if len(ages) else None


def is_unused(age: int | None, age_without: int | None) -> bool | None:
    """Whether losing an offset costs at most a year. Without a solving age there is no verdict."""
    return None if age is None else age_without is not None and age_without <= age + 1


def measure(trainer: Trainer, genes: np.ndarray, seed: int) -> BackpropResult:
    errors, stuck = lifetimes(trainer, genes, seed)
    age, wrong = solving_age(errors), int(errors[-1].sum())
    without = {}
    for name in OFFSETS:
        if genes[:, NAMES.index(name)].any():
            lesioned = genes.copy()
            lesioned[:, NAMES.index(name)] = 0
            without[name] = solving_age(lifetimes(trainer, lesioned, seed)[0])
    low, median, high = np.quantile(errors, [0.25, 0.5, 0.75], axis=1).tolist()
    return BackpropResult(
        genes=medians(genes),
        solving_age=age,
        stuck_share=int(stuck[-1].sum()) / wrong if wrong else None,
        errors_by_age=median,
        error_quartiles_by_age=[low, high],
        solved_by_age=solved_by_age(errors).tolist(),
        solving_age_without=without,
        unused={name: is_unused(age, lesioned_age) for name, lesioned_age in without.items()},
    )
