"""The one kind of message that ranks send: some bytes from each, to all or to rank 0."""

import itertools
import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_YIELDING_SECONDS, _LONGEST_NAP = 0.02, 0.01
_NAP_SHARE = 0.025
"""Of the wait so far."""
_WORD = 8  # bytes; every array starts on one
_MOST_AXES = 3


class Letter(NamedTuple):
    """What one rank sends."""

    content: np.ndarray
    """Bytes."""
    halt: int
    """Why the rank has been told to stop, or 0."""
    is_alarm: bool = False
    """Whether the rank has failed. Then all letters go to all ranks."""


def exchange(communicator: Any, letter: Letter, to_all: bool = True) -> list[Letter]:
    """Every rank's letter. If they are not for all, only rank 0 gets their contents."""
    headers = np.empty((communicator.size, len(letter)), np.int64)
    own = np.array([len(letter.content), letter.halt, letter.is_alarm], np.int64)
    _wait(communicator.Iallgather(own, headers))
    sizes, halts, alarms = headers.T.tolist()
    to_all = to_all or any(alarms)
    if not (to_all or communicator.rank == 0):
        sizes = [0] * len(sizes)
    received = np.empty(sum(sizes), np.uint8)
    if headers[:, 0].any():
        collect = communicator.Iallgatherv if to_all else communicator.Igatherv
        _wait(collect(letter.content, (received, sizes)))
    spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return list(map(Letter, (received[start:end] for start, end in spans), halts, alarms))


def _wait(request: Any) -> None:
    """MPI's own waiting would spin, take the core from a rank that shares it, and delay signals."""
    began = time.monotonic()
    while not request.Test():
        if (waited := time.monotonic() - began) < _YIELDING_SECONDS:
            os.sched_yield()
        else:
            time.sleep(min(_NAP_SHARE * waited, _LONGEST_NAP))


def arrays_to_bytes(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Their number, then the type and shape of each, and then their contents."""
    header, contents = [len(arrays)], []
    for array in arrays:
        header += [
            ord(array.dtype.char),
            array.ndim,
            *array.shape,
            *[0] * (_MOST_AXES - array.ndim),
        ]
        contents += [array.ravel().view(np.uint8), np.zeros(-array.nbytes % _WORD, np.uint8)]
    return np.concatenate([np.array(header, np.int64).view(np.uint8), *contents])


def bytes_to_arrays(content: np.ndarray) -> list[np.ndarray]:
    """They are views of the bytes."""
    words, row = content.view(np.int64), 2 + _MOST_AXES
    arrays, start = [], _WORD * (1 + row * int(words[0]))
    for letter, axes, *shape in words[1 : start // _WORD].reshape(-1, row).tolist():
        arrays.append(np.ndarray(shape[:axes], chr(letter), content, start))
        start += arrays[-1].nbytes + -arrays[-1].nbytes % _WORD
    return arrays
