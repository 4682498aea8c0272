"""What can be asked about rules. The Python functions and the commands both come here."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gp_modulation.analysis.ancestry import Milestone, ancestors, milestones
from gp_modulation.analysis.lesions import Traits
from gp_modulation.api.kinds import kind_of, run_settings
from gp_modulation.api.query import Query, entries_of, given_settings
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.cautions import (
    true_scores,
    warn_of_caveats,
    warn_of_rounding,
    warn_of_unlike_tasks,
)
from gp_modulation.evolution.entries import Entry, traits_of
from gp_modulation.evolution.reading import Choice, stored_text
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.evolution.tuning import TunedEntry, known_entries, tuned_entries
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded.results import RecordedResult
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.scoring.score import Score
from gp_modulation.search.simplify import Simplified, simplify


def scores(
    entries: Sequence[Entry], team: Team, reference: bool = False, in_haste: bool = False
) -> list[Score]:
    """A caller is in haste if it may ask again and again, as a user's own search does."""
    warn_of_unlike_tasks(entries)
    found = true_scores(entries, team, reference, in_haste)
    if not (in_haste or reference):
        warn_of_caveats(entries, found)
    return found


def traits(entries: Sequence[Entry], team: Team) -> list[Traits]:
    warn_of_unlike_tasks(entries)
    warn_of_rounding(entries)
    return traits_of(entries, team)


def traits_as_json(entry: Entry, found: Traits) -> dict[str, Any]:
    return {"rule": entry.label, **found.as_json(), "task": entry.settings.task_table}


def simplified(entry: Entry, tolerance: float, team: Team) -> Simplified:
    warn_of_rounding([entry])
    return simplify(entry.formula(), entry.settings.scorer(team), tolerance, entry.settings.seed)


def tunings(query: Query, team: Team) -> list[TunedEntry]:
    """Of the query's rules or, if it has none, of its task's known programs."""
    has_rules = query.rules or query.file
    entries = entries_of(query) if has_rules else known_entries(given_settings(query))
    tuned = tuned_entries(entries, team)
    found = scores([*entries, *tuned], team)
    return list(map(TunedEntry, entries, tuned, found[: len(entries)], found[len(entries) :]))


def stored_run(path: str | Path, team: Team) -> StoredRun:
    directory = RunDirectory(path)
    if not isinstance(settings := run_settings(directory), ProgramSettings):
        raise InputError(f"{path} is not a run of programs, so it holds no rule")
    return StoredRun(directory, settings, team)


def recorded_result(path: str | Path) -> RecordedResult:
    directory = RunDirectory(path)
    if kind_of(directory.table()).settings.result_record is not RecordedResult:
        raise InputError(f"{path} is not a run on recordings, so it has no subjects")
    if not (result := directory.result(RecordedResult)):
        raise InputError(f"{path} has not finished, so it has no table of subjects yet")
    return result


def ancestry(run: StoredRun, choice: Choice) -> tuple[list[Milestone], int]:
    """The ancestors that are worth a look, and how many there are in all."""
    if not run.history:
        raise InputError(f"{run.directory.path} has no history, so its ancestry is not known")
    program = run.parse(stored_text(run.directory, choice, as_evolved=True))
    generation = run.history[choice if isinstance(choice, int) else -1].generation
    line = list(ancestors(program, generation, run.population))[::-1]
    return milestones(line, run.scorer, run.settings.seed), len(line)
