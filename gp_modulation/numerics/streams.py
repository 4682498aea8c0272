"""Counter-based random numbers: each one is a function of a key and its position.

Keys derive from (seed, purpose, generation) and then the slot, so no result depends on which
thread or rank draws it, and a checkpoint needs no generator state. The mixer is SplitMix64's.
"""

import hashlib

import numpy as np

from gp_modulation.numerics.jit import inline, routine

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def derive_key(seed: int, purpose: str, *indices: int) -> np.uint64:
    """The key of one purpose of one run, such as the replicas of generation 7."""
    text = "/".join(map(str, (seed, purpose, *indices)))
    return np.uint64(int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little"))


@inline
def bits(key: np.uint64, position: int) -> np.uint64:
    """64 random bits. They also serve as the key of a stream of their own."""
    x = np.uint64(key) + (np.uint64(position) + np.uint64(1)) * _GOLDEN
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def uniform_pair(word: np.uint64) -> tuple[np.float32, np.float32]:
    """Two numbers strictly between 0 and 1."""
    high, low = np.int32(word >> np.uint64(41)), np.int32(word & np.uint64(2**23 - 1))
    half, scale = np.float32(0.5), np.float32(2.0**-23)
    return (np.float32(high) + half) * scale, (np.float32(low) + half) * scale


@routine
def open_stream(key: np.uint64, slot: int) -> np.ndarray:
    """A slot's stream, as its key and the position of its next number."""
    stream = np.empty(2, np.uint64)
    stream[0], stream[1] = bits(key, slot), 0
    return stream


@inline
def uniform(stream: np.ndarray) -> float:
    """The stream's next number, in [0, 1)."""
    stream[1] += np.uint64(1)
    return np.int64(bits(stream[0], stream[1]) >> np.uint64(11)) * 2.0**-53


@inline
def below(stream: np.ndarray, count: int) -> int:
    """The stream's next number, as one of 0 … count - 1."""
    return int(uniform(stream) * count)
