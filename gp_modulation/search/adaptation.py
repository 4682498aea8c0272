"""A small CMA-ES: a cloud of points that moves, turns and shrinks towards lower costs.

The libraries `cma` and `cmaes` take eigenvectors from LAPACK, products from BLAS, and exp and log
from the platform. The last bits of all those differ between CPUs, and one changed rank changes the
result. So this is the form of Beyer and Sendhoff (2017), "Simplify your covariance matrix
adaptation evolution strategy", which adapts a square root of the covariance and needs no
eigenvectors. Its sums are taken in order, exp is plain arithmetic, and log is from `decimal`.
"""

import hashlib
import math
from collections.abc import Callable
from decimal import Context
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

_HALVINGS = 8
_WIDEST = 3.0
"""The most that a cloud's width grows to, as it would without end on an even slope."""


def exp(x: Any) -> Any:
    """Nearly e^x, for |x| up to some tens, with the same bits on every CPU."""
    half = np.clip(x, -100, 100) / (2 << _HALVINGS)
    power = (1 + half) / (1 - half)
    for _ in range(_HALVINGS):
        power = power * power
    return power


@cache
def _weights(parents: int) -> np.ndarray:
    """From the best down. They add up to 1."""
    exact = Context(prec=20)
    ratios = (exact.create_decimal((parents + 0.5) / rank) for rank in range(1, parents + 1))
    logarithms = [float(ratio.ln(exact)) for ratio in ratios]
    return np.array(logarithms) / math.fsum(logarithms)


def _product(left: np.ndarray, right: np.ndarray) -> Any:
    """`left @ right`, added in a fixed order."""
    return np.cumsum(left[..., None] * right, axis=-2)[..., -1, :]


def normals(key: np.uint64, count: int, dimension: int) -> np.ndarray:
    """Numbers with mean 0 and variance 1. Each adds up 8 random bytes, and so is nearly normal."""
    drawn = hashlib.shake_128(str(key).encode()).digest(count * dimension * 8)
    sums = np.frombuffer(drawn, np.uint8).reshape(count, dimension, 8).sum(axis=2)
    return (sums - 8 * 127.5) / math.sqrt(8 * (256 * 256 - 1) / 12)


class Cloud(NamedTuple):
    """The points mean + width·shape·z, where z is a vector of normal numbers."""

    mean: np.ndarray
    width: float
    shape: np.ndarray
    path: np.ndarray
    """A fading sum of the z of its last moves. It grows long if they agree."""

    @classmethod
    def around_zero(cls, dimension: int, width: float) -> Self:
        return cls(np.zeros(dimension), width, np.eye(dimension), np.zeros(dimension))

    def points(self, draws: np.ndarray) -> np.ndarray:
        """A row for each row of z."""
        return self.mean + self.width * _product(draws, self.shape.T)


def next_cloud(
    cloud: Cloud, costs: Callable[[np.ndarray], np.ndarray], key: np.uint64, least_points: int = 0
) -> Cloud:
    """One generation. `costs` takes a row for each point, and only their order matters."""
    dimension = len(cloud.mean)
    parents = 6 + dimension // 2
    draws = normals(key, max(2 * parents, least_points), dimension)
    chosen = draws[np.argsort(costs(cloud.points(draws)), kind="stable")[:parents]]

    weights = _weights(parents)
    effective = 1 / math.fsum(weights * weights)  # as many parents of equal weight
    fading = (effective + 2) / (effective + dimension + 5)
    rate_of_path = 2 / ((dimension + 1.3) * (dimension + 1.3) + effective)
    rate_of_parents = min(
        1 - rate_of_path,
        2 * (effective - 2 + 1 / effective) / ((dimension + 2) * (dimension + 2) + effective),
    )

    move, identity = _product(weights, chosen), np.eye(dimension)
    path = (1 - fading) * cloud.path + math.sqrt(effective * fading * (2 - fading)) * move
    stretch = rate_of_path * (np.outer(path, path) - identity)
    stretch += rate_of_parents * (_product(weights * chosen.T, chosen) - identity)
    growth = exp(fading / 2 * min(2, math.fsum(path * path) / dimension - 1))
    width, shape = min(_WIDEST, cloud.width * growth), _product(cloud.shape, identity + stretch / 2)
    return Cloud(cloud.points(move), width, shape, path)
