"""One step of the model as the paper states it, on explicit float64 vectors.

Vectors have the shape (replicas, units, components), and scalars (replicas, units, 1). A
perceptron is one unit; a committee has three.
"""

from typing import Any

import numpy as np

from gp_modulation.perceptron.task import LONGEST, SHORTEST, Task


def dot(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", u, v)[..., None]


def unit(v: np.ndarray) -> np.ndarray:
    return v / np.sqrt(dot(v, v))


def sign(x: np.ndarray) -> np.ndarray:
    return np.where(x >= 0, 1.0, -1.0)


def vote(fields: np.ndarray) -> np.ndarray:
    return sign(sign(fields).sum(axis=1, keepdims=True))


def shown(
    task: Task, age: int, B: np.ndarray, J: np.ndarray, S: np.ndarray, sigma_B: np.ndarray
) -> dict[str, Any]:
    """All that a rule may read, by name."""
    direction = unit(J)
    h = dot(direction, S)
    papers = {"h": h, "sigma_B": sigma_B, "sigma_J": vote(h), "S": S, "J": J}
    committee = {"h2": np.roll(h, -1, axis=1), "h3": np.roll(h, -2, axis=1)}
    return papers | committee | {"rho": dot(direction, B), "t": age / task.dimension}


def learned(task: Task, J: np.ndarray, F: Any, S: np.ndarray, sigma_B: np.ndarray) -> np.ndarray:
    """The students after the example. A dead one is NaN."""
    J = J + F * sigma_B * S / task.unit_dimension
    length = np.sqrt(dot(J, J))
    J[~((length >= SHORTEST) & (length <= LONGEST)).all(axis=(1, 2))] = np.nan
    return J


def generalisation_error(B: np.ndarray, J: np.ndarray) -> np.ndarray:
    """Each replica's e_g. A dead student guesses."""
    overlap = dot(B, J) / np.sqrt(dot(J, J))
    errors = np.arccos(np.clip(overlap[..., 0], -1, 1)) / np.pi
    if errors.shape[1] == 1:
        return np.nan_to_num(errors[:, 0], nan=0.5)
    c = 1 - 2 * errors
    return np.nan_to_num(0.5 - (c.sum(axis=1) + c.prod(axis=1)) / 8, nan=0.5)
