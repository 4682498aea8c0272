"""A problem's random numbers. Each is a function of the key, the replica, the age and its row.

So the fast path, the float64 reference and the user's own code all meet the same ones. The draws
of `start` have the age 0. A draw is a row of five integers:

| Kind    | Number         | Count      | Place, stride | Its value                          |
|---------|----------------|------------|---------------|------------------------------------|
| UNIFORM | its own        |            |               | strictly between 0 and 1           |
| NORMAL  | its own        |            |               | standard normal                    |
| INTEGER | its own        | of choices |               | one of 0 … count − 1               |
| CARD    | that of a deck | of cards   | see below     | one of 0 … count − 1, as if dealt  |
| ROW     |                | of rows    |               | a row of the recordings            |

A deck is dealt through, shuffled anew, and so on for a whole life. A card is the one at the
position (age − 1)·stride + place of that, or in `start` at the position `place`.

Rows follow one another from a random start. That serves to check a trace; a replay of sessions
puts their own rows in the place of these.
"""

import numpy as np

from gp_modulation.numerics.elementary import circle, log
from gp_modulation.numerics.jit import inline, kernel, loop
from gp_modulation.numerics.simd import load, sqrt, store
from gp_modulation.numerics.streams import bits, uniform_pair
from gp_modulation.scoring.sums import SLICE

UNIFORM, NORMAL, INTEGER, CARD, ROW = range(5)
MAX_CHOICES = 2**24
"""float32 counts exactly up to here."""


_KIND, _NUMBER, _COUNT, _PLACE, _STRIDE, COLUMNS = range(6)
_SHUFFLES = 24


def are_sound(draws: np.ndarray) -> bool:
    if draws.shape[1] != COLUMNS or not ((draws >= 0) & (draws <= MAX_CHOICES)).all():
        return False
    needs_count = draws[:, _KIND] >= INTEGER
    return bool((draws[:, _KIND] <= ROW).all() and draws[needs_count, _COUNT].all())


def dealt_rows(draws: np.ndarray) -> np.ndarray:
    """The places of the draws that are rows of the recordings."""
    return np.flatnonzero(draws[:, _KIND] == ROW)


def draw_numbers(
    draws: np.ndarray, key: np.uint64, first: int, replicas: int, age: int
) -> np.ndarray:
    """The draws of the replicas from `first` on, in float64, with the shape (draws, replicas)."""
    lanes = -(-replicas // SLICE) * SLICE
    rows = np.ascontiguousarray(draws, np.int64).reshape(-1, COLUMNS)
    out = np.empty((len(rows) + 1) * lanes, np.float32)
    _draw(rows, np.uint64(key), first, lanes, age, out)
    return out.reshape(-1, lanes)[:-1, :replicas].astype(float)


def draws_by_age(draws: np.ndarray, key: np.uint64, replica: int, ages: np.ndarray) -> np.ndarray:
    """One replica's draws, in float64, with the shape (draws, ages)."""
    rows = np.ascontiguousarray(draws, np.int64).reshape(-1, COLUMNS)
    out, lanes = np.empty((len(rows), len(ages))), np.empty((len(rows) + 1) * SLICE, np.float32)
    for column, age in enumerate(ages.tolist()):
        _draw(rows, key, replica, SLICE, age, lanes)
        out[:, column] = lanes[:-SLICE:SLICE]
    return out


@kernel
def _draw(
    draws: np.ndarray, key: np.uint64, first: int, lanes: int, age: int, out: np.ndarray
) -> None:
    draw_rows(draws, key, first, lanes, age, out)


@loop
def draw_rows(
    draws: np.ndarray, key: np.uint64, first: int, lanes: int, age: int, out: np.ndarray
) -> None:
    """Fill a row of `lanes` numbers for each draw. `out` needs one more row to work in."""
    row = 0
    while row < len(draws):
        kind, number, count = draws[row, _KIND], draws[row, _NUMBER], draws[row, _COUNT]
        own = out[row * lanes : (row + 2) * lanes]
        stream = bits(bits(key, age), kind)
        if kind == UNIFORM:
            _uniforms(bits(stream, number), first, lanes, own)
        elif kind == NORMAL:
            # Two normal numbers come at once, and usually the next row wants the second.
            _normals(bits(stream, number // 2), first, lanes, own)
            if number % 2:
                for lane in range(lanes):
                    own[lane] = own[lanes + lane]
            elif _is_partner(draws, row + 1, number):
                row += 1
        elif kind == INTEGER:
            choices = bits(stream, number)
            for lane in range(lanes):
                own[lane] = _below(bits(choices, first + lane), count)
        elif kind == ROW:
            for lane in range(lanes):
                own[lane] = (_below(bits(key, first + lane), count) + max(0, age - 1)) % count
        else:
            position = max(0, age - 1) * draws[row, _STRIDE] + draws[row, _PLACE]
            deck = bits(bits(bits(key, min(age, 1)), CARD), number)
            _cards(bits(deck, position // count), position % count, count, first, own[:lanes])
        row += 1


@inline
def _is_partner(draws: np.ndarray, row: int, number: int) -> bool:
    """Whether this row wants the second normal number of the pair that begins with `number`."""
    return row < len(draws) and draws[row, _KIND] == NORMAL and draws[row, _NUMBER] == number + 1


@inline
def _below(word: np.uint64, count: int) -> np.int64:
    """One of 0 … count − 1, from the upper 40 of some random bits."""
    return np.int64(((word >> np.uint64(24)) * np.uint64(count)) >> np.uint64(40))


@loop
def _uniforms(key: np.uint64, first: int, lanes: int, rows: np.ndarray) -> None:
    """Fill two rows."""
    us, vs = rows[:lanes], rows[lanes:]
    for lane in range(len(us)):
        us[lane], vs[lane] = uniform_pair(bits(key, first + lane))


@loop
def _normals(key: np.uint64, first: int, lanes: int, rows: np.ndarray) -> None:
    """Fill two rows, by Box and Muller's method."""
    _uniforms(key, first, lanes, rows)
    for i in range(0, lanes, SLICE):
        radius = sqrt(-2 * log(load(rows, i, SLICE)))
        cos, sin = circle(load(rows, lanes + i, SLICE))
        store(rows, i, radius * cos)
        store(rows, lanes + i, radius * sin)


@loop
def _cards(key: np.uint64, position: int, count: int, first: int, row: np.ndarray) -> None:
    """The card at this position of each replica's shuffled deck, without making the deck.

    This is the swap-or-not shuffle. Each round pairs the positions up by a random mirror, and a
    coin for each pair says whether it swaps.
    """
    for lane in range(len(row)):
        row[lane] = position
    for shuffle in range(_SHUFFLES):
        mirrors = bits(key, shuffle)
        for lane in range(len(row)):
            word, here = bits(mirrors, first + lane), np.int64(row[lane])
            there = _below(word, count) - here
            there += count * (there < 0)
            row[lane] = there if bits(word, max(here, there)) & np.uint64(1) else here
