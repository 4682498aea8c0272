"""`np.linalg` for small matrices, or stacks of them."""

from functools import partial
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    HANDLERS,
    VIEWING,
    Traced,
    choose,
    handles,
    require,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import require_room


@handles
def _linalg_norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x, over = traced(x).astype(float), {"axis": axis, "keepdims": keepdims}
    of_matrices = np.size(axis) == 2 or (axis is None and x.ndim > 1)
    if ord is None or ord == ("fro" if of_matrices else 2):
        return np.sqrt((x * x).sum(**over))
    if of_matrices:
        raise Misuse("of a matrix's norms only the default one can be traced")
    if ord in (np.inf, -np.inf):
        return abs(x).max(**over) if ord > 0 else abs(x).min(**over)
    return (abs(x) ** ord).sum(**over) ** (1 / ord) if ord else (x != 0).sum(**over) * 1.0


def _square(a: Any) -> Traced:
    matrices = traced(a).astype(float)
    if matrices.ndim < 2 or matrices.shape[-1] != matrices.shape[-2]:
        raise np.linalg.LinAlgError(f"an array of the shape {matrices.shape} is no square matrix")
    require_room(matrices.size * matrices.shape[-1])
    return matrices


def _eliminated(rows: Traced) -> tuple[Traced, Any]:
    """Gauss's elimination, with the largest pivots. Also gives −1 if it swapped rows oddly often.

    What lies below the diagonal should be 0, and is left as it is.
    """
    size, parity = rows.shape[-2], traced(1.0)
    for column in range(size):
        pivot = rows[..., column, column:]
        for row in range(column + 1, size):
            other = rows[..., row, column:]
            swaps = traced(abs(other[..., :1]) > abs(pivot[..., :1]))
            pivot[...], other[...] = choose(swaps, other, pivot), choose(swaps, pivot, other)
            parity = choose(swaps[..., 0], -parity, parity)
        below = rows[..., column + 1 :, column:]
        factors = choose(pivot[..., :1] == 0, 0, below[..., 0] / pivot[..., :1])
        below[..., 1:] -= factors[..., None] * pivot[..., None, 1:]
    return rows, parity


def _pivots(rows: Traced) -> Any:
    return np.diagonal(rows, axis1=-2, axis2=-1)


@handles
def _linalg_solve(a: Any, b: Any) -> Any:
    a, b = _square(a), traced(b)
    if b.ndim == 1:
        return _linalg_solve(a, b[:, None])[..., 0]
    size, stack = a.shape[-1], np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    sides = [np.broadcast_to(side, stack + side.shape[-2:]) for side in (a, b)]
    rows, _ = _eliminated(traced(np.concatenate(sides, -1)))
    require(_pivots(rows) != 0, np.linalg.LinAlgError("Singular matrix"))
    solution = rows[..., size:].copy()
    for row in reversed(range(size)):
        solution[..., row, :] /= rows[..., row, row : row + 1]
        solution[..., :row, :] -= rows[..., :row, row : row + 1] * solution[..., row : row + 1, :]
    return solution


@handles
def _linalg_inv(a: Any) -> Any:
    return _linalg_solve(a, np.eye(_square(a).shape[-1]))


@handles
def _linalg_det(a: Any) -> Any:
    rows, parity = _eliminated(_square(a))
    return parity * _pivots(rows).prod(-1)


def cholesky(matrices: Any) -> tuple[Any, Any]:
    """A lower triangle L with L·Lᵀ equal to the matrix, and what the squares of its diagonal are.

    Where one of those is 0 but for rounding, L has a column of 0s. It serves real arrays too.
    """
    rest, size = matrices * 1.0, matrices.shape[-1]
    columns, squares = [], []
    for place in range(size):
        square = rest[..., place, place : place + 1]
        counts = square > 1e-12 * matrices[..., place, place : place + 1]
        column = rest[..., place] / np.sqrt(np.where(counts, square, 1))
        columns.append(np.where(np.arange(size) >= place, np.where(counts, column, 0), 0))
        squares.append(square)
        rest = rest - columns[-1][..., :, None] * columns[-1][..., None, :]
    return np.stack(columns, -1), np.concatenate(squares, -1)


@handles
def _linalg_cholesky(a: Any) -> Any:
    lower, squares = cholesky(_square(a))
    require(~(squares <= 0), np.linalg.LinAlgError("Matrix is not positive definite"))
    return lower


_LAST_AXES = {"axis1": -2, "axis2": -1}
HANDLERS["linalg.trace"] = partial(np.trace, **_LAST_AXES)
HANDLERS["linalg.diagonal"] = partial(np.diagonal, **_LAST_AXES)
for _name in ("cross", "matmul", "matrix_transpose", "outer", "tensordot", "vecdot"):
    HANDLERS[f"linalg.{_name}"] = getattr(np, _name)
VIEWING.update(("linalg.diagonal", "linalg.matrix_transpose"))
