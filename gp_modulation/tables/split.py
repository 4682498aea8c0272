"""Which rows of a table are held out, and by what a run later knows the rows that it searched."""

from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.numerics.streams import bits, derive_key


def held_out_places(count: int, share: float) -> np.ndarray:
    """Whether each row is held out: at a share of 1/4, a random one of every four.

    The choice is the same for every seed, so that a study's runs can be compared. It does not look
    at the cells, and stays as it is when rows are appended.
    """
    is_held_out = np.zeros(count, bool)
    if not share:
        return is_held_out
    if count < 2:
        raise InputError("a table of one row has none to hold out; set task.held_out = 0")
    edges = np.floor(np.arange(int(share * count) + 2) / share + 1e-9).astype(np.uint64)
    chance = bits.py_func(derive_key(0, "held out"), np.arange(len(edges) - 1))
    places = edges[:-1] + chance % np.diff(edges)
    is_held_out[places[places < count]] = True
    if is_held_out.all() or not is_held_out.any():
        is_held_out[-1] = not is_held_out[-1]
    return is_held_out


class Split(NamedTuple):
    """A table's rows, in its order."""

    prints: np.ndarray
    """A hash of each."""
    is_held_out: np.ndarray

    def reused_from(self, earlier: "Split") -> int:
        """How many of the rows that give this split's scores the earlier one searched."""
        is_scored = self.is_held_out if self.is_held_out.any() else np.ones(len(self.prints), bool)
        if not (self.is_held_out.any() or earlier.is_held_out.any()):
            return 0  # neither claims to have new rows
        common = min(len(self.prints), len(earlier.prints))
        if np.array_equal(self.prints[:common], earlier.prints[:common]):
            return int((is_scored[:common] & ~earlier.is_held_out[:common]).sum())
        if 2 * len(np.unique(earlier.prints)) < len(earlier.prints):
            return 0  # where rows recur so often, two equal ones need not be the same
        searched, kept = earlier.prints[~earlier.is_held_out], earlier.prints[earlier.is_held_out]
        return int(np.isin(self.prints[is_scored], np.setdiff1d(searched, kept)).sum())


def row_prints(rows: Any) -> np.ndarray:
    """Of an array or a DataFrame. A whole number counts as the same decimal."""
    import pandas as pd

    cells = pd.DataFrame(rows)
    numeric = cells.select_dtypes(["number", "bool"]).columns
    cells = cells.astype(dict.fromkeys(numeric, float))
    return pd.util.hash_pandas_object(cells, index=False).to_numpy()
