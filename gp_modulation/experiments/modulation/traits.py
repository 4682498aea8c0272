"""`gpmod traits` for the perceptron's rules."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import Output, Query, warn_of_ignored
from gp_modulation.experiments.modulation.experiment import Modulation
from gp_modulation.experiments.programs.cautions import (
    warn_of_rounding,
    warn_of_search_settings,
    warn_of_unlike_tasks,
)
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.experiments.programs.output import check_plot_first, task_table
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS, Lesions, lesion
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.report.terminal import print_json, print_table
from gp_modulation.runs.experiment import Record

_AT_ONCE = 32


def trait_records(entries: Sequence[Entry], team: Team) -> list[Record]:
    for entry in entries:
        if not entry.program:
            raise InputError(f"'{entry.label}' is not a program, so it cannot be lesioned")
    warn_of_unlike_tasks(entries)
    warn_of_rounding(Modulation, entries)
    found: dict[int, Lesions] = {}
    for places in by_task(entries):
        settings = entries[places[0]].settings
        evaluator, key = Modulation.scorer(settings, team), derive_key(settings.seed, "traits")
        for start in range(0, len(places), _AT_ONCE):
            some = places[start : start + _AT_ONCE]
            programs = [entries[place].program for place in some]
            found |= zip(some, lesion(programs, evaluator, key), strict=True)
    return [
        {"rule": entry.label, **{t: found[place].uses(t) for t in TRAITS}, **asdict(found[place])}
        | {"task": task_table(entry.settings)}
        for place, entry in enumerate(entries)
    ]


def print_traits(query: Query, output: Output, team: Team) -> None:
    entries = Modulation.entries(query)
    warn_of_search_settings(query)
    warn_of_ignored({"task.replicas"} & set(query.changes), "lesions choose their own replicas")
    if output.plot and all(entry.program for entry in entries):
        _plot_recovery(entries, output.plot, team)
    rows = trait_records(entries, team)
    if output.as_json:
        print_json(rows)
        return
    for places in by_task(entries):
        print(entries[places[0]].settings.task_text)
        print_table(["rule", *TRAITS, "best fixed |J|"], (_cells(rows[place]) for place in places))
        print()
    print(f"In brackets, how cost changes without the trait; over {THRESHOLD:+.0%} is a yes.")


def _cells(row: Record) -> list[str]:
    verdicts = [f"{'yes' if row[t] else 'no'} ({row[f'{t}_ratio'] - 1:+.1%})" for t in TRAITS]
    length = f"{row['best_length']:.3g}" if row["best_length"] else "-"
    return [shortened(row["rule"]), *verdicts, length]


def _plot_recovery(entries: list[Entry], path: Path, team: Team) -> None:
    from gp_modulation.experiments.modulation.rule_figures import recovery_figure
    from gp_modulation.report.curves import save_picture

    if len(entries) > 1:
        raise InputError("--plot draws one rule")
    check_plot_first(path, 1, team)
    task, seed = entries[0].settings.longest_task, entries[0].settings.seed
    recovered = recovery(entries[0].program, task, derive_key(seed, "recovery"), team)
    team.lead(lambda: save_picture(path, recovery_figure(recovered)))
