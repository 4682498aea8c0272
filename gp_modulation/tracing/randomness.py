"""The `random` that `start` and `step` are given. The same class serves traces and real lives."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import Traced, constants_in, traced
from gp_modulation.tracing.draws import CARD, INTEGER, MAX_CHOICES, NORMAL, UNIFORM
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import current_tape, require_room

DrawRows = Callable[[list[list[int]]], Any]
"""Gives a number for each row, as `draws.py` describes them."""

_METHODS = "normal standard_normal uniform random integers choice permutation deal".split()


@dataclass
class _Deck:
    """The rows that one step deals from, and the cards that it has dealt."""

    rows: Any
    number: int
    cards: list[list[int]]


class Random:
    """Part of NumPy's `Generator`, and `deal`. It numbers the draws in the order of the calls."""

    def __init__(self, draw: DrawRows, strides: Mapping[int, int]) -> None:
        """`strides` is how many cards a step deals from each deck. The first step needs none."""
        self._draw, self._strides = draw, strides
        self._used = Counter[int]()
        self._decks: list[_Deck] = []

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Misuse(f"random has no '{name}'. Build it from these: {', '.join(_METHODS)}")

    def _numbers(self, kind: int, shape: tuple[int, ...], counts: Any = 0) -> Any:
        require_room(math.prod(shape))
        first, each_count = self._used[kind], np.broadcast_to(counts, shape).ravel().tolist()
        self._used[kind] += len(each_count)
        rows = [[kind, number, count, 0, 0] for number, count in enumerate(each_count, first)]
        return self._draw(rows).reshape(shape)[()]

    def standard_normal(self, size: Any = None) -> Any:
        return self._numbers(NORMAL, _shape(size))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        loc, scale = np.asarray(loc), np.asarray(scale)
        return loc + scale * self._numbers(NORMAL, _shape(size, loc, scale))

    def random(self, size: Any = None) -> Any:
        return self._numbers(UNIFORM, _shape(size))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        low, high = np.asarray(low), np.asarray(high)
        return low + (high - low) * self._numbers(UNIFORM, _shape(size, low, high))

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        low, high = map(np.asarray, (0, low) if high is None else (low, high))
        shape, counts = _shape(size, low, high), high - low + endpoint
        if isinstance(counts, Traced) and not counts.is_constant:
            share = self._numbers(INTEGER, shape, MAX_CHOICES) / MAX_CHOICES
            return (low + np.minimum(np.floor(share * counts), counts - 1)).astype(dtype)
        counts = np.asarray(constants_in(counts)).astype(int)
        if not np.all((counts >= 1) & (counts <= MAX_CHOICES)):
            raise Misuse(f"there must be from 1 to {MAX_CHOICES:,} things to draw from")
        return (low + self._numbers(INTEGER, shape, counts)).astype(dtype)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        rows, shape = _rows(a), _shape(size)
        if p is not None:
            if not replace or np.shape(p) != (len(rows),):
                raise Misuse("p needs one probability for each row, and replace=True")
            bounds = np.cumsum(np.asarray(p))
            thresholds = np.asarray(self.random(size))[..., None] * bounds[-1]
            return rows[(bounds[:-1] <= thresholds).sum(axis=-1)].copy()
        if replace:
            return rows[self.integers(len(rows), size=size)].copy()
        if math.prod(shape) > len(rows):
            raise Misuse(f"without replacement, at most {len(rows)} rows can be drawn")
        deck = _Deck(None, self._new_deck_number(), [])
        return rows[self._cards(deck, len(rows), shape, stride=len(rows))].copy()

    def permutation(self, x: Any) -> Any:
        return self.choice(x, len(_rows(x)), replace=False)

    def deal(self, rows: Any, size: Any = None) -> Any:
        """Each row once, in this life's own order, and then again in another order."""
        deck = next((deck for deck in self._decks if deck.rows is rows), None)
        if deck is None:
            deck = _Deck(rows, self._new_deck_number(), [])
            self._decks.append(deck)
        table, stride = _rows(rows), self._strides.get(deck.number, 0)
        return table[self._cards(deck, len(table), _shape(size), stride)].copy()

    def _new_deck_number(self) -> int:
        self._used[CARD] += 1
        return self._used[CARD] - 1

    def _cards(self, deck: _Deck, count: int, shape: tuple[int, ...], stride: int) -> Any:
        require_room(math.prod(shape))
        places = range(len(deck.cards), len(deck.cards) + math.prod(shape))
        cards = [[CARD, deck.number, count, place, stride] for place in places]
        deck.cards += cards
        return self._draw(cards).reshape(shape).astype(int)[()]


def strides_of(random: Random) -> dict[int, int]:
    """Once a step is over, how many cards it has dealt from each deck."""
    return {deck.number: len(deck.cards) for deck in random._decks}


def _shape(size: Any, *parameters: Any) -> tuple[int, ...]:
    if size is None:
        return np.broadcast_shapes(*map(np.shape, parameters))
    return np.broadcast_shapes(constants_in(size))


def _rows(rows: Any) -> Any:
    """As in NumPy, a whole number n stands for 0 … n − 1."""
    table = np.asarray(rows)
    if table.ndim == 0:
        table = np.arange(operator.index(table))
    if not 1 <= len(table) <= MAX_CHOICES:
        raise Misuse(f"there must be from 1 to {MAX_CHOICES:,} rows to draw from")
    return traced(table) if current_tape.get() else table
