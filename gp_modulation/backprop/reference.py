"""Backpropagation as the formulas read, in NumPy. The kernel is checked against it.

Every array's first axis runs over networks. A bias is a weight from a unit that is always 1.
"""

from dataclasses import dataclass

import numpy as np

from gp_modulation.backprop.genes import ALPHA, ETA_IH, ETA_OB, SPO1, SPO2, TOFF
from gp_modulation.backprop.settings import Learning
from gp_modulation.tables.mappings import Mapping


@dataclass
class Networks:
    """A population's networks, as float64 arrays."""

    genes: np.ndarray
    weights: list[np.ndarray]
    """IH, HB, HO and OB, each as (networks, sending units, receiving units)."""
    changes: list[np.ndarray]
    """The last Δw."""

    def gene(self, index: int) -> np.ndarray:
        return self.genes[:, index, None, None]


def sigmoid(x: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def forward(networks: Networks, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hidden and output activities, for inputs as (networks, patterns, units)."""
    ih, hb, ho, ob = networks.weights
    h = sigmoid(x @ ih + hb)
    return h, sigmoid(h @ ho + ob)


def descent(networks: Networks, x: np.ndarray, t: np.ndarray, cost: str) -> list[np.ndarray]:
    """Each layer's input · δ, summed over patterns. Without offsets, it is minus the gradient."""
    h, o = forward(networks, x)
    toff = networks.gene(TOFF)
    delta_o = np.where(t, np.maximum(1 - toff - o, 0), np.minimum(toff - o, 0))
    if cost == "sse":
        delta_o *= o * (1 - o) + networks.gene(SPO2)
    delta_h = (delta_o @ networks.weights[2].mT) * (h * (1 - h) + networks.gene(SPO1))
    return [
        np.einsum("npi,npj->nij", x, delta_h),
        delta_h.sum(axis=1, keepdims=True),
        np.einsum("npi,npj->nij", h, delta_o),
        delta_o.sum(axis=1, keepdims=True),
    ]


def update(networks: Networks, x: np.ndarray, t: np.ndarray, cost: str) -> None:
    """Δw = η · input · δ + α · previous Δw."""
    rates = map(networks.gene, range(ETA_IH, ETA_OB + 1))
    layers = networks.weights, networks.changes, descent(networks, x, t, cost), rates
    for weights, change, step, rate in zip(*layers, strict=True):
        step *= rate
        change *= networks.gene(ALPHA)
        change += step
        weights += change


def train(networks: Networks, mapping: Mapping, learning: Learning, orders: np.ndarray) -> None:
    """One epoch, with the patterns in each network's own order."""
    x, t = mapping.inputs.astype(networks.genes.dtype)[orders], mapping.targets[orders]
    batch = 1 if learning.update == "pattern" else orders.shape[1]
    for start in range(0, orders.shape[1], batch):
        update(networks, x[:, start : start + batch], t[:, start : start + batch], learning.cost)


def misses(networks: Networks, mapping: Mapping) -> np.ndarray:
    """|t - o|, as (networks, patterns, outputs)."""
    _, o = forward(networks, mapping.inputs.astype(networks.genes.dtype))
    return np.abs(mapping.targets - o)
