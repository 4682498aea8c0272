"""`gpmod resume`."""

from argparse import Namespace

from gp_modulation.api import jobs
from gp_modulation.api.kinds import settings_in
from gp_modulation.cli import run, study
from gp_modulation.cli.common import changes
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory, holds_study


def command(arguments: Namespace, team: Team) -> None:
    path, asked = arguments.directory, changes(arguments)
    if team.lead(lambda: holds_study(path)):
        if asked.pop("seed", None) is not None:
            warn_of_ignored(["--set seed"], "a study's seeds are those of gpmod study --seeds")
        study.conduct(team.lead(lambda: jobs.reopen_study(path, asked)), team, resume=True)
    else:
        settings = team.lead(lambda: settings_in(path, RunDirectory(path).written_table(), asked))
        run.conduct(settings, path, team, resume=True)
