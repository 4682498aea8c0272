"""`gpmod new`."""

import shlex
from argparse import Namespace

from gp_modulation.parallel.team import Team
from gp_modulation.problems.starter import write_starter


def command(arguments: Namespace, team: Team) -> None:
    team.lead(lambda: write_starter(arguments.file, arguments.like))
    print(
        f"Wrote {arguments.file}. Edit it, and then: gpmod run {shlex.quote(str(arguments.file))}"
    )
