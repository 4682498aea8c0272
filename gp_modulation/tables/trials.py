"""A table with a row for each trial, put in order: by subject, by session, and by time."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.tables.cells import folded, readings
from gp_modulation.tables.reader import Table

if TYPE_CHECKING:
    from pandas import Series

_USUAL_NAMES = {"subject": "subject", "session": "session", "order": "trial"}
_DIGITS = re.compile(r"(\d+)")
_LARGEST_WHOLE = 2**53


class Column(NamedTuple):
    """One column as code sees it."""

    values: np.ndarray
    """A text stands as its place among the levels. A gap holds some other row's value."""
    levels: Sequence[Any]
    is_gap: np.ndarray

    @property
    def is_text(self) -> bool:
        return isinstance(self.levels[0], str)

    def take(self, rows: np.ndarray) -> "Column":
        """Its levels are those that these rows have."""
        values, is_gap = self.values[rows], self.is_gap[rows]
        present = np.unique(values if is_gap.all() else values[~is_gap])
        if not self.is_text:
            return Column(values, present.tolist(), is_gap)
        places = np.where(is_gap, 0, np.searchsorted(present, values))
        return Column(places, [self.levels[place] for place in present], is_gap)


class Ranks(NamedTuple):
    """A column that says whose row it is, or when."""

    places: np.ndarray
    """Each row's, among the names."""
    names: list[str]


class Trials(Mapping[str, Column]):
    """The columns by name, in any letter case. All arrays have the rows in the order of replay."""

    def __init__(
        self, table: Table, subject: str, session: str, order: str, missing: Sequence[Any]
    ) -> None:
        """An empty name stands for the usual one. Only a subject's column must exist then."""
        if not table.names:
            raise InputError("its first row should name the columns, such as subject and trial")
        self._table, self._read = table, dict[int, Column]()
        self._missing = _missing_by_column(table, missing)
        given = {"subject": subject, "session": session, "order": order}
        self.keys_by_role = {role: _key_column(table, role, given[role]) for role in given}
        subjects, sessions, times = (_ranks(table, *key) for key in self.keys_by_role.items())
        self._rows = np.lexsort((times.places, sessions.places, subjects.places))
        self.subjects, self.sessions = (
            one._replace(places=one.places[self._rows]) for one in (subjects, sessions)
        )
        if self.keys_by_role["order"] is not None:
            self._refuse_twins(times.places[self._rows])

    def _refuse_twins(self, times: np.ndarray) -> None:
        steps = np.diff([self.subjects.places, self.sessions.places, times])
        for first in np.flatnonzero(~steps.any(axis=0))[:1]:
            one, other = self._table.cells.index[self._rows[first : first + 2]]
            used = [column for column in self.keys_by_role.values() if column is not None]
            raise InputError(
                f"{'lines' if self._table.is_file else 'rows'} {one} and {other} have the same "
                f"{' and '.join(map(self._table.called, used))}. If the count starts again in each "
                "block or day, name that column as task.session; if a row is there twice, drop one"
            )

    def __len__(self) -> int:
        return len(self._table.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.names.values())

    def __getitem__(self, name: str) -> Column:
        if (place := self._table.named(name)) not in self._read:
            missing = [*self._missing.get(None, ()), *self._missing.get(place, ())]
            self._read[place] = _column(self._table, place, missing).take(self._rows)
        return self._read[place]

    def as_written(self, name: str) -> Column:
        """Without the further values that mean a gap."""
        return _column(self._table, self._table.named(name), ()).take(self._rows)


def _key_column(table: Table, role: str, name: str) -> int | None:
    usual = _USUAL_NAMES[role]
    if not name and role != "subject" and usual not in map(folded, table.names.values()):
        _refuse_near_miss(table, role)
        return None
    try:
        return table.named(name or usual)
    except InputError as error:
        raise InputError(f"{error}\ntask.{role} names the column that gives the {role}") from None


def _refuse_near_miss(table: Table, role: str) -> None:
    """To pass over `session_id` would join a subject's sessions into one, without a word."""
    usual = _USUAL_NAMES[role]
    spelling = re.compile(rf"(n|i|num)?[ _.]?{usual}s?[ _.]?(id|no|nr|num|number|index|idx|n|#)?")
    for name in table.names.values():
        if spelling.fullmatch(folded(name)):
            raise InputError(
                f"no column is called {usual!r}, but one is called {name!r}. If that gives the "
                f"{role}, name it as task.{role}; if not, rename it"
            )


def _missing_by_column(table: Table, missing: Sequence[Any]) -> dict[int | None, list[str]]:
    """ "choice = -1" holds for that column alone. The rest stand under None."""
    found: dict[int | None, list[str]] = {}
    for entry in map(str, missing):
        name, equals, value = entry.rpartition("=")
        found.setdefault(table.named(name) if equals else None, []).append(value.strip())
    return found


