"""`gpmod study`."""

from argparse import Namespace
from itertools import chain

from gp_modulation.api import jobs
from gp_modulation.api.kinds import kind_of
from gp_modulation.cli.common import changes, progress, varied
from gp_modulation.cli.terminal import print_key, print_next_steps, print_table
from gp_modulation.common.errors import Failure, InputError
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Table
from gp_modulation.report.tables import measure_cells
from gp_modulation.runs.records import Summary
from gp_modulation.runs.study import Study


def command(arguments: Namespace, team: Team) -> None:
    grid = varied(arguments)
    if "seed" in changes(arguments):
        raise InputError("a study takes its seeds from --seeds, not from --set")
    plan = arguments.config, changes(arguments), grid, arguments.seeds, arguments.out
    conduct(team.lead(lambda: jobs.plan_study(*plan, arguments.resume)), team, arguments.resume)


def conduct(study: Study, team: Team, resume: bool) -> None:
    with progress("runs", team, every=True) as show:
        summary = study.conduct(team, resume, show)
    print_summary(summary)
    study.check_complete(summary, team)
    if summary.failures:
        raise Failure(summary.failures)
    print_next_steps(study.path)


def print_summary(summary: Summary) -> None:
    cells = [{"run": r.path, "state": r.state} | measure_cells(r.measures) for r in summary.runs]
    headings = list(dict.fromkeys(chain(*cells)))
    print_table(Table("", headings, [[row.get(key, "-") for key in headings] for row in cells]))
    if any(run.measures for run in summary.runs):
        print_key(kind_of(summary.conditions[0].settings).settings.result_record.measures_key)
    print()
    for condition in summary.conditions:
        parts = [f"{condition.finished} of {len(summary.seeds)} finished"]
        parts += [f"{count} {key}" for key, count in condition.counts.items()]
        parts += [
            f"median {name} {cell}" for name, cell in measure_cells(condition.medians).items()
        ]
        print(f"{condition.name or 'all runs'}: {', '.join(parts)}")
