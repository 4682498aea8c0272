"""Many programs in one flat array, which is how kernels breed and compile them.

A node is an int64: a number's float64 bits, or the complement of an atom's place in the table.
The two cannot clash, as small negative integers are the bits of NaNs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from gp_modulation.language.atoms import ATOMS, Vector
from gp_modulation.language.program import Program
from gp_modulation.numerics.jit import inline, loop

NAMES = tuple(ATOMS)
NUMBER = len(NAMES)
"""The place that stands for all numbers in the tables below."""
PLACE = {name: place for place, name in enumerate(NAMES)}

ARITY = np.array([len(atom.arguments) for atom in ATOMS.values()] + [0])
IS_VECTOR = np.array([int(atom.result is Vector) for atom in ATOMS.values()] + [0])


@inline
def atom_of(node: int) -> int:
    return ~node if -NUMBER <= node < 0 else NUMBER


@loop
def branch_end(nodes: np.ndarray, start: int) -> int:
    end, missing = start + 1, ARITY[atom_of(nodes[start])]
    while missing:
        missing += ARITY[atom_of(nodes[end])] - 1
        end += 1
    return end


@dataclass(frozen=True)
class Forest:
    nodes: np.ndarray
    starts: np.ndarray
    """Program i is nodes[starts[i] : starts[i + 1]]."""

    @classmethod
    def of(cls, programs: Iterable[Program]) -> "Forest":
        programs = list(programs)
        flat = [node for program in programs for node in program]
        places = np.array([PLACE.get(node, NUMBER) for node in flat], np.int64)  # type: ignore[arg-type]
        numbers = np.array([flat[i] for i in np.flatnonzero(places == NUMBER).tolist()], np.float64)
        return cls._assemble(places, numbers, np.array([len(p) for p in programs], np.int64))

    @classmethod
    def _assemble(cls, places: np.ndarray, numbers: np.ndarray, sizes: np.ndarray) -> "Forest":
        nodes = ~places
        nodes[places == NUMBER] = numbers.view(np.int64)
        return cls(nodes, np.concatenate(([0], np.cumsum(sizes, dtype=np.int64))))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __add__(self, other: "Forest") -> "Forest":
        starts = np.concatenate((self.starts, other.starts[1:] + self.starts[-1]))
        return Forest(np.concatenate((self.nodes, other.nodes)), starts)

    def take(self, slots: np.ndarray) -> "Forest":
        sizes = self.sizes[slots]
        starts = np.concatenate(([0], np.cumsum(sizes)))
        shifts = np.repeat(self.starts[slots] - starts[:-1], sizes)
        return Forest(self.nodes[shifts + np.arange(starts[-1])], starts)

    def __getitem__(self, index: int) -> Program:
        nodes = self.nodes[self.starts[index] : self.starts[index + 1]]
        pairs = zip(nodes.tolist(), nodes.view(np.float64).tolist(), strict=True)
        return tuple(NAMES[~node] if -NUMBER <= node < 0 else number for node, number in pairs)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def places(self) -> np.ndarray:
        """Each node's place in the table of atoms, or `NUMBER`."""
        return np.minimum((~self.nodes).view(np.uint64), NUMBER).astype(np.uint8)

    def pack(self) -> dict[str, np.ndarray]:
        """Arrays to store. They name their atoms, and so outlive changes to the table."""
        places = self.places
        return {
            "names": np.array(NAMES),
            "atoms": places,
            "numbers": self.nodes.view(np.float64)[np.flatnonzero(places == NUMBER)],
            "sizes": self.sizes.astype(np.int32),
        }

    @classmethod
    def unpack(cls, arrays: Mapping[str, np.ndarray]) -> "Forest":
        places = np.array([*(PLACE[name] for name in arrays["names"]), NUMBER], np.int64)
        return cls._assemble(places[arrays["atoms"]], arrays["numbers"], arrays["sizes"])
