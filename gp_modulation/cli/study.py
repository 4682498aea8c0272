"""`gpmod study`."""

from argparse import Namespace

from gp_modulation.cli.common import changes, print_next_steps, progress, report_step, varied
from gp_modulation.common.errors import Failure, InputError
from gp_modulation.experiments import jobs
from gp_modulation.experiments.registry import kind_of
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import measure_cell, measure_name, print_key, print_table
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.study import LABELS, Study, failures_in


def command(arguments: Namespace, team: Team) -> None:
    grid = varied(arguments)
    if "seed" in changes(arguments):
        raise InputError("a study takes its seeds from --seeds, not from --set")
    plan = arguments.config, changes(arguments), grid, arguments.seeds, arguments.out
    conduct(team.lead(lambda: jobs.plan_study(*plan, arguments.resume)), team, arguments.resume)


def conduct(study: Study, team: Team, resume: bool) -> None:
    with progress("runs", team, every=True) as show:
        summary = study.conduct(
            team,
            resume,
            lambda done, total, row: show(done, total, f"{row['path']} {row['state']}"),
        )
    print_summary(summary)
    study.check_complete(summary, team)
    if failures := failures_in(summary):
        raise Failure(failures)
    print(f"\nSaved in {study.path}")
    print_next_steps([report_step(study.path)])


def print_summary(summary: Record) -> None:
    runs = summary["runs"]
    keys = list(dict.fromkeys(key for row in runs for key in row if key not in LABELS))
    rows = (
        [row["path"], row["state"], *(measure_cell(k, row.get(k)) for k in keys)] for row in runs
    )
    print_table(["run", "state", *map(measure_name, keys)], rows)
    if keys:
        print_key(kind_of(summary["conditions"][0]["settings"]).measures_key)
    print()
    for condition in summary["conditions"]:
        parts = [f"{condition['finished']} of {len(summary['seeds'])} finished"]
        parts += [f"{count} {key}" for key, count in condition["counts"].items()]
        for key, median in condition["medians"].items():
            parts.append(f"median {measure_name(key)} {measure_cell(key, median)}")
        print(f"{condition['name'] or 'all runs'}: {', '.join(parts)}")
