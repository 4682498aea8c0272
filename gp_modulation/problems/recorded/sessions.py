"""Some sessions, ready to be replayed side by side."""

from typing import NamedTuple, Self

import numpy as np

from gp_modulation.numerics.streams import bits


class Sessions(NamedTuple):
    """From the longest down, so that those in neighbouring lanes end at about the same time."""

    rows: np.ndarray
    """Of the recordings: all trials of the first session, and then all of the next."""
    is_scored: np.ndarray
    """For each of those. The others are only replayed, for what the learner makes of them."""
    starts: np.ndarray
    """Where each session begins in `rows`, and where the last ends."""
    subjects: np.ndarray
    """By session."""

    @classmethod
    def of(
        cls, sessions: np.ndarray, subjects: np.ndarray, replayed: np.ndarray, scored: np.ndarray
    ) -> Self:
        """All four have an entry for each row. A session ends with its last scored trial."""
        last = np.full(sessions[-1] + 1, -1)
        np.maximum.at(last, sessions[scored], np.flatnonzero(scored))
        rows = np.flatnonzero(replayed & (np.arange(len(sessions)) <= last[sessions]))
        starts = np.append(np.flatnonzero(np.diff(sessions[rows], prepend=-1)), len(rows))
        in_order = cls(rows, scored[rows], starts, subjects[rows[starts[:-1]]])
        return in_order.take(np.argsort(-in_order.lengths, kind="stable"))

    @property
    def size(self) -> int:
        return len(self.subjects)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def trials(self) -> int:
        """How many are scored."""
        return int(np.count_nonzero(self.is_scored))

    def by_trial(self, values: np.ndarray) -> np.ndarray:
        """From a value for each session to one for each entry of `rows`."""
        return np.repeat(values, self.lengths)

    def take(self, places: np.ndarray) -> Self:
        lengths = self.lengths[places]
        starts = np.append(0, np.cumsum(lengths))
        entries = np.arange(starts[-1]) + np.repeat(self.starts[places] - starts[:-1], lengths)
        return type(self)(
            self.rows[entries], self.is_scored[entries], starts, self.subjects[places]
        )

    def sample(self, key: np.uint64, count: int, first: int = 0) -> Self:
        """So many from `first` on, in the key's shuffled and endless round. Or all, once each."""
        if count >= self.size:
            return self
        shuffled = np.argsort(bits.py_func(np.uint64(key), np.arange(self.size)), kind="stable")
        return self.take(np.sort(shuffled[np.arange(first, first + count) % self.size]))

    def rows_at(self, age: int) -> np.ndarray:
        """Each session's row. Birth meets the first, and one that has ended stays at its last."""
        return self.rows[self.starts[:-1] + np.clip(age - 1, 0, self.lengths - 1)]
