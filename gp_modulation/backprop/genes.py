"""The genes, each declared once: its range in the first generation and its ceiling."""

from typing import NamedTuple

import numpy as np

FLOOR, CEILING = 1e-12, 1e6
WIDTH = 16
"""A genotype is this many float32 values, so that it is one vector. The spare ones are 0."""


class Gene(NamedTuple):
    """One heritable number, with its meaning and its limits."""

    name: str
    meaning: str
    first_range: float
    ceiling: float = CEILING


LAYERS = {
    "ih": "input-to-hidden weights",
    "hb": "hidden biases",
    "ho": "hidden-to-output weights",
    "ob": "output biases",
}
GENES = (
    *(Gene(f"iw_{layer}", f"initial range of the {part}", 4.0) for layer, part in LAYERS.items()),
    *(Gene(f"eta_{layer}", f"learning rate of the {part}", 4.0) for layer, part in LAYERS.items()),
    Gene("alpha", "momentum", 1.0, 0.99),
    Gene("spo1", "offset of the hidden sigmoid's slope", 0.2),
    Gene("spo2", "offset of the output sigmoid's slope", 0.2),
    Gene("toff", "offset of the targets", 0.2, 0.49),
    Gene("neutral", "read by nothing; shows drift alone", 0.2),
)
NAMES = tuple(gene.name for gene in GENES)
OFFSETS = ("spo1", "spo2", "toff")
IW_IH, IW_HB, IW_HO, IW_OB, ETA_IH, ETA_HB, ETA_HO, ETA_OB, ALPHA, SPO1, SPO2, TOFF = range(12)


def genotype(values: dict[str, float]) -> np.ndarray:
    """The named values in the kernels' order; the other genes are 0."""
    genes = np.zeros(WIDTH, np.float32)
    genes[[NAMES.index(name) for name in values]] = list(values.values())
    return genes


def rounded(value: float) -> float:
    """To the digits that float32 holds, so that a gene fixed at 0.1 reads 0.1."""
    return float(f"{value:.6g}")


def medians(genotypes: np.ndarray) -> dict[str, float]:
    return dict(zip(NAMES, map(rounded, np.median(genotypes, axis=0).tolist()), strict=False))
