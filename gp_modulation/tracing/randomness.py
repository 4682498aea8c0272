"""The `random` that `start` and `step` are given. The same class serves traces and real lives."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_modulation.tracing import distributions
from gp_modulation.tracing.arrays import (
    FLOAT,
    INT,
    as_array,
    constants_in,
    holds_variable,
    require,
    traced,
)
from gp_modulation.tracing.draws import CARD, COLUMNS, INTEGER, MAX_CHOICES, NORMAL, ROW, UNIFORM
from gp_modulation.tracing.linear import cholesky
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.python_numbers import python_number
from gp_modulation.tracing.tape import current_tape, require_room

DrawRows = Callable[[np.ndarray, np.dtype], Any]
"""Gives a number of this type for each row, as `draws.py` describes them."""

_METHODS = """normal standard_normal multivariate_normal uniform random exponential integers
    binomial poisson choice permutation deal""".split()


@dataclass
class _Deck:
    """The rows that one step deals from, and how many it has dealt."""

    rows: Any
    number: int
    dealt: int = 0


class Random:
    """Part of NumPy's `Generator`, and `deal`. It numbers the draws in the order of the calls."""

    def __init__(self, draw: DrawRows, strides: Mapping[int, int]) -> None:
        """`strides` is how many cards a step deals from each deck. The first step needs none."""
        self._draw, self._strides = draw, strides
        self._used = defaultdict[int, int](int)
        self._decks: list[_Deck] = []
        self._row: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Misuse(f"random has no '{name}'. Build it from these: {', '.join(_METHODS)}")

    def _numbers(self, kind: int, shape: tuple[int, ...], counts: Any = 0) -> Any:
        require_room(count := math.prod(shape))
        first, rows = self._used[kind], np.zeros((*shape, COLUMNS), np.int64)
        self._used[kind] += count
        rows[..., 0], rows[..., 2] = kind, counts
        rows = rows.reshape(count, COLUMNS)
        rows[:, 1] = np.arange(first, first + count)
        return self._draw(rows, INT if kind == INTEGER else FLOAT).reshape(shape)[()]

    def standard_normal(self, size: Any = None) -> Any:
        return _as_given(self._numbers(NORMAL, _shape(size)))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        loc, scale = _parameter(loc), _scale(scale)
        return _as_given(loc + scale * self._numbers(NORMAL, _shape(size, loc, scale)))

    def multivariate_normal(self, mean: Any, cov: Any, size: Any = None) -> Any:
        mean, cov = as_array(mean), as_array(cov)
        if mean.ndim != 1 or cov.shape != (len(mean), len(mean)):
            raise Misuse("multivariate_normal needs a mean of n numbers, and a cov of n × n")
        lower, squares = cholesky(cov)
        is_sound = squares >= -1e-5 * abs(np.diagonal(cov))
        require(is_sound, ValueError("cov is not positive semidefinite"))
        return mean + self._numbers(NORMAL, (*_shape(size), len(mean))) @ lower.T

    def random(self, size: Any = None) -> Any:
        return _as_given(self._numbers(UNIFORM, _shape(size)))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        low, high = _parameter(low), _parameter(high)
        return _as_given(low + (high - low) * self._numbers(UNIFORM, _shape(size, low, high)))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        scale = _scale(scale)
        return _as_given(scale * -np.log(self._numbers(UNIFORM, _shape(size, scale))))

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        n, p = as_array(n), as_array(p)
        require((n >= 0) & (n == np.floor(n)), ValueError("n must be a whole number, 0 or more"))
        require((p >= 0) & (p <= 1), ValueError("p must be from 0 to 1"))
        return _as_given(distributions.binomial(n, p, self._numbers(UNIFORM, _shape(size, n, p))))

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        lam = as_array(lam)
        require((lam >= 0) & (lam < 1e15), ValueError("lam must be from 0 to 1e15"))
        numbers = (self._numbers(kind, _shape(size, lam)) for kind in (UNIFORM, NORMAL))
        return _as_given(distributions.poisson(lam, *numbers))

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        low, high = map(_parameter, (0, low) if high is None else (low, high))
        shape, counts = _shape(size, low, high), high - low + endpoint
        limits = Misuse(f"there must be from 1 to {MAX_CHOICES:,} things to draw from")
        require((counts >= 1) & (counts <= MAX_CHOICES), limits)
        if holds_variable(counts):
            share = self._numbers(INTEGER, shape, MAX_CHOICES) / MAX_CHOICES
            return (low + np.minimum(np.floor(share * counts), counts - 1)).astype(dtype)
        return (low + self._numbers(INTEGER, shape, constants_in(counts))).astype(dtype)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        rows, shape = _rows(a), _shape(size)
        if p is not None:
            p = as_array(p)
            if not replace or p.shape != (len(rows),):
                raise Misuse("p needs one probability for each row, and replace=True")
            is_sound = (p >= 0).all() & (p.sum() > 0) & (p.sum() < np.inf)
            require(is_sound, ValueError("probabilities must be numbers, 0 or more, and not all 0"))
            picks = distributions.pick(p, self._numbers(UNIFORM, shape))
        elif replace:
            picks = self._numbers(INTEGER, shape, len(rows))
        elif math.prod(shape) > len(rows):
            raise Misuse(f"without replacement, at most {len(rows)} rows can be drawn")
        else:
            picks = self._cards(_Deck(None, self._new_deck_number()), len(rows), shape, len(rows))
        return rows[picks].copy() if as_array(a).ndim else _as_given(picks)

    def permutation(self, x: Any) -> Any:
        return self.choice(x, len(_rows(x)), replace=False)

    def deal(self, rows: Any, size: Any = None) -> Any:
        """Each row once, in this life's own order, and then again in another order."""
        deck = next((deck for deck in self._decks if deck.rows is rows), None)
        if deck is None:
            deck = _Deck(rows, self._new_deck_number())
            self._decks.append(deck)
        table, stride = _rows(rows), self._strides.get(deck.number, 0)
        return table[self._cards(deck, len(table), _shape(size), stride)].copy()

    def _new_deck_number(self) -> int:
        self._used[CARD] += 1
        return self._used[CARD] - 1

    def _cards(self, deck: _Deck, count: int, shape: tuple[int, ...], stride: int) -> Any:
        require_room(math.prod(shape))
        places = range(deck.dealt, deck.dealt + math.prod(shape))
        cards = np.array([[CARD, deck.number, count, place, stride] for place in places], np.int64)
        deck.dealt += len(places)
        return self._draw(cards.reshape(-1, COLUMNS), INT).reshape(shape)[()]


