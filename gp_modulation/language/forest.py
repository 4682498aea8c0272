"""Many programs in one flat array, which is how kernels breed and compile them.

A node is an int64: a number's float64 bits, or the complement of its atom's place in the language.
The two cannot clash, as small negative integers are the bits of NaNs.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.language import MAX_ATOMS, Language
from gp_modulation.language.program import Program
from gp_modulation.numerics.jit import inline, loop

NUMBER = -1
"""The place of all numbers. A table by place has a last row for them."""


@inline
def place_of(node: int) -> int:
    return ~node if -MAX_ATOMS <= node < 0 else NUMBER


@inline
def number_node(value: float) -> np.int64:
    return np.float64(value).view(np.int64)


@inline
def number_in(node: int) -> float:
    return np.int64(node).view(np.float64)


@loop
def end_of_branch(arities: np.ndarray, nodes: np.ndarray, start: int) -> int:
    """Where the branch that begins at `start` ends, given the arity of each place."""
    end, missing = start, 1
    while missing:
        missing += arities[place_of(nodes[end])] - 1
        end += 1
    return end


def arities_of(language: Language) -> np.ndarray:
    return np.array([len(atom.arguments) for atom in language.atoms] + [0])


@lru_cache(64)
def _atoms_of(language: Language) -> dict[int, Any]:
    return {~place: atom for atom, place in language.places.items()}


@lru_cache(64)
def _floats_of(language: Language) -> dict[Any, float]:
    """For each atom, the NaN that has the bits of its node."""
    return {
        atom: np.int64(node).view(np.float64).item() for node, atom in _atoms_of(language).items()
    }


@dataclass(frozen=True)
class Forest:
    """Some programs of one language."""

    language: Language
    nodes: np.ndarray
    starts: np.ndarray
    """Program i is nodes[starts[i] : starts[i + 1]]."""

    @classmethod
    def of(cls, programs: Iterable[Program], language: Language) -> "Forest":
        programs = list(programs)
        flat = list(chain.from_iterable(programs))
        # A foreign atom is no number either, and is refused here.
        floats = np.fromiter(map(_floats_of(language).get, flat, flat), np.float64, len(flat))
        starts = np.fromiter(accumulate(map(len, programs), initial=0), np.int64)
        return cls(language, floats.view(np.int64), starts)

    @classmethod
    def joined(cls, language: Language, parts: Sequence[Sequence[np.ndarray]]) -> "Forest":
        """From the nodes and the sizes of several."""
        nodes, sizes = zip(*parts, strict=True)
        starts = np.concatenate(([0], *sizes)).cumsum()
        return cls(language, np.concatenate(nodes), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Program]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: "Forest") -> "Forest":
        starts = np.concatenate((self.starts, other.starts[1:] + self.starts[-1]))
        return Forest(self.language, np.concatenate((self.nodes, other.nodes)), starts)

    def take(self, slots: np.ndarray) -> "Forest":
        sizes = self.sizes[slots]
        starts = np.concatenate(([0], np.cumsum(sizes)))
        shifts = np.repeat(self.starts[slots] - starts[:-1], sizes)
        return Forest(self.language, self.nodes[shifts + np.arange(starts[-1])], starts)

    def with_factors(self, positions: Sequence[int], factors: np.ndarray) -> "Forest":
        """Its only program once for each row, with the numbers at these positions times those."""
        nodes = np.tile(self.nodes, (len(factors), 1))
        with np.errstate(over="ignore"):
            scaled = nodes.view(np.float64)[:, positions] * factors
        nodes.view(np.float64)[:, positions] = np.nan_to_num(scaled)
        return Forest(self.language, nodes.ravel(), len(self.nodes) * np.arange(len(factors) + 1))

    def spliced(self, branches: Mapping[Any, Program]) -> "Forest":
        """With these nodes in the place of some atoms."""
        others = Forest.of(branches.values(), self.language)
        firsts, lengths = np.arange(len(self.nodes)), np.ones(len(self.nodes), np.int64)
        for atom, first, length in zip(branches, others.starts, others.sizes, strict=False):
            is_there = self.nodes == ~self.language.places[atom]
            firsts[is_there], lengths[is_there] = len(self.nodes) + first, length
        edges = np.concatenate(([0], np.cumsum(lengths)))
        sources = np.repeat(firsts - edges[:-1], lengths) + np.arange(edges[-1])
        nodes = np.concatenate((self.nodes, others.nodes))[sources]
        return Forest(self.language, nodes, edges[self.starts])

    def __getitem__(self, index: int) -> Program:
        nodes = self.nodes[self.starts[index] : self.starts[index + 1]]
        atom_or_number = _atoms_of(self.language).get
        return tuple(map(atom_or_number, nodes.tolist(), nodes.view(np.float64).tolist()))

    @property
    def sizes(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    @property
    def places(self) -> np.ndarray:
        """Each node's place in the language. That of a number is one past the last atom's."""
        return np.minimum((~self.nodes).view(np.uint64), len(self.language.atoms)).astype(np.uint8)

    def pack(self) -> dict[str, np.ndarray]:
        """Arrays to store. They name their atoms, and so outlive changes to the language."""
        places, names = self.places, [atom.name for atom in self.language.atoms]
        return {
            "names": np.array(names),
            "atoms": places,
            "numbers": self.nodes.view(np.float64)[np.flatnonzero(places == len(names))],
            "sizes": self.sizes.astype(np.int32),
        }

    @classmethod
    def unpack(cls, arrays: Mapping[str, np.ndarray], language: Language) -> "Forest":
        by_name = {atom.name: place for atom, place in language.places.items()}
        names = arrays["names"].tolist()
        for stored in np.unique(arrays["atoms"]).tolist():
            if stored < len(names) and names[stored] not in by_name:
                raise InputError(f"stored programs use '{names[stored]}', which is not defined")
        places = np.array([*(by_name.get(name, NUMBER) for name in names), NUMBER], np.int64)
        places = places[arrays["atoms"]]
        nodes = ~places
        nodes[places == NUMBER] = arrays["numbers"].view(np.int64)
        return cls.joined(language, [(nodes, arrays["sizes"])])
