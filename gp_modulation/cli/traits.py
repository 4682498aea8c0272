"""`gpmod traits`."""

from argparse import Namespace

from gp_modulation.cli.common import query_of
from gp_modulation.experiments.kind import Output
from gp_modulation.experiments.registry import kind_for
from gp_modulation.parallel.team import Team


def command(arguments: Namespace, team: Team) -> None:
    query = query_of(arguments)
    kind_for(query).traits(query, Output(arguments.json, arguments.plot), team)
