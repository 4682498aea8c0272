"""Whose each recorded trial is, and which trials are held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from gp_modulation.common.caching import cached_property
from gp_modulation.common.errors import InputError
from gp_modulation.numerics.streams import bits, derive_key
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.records import Count, Record
from gp_modulation.tables.split import held_out_places, row_prints

NEVER = -1
"""The fold of a trial that no search holds out."""
_ARRAYS = ("subjects", "sessions", "folds", "prints")


class Found(Record):
    """What the reading of the recordings found, besides the trials."""

    names: list[str]
    """Of the subjects."""
    columns: list[str]
    """A few words on each that the problem reads."""
    skipped: dict[str, Count]
    """How many trials have a gap, by the first column that has one."""
    log_loss: bool


class Parts(NamedTuple):
    """The trials of one search, by what they serve for."""

    fitted: Sessions
    """The group's numbers, and any personal ones, are fitted to these."""
    newcomers: Sessions
    """The first halves of the subjects who have no trials there, for their personal numbers."""
    scored: Sessions


@dataclass(frozen=True, eq=False)
class Design:
    """The arrays have an entry for each trial, in the order of replay."""

    subjects: np.ndarray
    """Places among the names."""
    sessions: np.ndarray
    """Counted through all subjects."""
    folds: np.ndarray
    """The search that holds the trial out."""
    prints: np.ndarray
    """A hash, by which the trial is known in another file."""
    found: Found

    def pack(self) -> Arrays:
        text = np.frombuffer(self.found.model_dump_json().encode(), np.uint8)
        return {name: getattr(self, name) for name in _ARRAYS} | {"found.json": text}

    @classmethod
    def unpack(cls, arrays: Arrays) -> Self:
        try:
            found = Found.model_validate_json(arrays["found.json"].tobytes())
            subjects, sessions, folds, prints = np.array([arrays[n] for n in _ARRAYS], np.int64)
            steps = np.diff([subjects, sessions], prepend=-1)
            is_sound = np.isin(steps, (0, 1)).all() and subjects[-1] + 1 == len(found.names)
        except (KeyError, IndexError, ValueError, ValidationError):
            is_sound = False
        if not is_sound:
            raise InputError("the stored problem is damaged: it does not say whose its trials are")
        return cls(subjects, sessions, folds, prints, found)

    @cached_property
    def units(self) -> np.ndarray:
        """What an error is over: each trial's subject or, if there is only one, its session."""
        return self.subjects if len(self.found.names) > 1 else self.sessions

    @cached_property
    def holds_out(self) -> bool:
        return bool((self.folds != NEVER).any())

    def is_scored(self, fold: int, is_personal: bool) -> np.ndarray:
        """With nothing held out, all trials are."""
        if not self.holds_out:
            return np.ones(len(self.folds), bool)
        is_held_out = self.folds == fold
        if is_personal:
            return is_held_out & ~self._first_halves(self._of_newcomers(fold))
        return is_held_out

    def searched(self, fold: int) -> Sessions:
        """Held-out trials are not even replayed."""
        return self._sessions(self.folds != fold, self.folds != fold)

    def parts(self, fold: int, is_personal: bool) -> Parts:
        everything = np.ones(len(self.folds), bool)
        halves = self._first_halves(self._of_newcomers(fold))
        scored = self._sessions(everything, self.is_scored(fold, is_personal))
        return Parts(self.searched(fold), self._sessions(halves, halves), scored)

    def searched_by(self, earlier: "Design") -> np.ndarray:
        """Which of these trials the first search of that design saw, under whatever names.

        The first few trials of two sessions are often alike, so the whole session must be there.
        """
        lasts = np.flatnonzero(np.diff(self.sessions, append=-1))
        is_there = np.isin(self.prints[lasts], earlier.prints)[self.sessions]
        return is_there & np.isin(self.prints, earlier.prints[earlier.folds != 0])

    def _sessions(self, replayed: np.ndarray, scored: np.ndarray) -> Sessions:
        return Sessions.of(self.sessions, self.subjects, replayed, scored)

    def _of_newcomers(self, fold: int) -> np.ndarray:
        """The trials of the subjects who are held out whole."""
        return np.bincount(self.subjects, self.folds != fold)[self.subjects] == 0

    def _first_halves(self, among: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.subjects, among).astype(int)
        place = np.cumsum(among) - (np.cumsum(counts) - counts)[self.subjects]
        return among & (place <= counts[self.subjects] // 2)


def folds_of(count: int, share: float, folds: int) -> np.ndarray:
    """For each of so many subjects or sessions, the search that holds it out.

    As for a table's rows, this is the same for every seed, and neighbours go to different folds.
    An error needs two that are held out, so there are two wherever as many are left to search.
    """
    if folds > 1:
        chance = bits.py_func(derive_key(0, "folds"), np.arange(count))
        return np.argsort(np.lexsort((chance, np.arange(count) // folds))) % folds
    is_held_out = held_out_places(count, share if count > 1 else 0)
    if is_held_out.sum() == 1 and count >= 4:
        is_held_out[(is_held_out.argmax() + count // 2) % count] = True
    return np.where(is_held_out, 0, NEVER)


def prints_of(sessions: np.ndarray, values: Sequence[np.ndarray]) -> np.ndarray:
    """For each trial, a hash of all that its session has held up to it."""
    starts = np.flatnonzero(np.diff(sessions, prepend=-1))
    ages = np.arange(len(sessions)) - starts[sessions]
    own = row_prints(dict(enumerate([ages, *values])))
    sums = np.cumsum(own)  # it wraps round
    return (sums - (sums - own)[starts][sessions]).view(np.int64)
