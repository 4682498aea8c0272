"""Binary mappings, and the paper's two."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from gp_modulation.numerics.streams import derive_key

# The paper says only that each shape has five cells on; these nine are our choice.
SHAPES = (
    "111010010",
    "010010111",
    "100111100",
    "001111001",
    "100100111",
    "111001001",
    "010111010",
    "101010101",
    "110010011",
)
BITS, REGULAR, IRREGULAR = 9, 48, 12


@dataclass(frozen=True, eq=False)
class Mapping:
    """The patterns to be learnt: binary inputs and their targets."""

    inputs: np.ndarray
    """Booleans, (patterns, input units)."""
    targets: np.ndarray
    """Booleans, (patterns, output units)."""
    columns: str = ""
    """For a file, which of its columns are which."""

    @property
    def patterns(self) -> tuple[np.ndarray, np.ndarray]:
        return self.inputs, self.targets


def what() -> Mapping:
    """Which of nine 3×3 shapes is shown, at any of nine places on a 5×5 grid."""
    images = np.zeros((len(SHAPES), 3, 3, 5, 5), bool)
    for (index, shape), top, left in product(enumerate(SHAPES), range(3), range(3)):
        cells = np.reshape([cell == "1" for cell in shape], (3, 3))
        images[index, top, left, top : top + 3, left : left + 3] = cells
    return Mapping(images.reshape(-1, 25), np.eye(len(SHAPES), dtype=bool).repeat(9, axis=0))


def quasireg(data_seed: int) -> Mapping:
    """Distinct inputs. Most targets are one permutation of their bits; the last are random."""

    def shuffled(purpose: str, count: int) -> list[int]:
        return sorted(range(count), key=lambda index: int(derive_key(data_seed, purpose, index)))

    def binary(numbers: list[int]) -> np.ndarray:
        return np.array([[number >> bit & 1 for bit in range(BITS)] for number in numbers], bool)

    inputs = binary(shuffled("inputs", 2**BITS)[: REGULAR + IRREGULAR])
    regular = inputs[:REGULAR, shuffled("permutation", BITS)]
    irregular = binary([int(derive_key(data_seed, "irregular", i)) for i in range(IRREGULAR)])
    return Mapping(inputs, np.concatenate([regular, irregular]))
