"""`gpmod study`."""

from argparse import Namespace
from typing import Any

from gp_modulation.cli.common import changes, progress, varied
from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.experiments import jobs
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import print_table
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.loop import how_to_resume
from gp_modulation.runs.study import LABELS, Study


def command(arguments: Namespace, team: Team) -> None:
    grid = varied(arguments)
    for key in sorted({"seed", "experiment"} & set(grid)):
        raise InputError(f"cannot vary '{key}' over '{','.join(grid[key])}'")
    if "seed" in changes(arguments):
        raise InputError("a study takes its seeds from --seeds, not from --set")
    plan = arguments.config, changes(arguments), grid, arguments.seeds, arguments.out
    conduct(team.lead(lambda: jobs.plan_study(*plan)), team, arguments.resume)


def conduct(study: Study, team: Team, resume: bool) -> None:
    with progress("runs", team, every=True) as show:
        summary = study.conduct(
            team,
            resume,
            lambda done, total, row: show(done, total, f"{row['path']} {row['state']}"),
        )
    print_summary(summary)
    runs = summary["runs"]
    failures = [f"{row['path']}: {row['error']}" for row in runs if row["state"] == "failed"]
    if any(row["state"] not in ("finished", "failed") for row in runs):
        raise Stopped(f"stopped by {team.halt.reason or 'a signal'}; {how_to_resume(study.path)}")
    if failures:
        raise Failure("\n".join([f"{len(failures)} of {len(runs)} runs failed", *failures]))


def _cell(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:+.2%}" if key == "gap" else f"{value:.4g}"
    return "-" if value is None else str(value)


def print_summary(summary: Record) -> None:
    runs = summary["runs"]
    keys = list(dict.fromkeys(key for row in runs for key in row if key not in LABELS))
    rows = ([row["path"], row["state"], *(_cell(k, row.get(k)) for k in keys)] for row in runs)
    print_table(["run", "state", *keys], rows)
    print()
    for condition in summary["conditions"]:
        parts = [f"{condition['finished']} of {len(summary['seeds'])} finished"]
        parts += [f"{count} {key}" for key, count in condition["counts"].items()]
        parts += [f"median {key} {_cell(key, v)}" for key, v in condition["medians"].items()]
        print(f"{condition['name'] or 'all runs'}: {', '.join(parts)}")
