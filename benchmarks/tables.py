"""Reading a table, against pandas when it is told the file's layout."""

import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import Figure
from gp_modulation.tables.given import GivenTable

ROWS = 80_000


def _seconds(*works: Callable[[], object]) -> np.ndarray:
    """The best of several turns for each."""
    turns = [[timeit.timeit(w, timer=time.process_time, number=1) for w in works] for _ in range(9)]
    return np.min(turns, axis=0)


def _read(path: Path, view: str) -> object:
    """Anew each time, since a table keeps what it has read."""
    return getattr(GivenTable(path, Path(), "task.table"), view)()


def figures() -> Iterator[Figure]:
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(ROWS, 10))).add_prefix("x")
    mixed = numbers.mask(random.random(numbers.shape) < 0.01).assign(
        x8=random.choice(["red", "green", "blue"], ROWS), x9=random.choice(["yes", "no"], ROWS)
    )
    cases = [
        ("10 numbers of 17 digits", numbers, {}, "numbers"),
        ("10 numbers of 4 decimals", numbers.round(4), {}, "numbers"),
        ("the same with decimal commas", numbers.round(4), {"sep": ";", "decimal": ","}, "numbers"),
        ("8 such numbers with gaps, and 2 words", mixed.round(4), {}, "frame"),
        ("the same", mixed.round(4), {}, "labelled"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, frame, dialect, view in cases:
            frame.to_csv(path, index=False, **dialect)
            read = partial(_read, path, view)
            ours, theirs = _seconds(read, partial(pd.read_csv, path, **dialect))
            target = "within 3 times pandas" if view == "numbers" else ""
            measured = f"{ours:.2f} s, {ours / theirs:.1f} times `pandas.read_csv`"
            yield f"Tables: `{view}()` of {ROWS:,} rows, {name}", target, measured
