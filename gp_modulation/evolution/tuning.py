"""The rules that a command is about, with their numbers tuned."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.evolution.entries import Entry, by_task
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.printers import infix, program_text
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.score import Score
from gp_modulation.search.tunable import MOST_NUMBERS, tunable
from gp_modulation.search.tuning import tuned, with_rates


class TunedEntry(NamedTuple):
    """A rule as given and as tuned. Both scores are from the lives that `evaluate` takes."""

    given: Entry
    tuned: Entry
    before: Score
    after: Score

    def as_json(self) -> dict[str, Any]:
        given = {"rule": self.given.label or infix_of(self.given), **self.before.as_json()}
        return {"rule": infix_of(self.tuned), **self.after.as_json(), "given": given}


def infix_of(entry: Entry) -> str:
    return program_text(entry.program, entry.settings.run_language, infix)


def known_entries(settings: ProgramSettings) -> list[Entry]:
    if not (known := settings.learner.known):
        raise InputError("this task has no known program to tune, so give a rule")
    return [Entry(name, program, settings) for name, program in known.items()]


def _check(entry: Entry) -> None:
    count, name = (
        len(tunable(with_rates(entry.formula()))),
        shortened(entry.label or infix_of(entry)),
    )
    if count > MOST_NUMBERS:
        raise InputError(
            f"'{name}' has {count:,} numbers, and at most {MOST_NUMBERS} can be tuned; "
            "simplify it first"
        )


def tuned_entries(entries: Sequence[Entry], team: Team) -> list[Entry]:
    """By the search's scorer, so any rows that are held out stay unseen."""
    for entry in entries:
        _check(entry)
    found = list(entries)
    for places in by_task(entries):
        settings, programs = entries[places[0]].settings, [entries[p].program for p in places]
        programs = tuned(settings.scorer(team), programs, derive_key(settings.seed, "tune"))
        for place, program in zip(places, programs, strict=True):
            entry = entries[place]._replace(program=program)
            found[place] = entry._replace(label=infix_of(entry))
    return found