def strides_of(random: Random) -> dict[int, int]:
    """Once a step is over, how many cards it has dealt from each deck."""
    return {deck.number: deck.dealt for deck in random._decks}


def recorded_row(random: Random, count: int) -> Any:
    """Which of so many recorded trials this call of `start` or `step` meets."""
    if random._row is None:
        random._row = random._draw(np.array([[ROW, 0, count, 0, 0]], np.int64), INT).reshape(())[()]
    return random._row


def _as_given(drawn: Any) -> Any:
    """NumPy gives a single draw as one of Python's numbers."""
    return drawn if drawn.ndim else python_number(drawn)


def _parameter(value: Any) -> Any:
    return value if type(value) in (int, float) else as_array(value)


def _scale(value: Any) -> Any:
    scale = _parameter(value)
    if (is_negative := scale < 0) is not False:
        require(np.logical_not(is_negative), ValueError("scale must be 0 or more"))
    return scale


def _shape(size: Any, *parameters: Any) -> tuple[int, ...]:
    if size is None:
        shapes = [value.shape for value in parameters if getattr(value, "ndim", 0)]
        return np.broadcast_shapes(*shapes) if shapes else ()
    return (size,) if type(size) is int and size >= 0 else np.broadcast_shapes(constants_in(size))


def _rows(rows: Any) -> Any:
    """As in NumPy, a whole number n stands for 0 … n − 1."""
    table = as_array(rows)
    if table.ndim == 0:
        table = np.arange(operator.index(table))
    if not 1 <= len(table) <= MAX_CHOICES:
        raise Misuse(f"there must be from 1 to {MAX_CHOICES:,} rows to draw from")
    return traced(table) if current_tape.get() else table
