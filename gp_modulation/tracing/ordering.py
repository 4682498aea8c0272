"""Sorting and searching, by comparisons that are the same in every life. NaN comes last."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from gp_modulation.tracing.arrays import (
    Traced,
    as_index,
    choose,
    constants_in,
    handles,
    recording_tape,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import require_room


def _precedes(a: Any, b: Any) -> Any:
    return ~(a >= b) & (a == a)


def _rounds(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batcher's odd-even merge sort: in each round, the lower and upper places to put in order."""
    places, run = np.arange(count), 1
    while run < count:  # sorted runs of this length are merged in twos
        distance = run
        while distance:
            is_lower = (places // distance) % 2 == (0 if distance == run else 1)
            in_one_merge = places // (2 * run) == (places + distance) // (2 * run)
            lower = places[is_lower & in_one_merge & (places + distance < count)]
            yield lower, lower + distance
            distance //= 2
        run *= 2


@handles
def _sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Traced:
    result: Any = traced(a).flatten() if axis is None else traced(a).copy("K")
    rows: Any = np.moveaxis(result, axis or 0, 0)
    for lower, upper in _rounds(len(rows)):
        first, second = rows[lower], rows[upper]
        swaps = _precedes(second, first)
        rows[lower], rows[upper] = choose(swaps, second, first), choose(swaps, first, second)
    return result


@handles
def _argsort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    """Equals keep their order."""
    a = traced(a)
    values = a.ravel() if axis is None else np.moveaxis(a, axis, -1)
    if not (stable or kind in ("stable", "mergesort")):
        recording_tape().doubt('NumPy puts equal values in any order, unless kind="stable"')
    require_room(values.size * values.shape[-1])
    own, other, places = values[..., :, None], values[..., None, :], np.arange(values.shape[-1])
    is_before = choose(places < places[:, None], ~_precedes(own, other), _precedes(other, own))
    ranks = is_before.sum(-1)
    order = choose(ranks[..., None, :] == places[:, None], places, 0).sum(-1)
    return np.moveaxis(as_index(order, len(places)), -1, axis or 0)


@handles
def _quantile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a, shares = traced(a), np.asarray(constants_in(q, "only a fixed quantile can be traced"))
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("a quantile must be from 0 to 1")
    axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    rows: Any = np.moveaxis(a.astype(float), axes, range(len(axes)))
    rows = _sort(rows.reshape(-1, *rows.shape[len(axes) :]), 0)
    places = (len(rows) - 1) * shares
    below, above = rows[np.floor(places).astype(int)], rows[np.ceil(places).astype(int)]
    beyond = np.reshape(places % 1, shares.shape + (1,) * (rows.ndim - 1))
    between = choose(beyond == 0, below, (1 - beyond) * below + beyond * above)
    found = choose(np.isnan(rows[-1]), np.nan, choose(below == above, below, between))
    return np.expand_dims(found, [shares.ndim + axis for axis in axes]) if keepdims else found


@handles
def _percentile(a: Any, q: Any, axis: Any = None, **options: Any) -> Any:
    return _quantile(a, np.divide(q, 100), axis, **options)


@handles
def _median(a: Any, axis: Any = None, **options: Any) -> Any:
    return _quantile(a, 0.5, axis, **options)


@handles
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    edges, values = traced(a), traced(traced(v)[..., None])
    is_passed = _precedes(edges, values) if side == "left" else ~_precedes(values, edges)
    return as_index(is_passed.sum(-1), len(edges) + 1)


@handles
def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    edges, side = traced(bins), "left" if right else "right"
    places = _searchsorted(edges, x, side)
    return choose(edges[0] > edges[-1], len(edges) - places, places)


@handles
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = (traced(values).astype(float) for values in (x, xp, fp))
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise Misuse("np.interp needs as many values in fp as there are points in xp")
    found = choose(x >= xp[-1], fp[-1], x)
    if len(xp) > 1:
        piece = _searchsorted(xp[1:-1], x, "right")
        slopes = traced(np.diff(fp) / np.diff(xp))
        found = choose(x < xp[-1], slopes[piece] * (x - xp[piece]) + fp[piece], found)
    found = choose(x > xp[-1], fp[-1] if right is None else right, found)
    return choose(x < xp[0], fp[0] if left is None else left, found)