def _column(table: Table, place: int, missing: Sequence[str]) -> Column:
    cells = _without(table, place, missing)
    is_gap = cells.isna().to_numpy()
    if is_gap.all():
        raise InputError(f"the column {table.called(place)} has nothing but gaps")
    if cells.dtype.kind not in "biuf":
        places, names = _text_places(cells, sorted)
        return Column(np.maximum(places, 0), names, is_gap)
    values = cells.to_numpy(float, na_value=np.nan).copy()
    for row in cells.index[np.isinf(values)]:
        raise InputError(f"{table.place(row, place)} is infinite")
    values[is_gap] = values[~is_gap][0]
    if (values % 1 == 0).all() and abs(values).max() < _LARGEST_WHOLE:
        values = values.astype(np.int64)
    return Column(values, np.unique(values).tolist(), is_gap)


def _without(table: Table, place: int, missing: Sequence[str]) -> "Series":
    """With gaps for these values. Then a column of numbers and "timeout" is one of numbers."""
    cells = table.cells[place]
    numbers = [number for text in missing for number in readings(text).values()]
    if cells.dtype.kind in "biuf":
        return cells.mask(cells.isin(numbers)) if numbers else cells
    words, texts = set(map(folded, missing)), cells.dropna().unique()
    texts = [text for text in texts if folded(text) not in words]
    found = {text: list(readings(text).values()) for text in texts}
    kept = [text for text in texts if not set(found[text]) & set(numbers)]
    odd, plain = ([text for text in kept if bool(found[text]) == it] for it in (False, True))
    if odd and plain:
        raise InputError(
            f"{table.place(cells.index[cells == odd[0]][0], place)}: {odd[0]!r:.40} stands among "
            f"the numbers of {table.called(place)}. If it means a gap, add it to task.missing"
        )
    if odd:
        return cells.where(cells.isin(kept))
    return cells.map({text: found[text][0] for text in kept}).astype(float)


def _text_places(
    cells: "Series", ordered: Callable[[list[str]], list[str]]
) -> tuple[np.ndarray, list[str]]:
    """Texts that differ only in case or spaces are one. A gap has the place −1."""
    texts = sorted(cells.dropna().unique(), reverse=True)
    spellings = {folded(text): text for text in texts}
    places = {key: place for place, key in enumerate(ordered(list(spellings)))}
    coded = cells.map({text: places[folded(text)] for text in texts})
    return coded.astype(float).fillna(-1).to_numpy(np.int64), [spellings[key] for key in places]


def _ranks(table: Table, role: str, place: int | None) -> Ranks:
    if place is None:
        count = len(table.cells)
        return Ranks(np.arange(count) if role == "order" else np.zeros(count, np.int64), ["1"])
    cells = table.cells[place]
    for row in cells.index[cells.isna()][:1]:
        raise InputError(f"{table.place(row, place)}: every row needs its {table.called(place)}")
    if cells.dtype.kind in "biuf":
        numbers, places = np.unique(cells.to_numpy(), return_inverse=True)
        return Ranks(places, [str(number).removesuffix(".0") for number in numbers.tolist()])

    def ordered(texts: list[str]) -> list[str]:
        if role != "subject" and (dates := _by_date(texts, table.called(place))):
            return dates
        if role == "order" and len({_DIGITS.sub("0", text, count=1) for text in texts}) > 1:
            raise InputError(
                f"the column {table.called(place)} should give the order of the trials, but it "
                f"holds text such as {texts[0]!r:.40}; give numbers or times"
            )
        return sorted(texts, key=_naturally)

    return Ranks(*_text_places(cells, ordered))


def _naturally(text: str) -> tuple[list[Any], str]:
    """So that rat2 comes before rat10."""
    parts = _DIGITS.split(text)
    return [int(part[:100]) if place % 2 else part for place, part in enumerate(parts)], text


def _by_date(texts: list[str], column: str) -> list[str]:
    """Empty unless all are dates or times."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    spelt, orders = pd.Index(texts).str.upper(), set()
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(spelt[0], dayfirst=first) for first in (False, True)]
    if re.match(r"\d{4}\W", spelt[0]):  # nobody writes the year, the day and the month
        guesses = ["ISO8601", guesses[0]]
    for form in filter(None, [*guesses, "%H:%M:%S", "%H:%M:%S.%f"]):
        times = pd.to_datetime(spelt, format=form, errors="coerce", utc=True)
        if not times.hasnans:
            orders.add(tuple(times.argsort(kind="stable").tolist()))
    if len(orders) > 1:
        raise InputError(
            f"in the column {column}, a date such as {texts[0]!r:.40} could begin with the day or "
            "with the month; write the year first"
        )
    return [texts[place] for order in orders for place in order]
