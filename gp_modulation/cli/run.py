"""`gpmod run`."""

from argparse import Namespace
from pathlib import Path

from gp_modulation.api.jobs import plan_run
from gp_modulation.api.kinds import kind_named, load_settings
from gp_modulation.cli.common import changes, progress
from gp_modulation.cli.terminal import print_ending, print_next_steps
from gp_modulation.parallel.team import Team
from gp_modulation.runs.settings import RunSettings


def command(arguments: Namespace, team: Team) -> None:
    settings = team.lead(lambda: load_settings(arguments.config, changes(arguments)))
    conduct(settings, arguments.out, team, arguments.resume)


def conduct(settings: RunSettings, out: Path | None, team: Team, resume: bool) -> None:
    with progress(settings.step_name, team) as show:
        job = plan_run(settings, out, team, resume)
        result = job.conduct(team, resume, show)
    if team.rank == 0:
        ending = kind_named(settings.experiment).ending(settings, result, Team(team.threads))
        print_ending(ending)
        print_next_steps(job.path, ending.advice)
