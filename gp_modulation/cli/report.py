"""`gpmod report`."""

from argparse import Namespace

from gp_modulation.api.reports import write_report
from gp_modulation.cli.common import progress
from gp_modulation.common.errors import InputError
from gp_modulation.parallel.team import Team


def command(arguments: Namespace, team: Team) -> None:
    if team.ranks > 1:
        raise InputError("report works on one machine's cores: start it without a launcher")
    with progress("runs analysed", team) as show:
        print(write_report(arguments.directory, team, show, arguments.figures, arguments.names))
