"""`gpmod theory`."""

from argparse import Namespace

from gp_modulation.cli.common import query_of
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.kind import Output
from gp_modulation.experiments.modulation.theory import print_sights, print_theory
from gp_modulation.parallel.team import Team

_OF_RULES = ("rules", "file", "config", "set", "t", "recommended")


def command(arguments: Namespace, team: Team) -> None:
    output = Output(arguments.json, arguments.plot)
    if not arguments.sights:
        print_theory(query_of(arguments), arguments.t, output, team)
    elif any(getattr(arguments, name) for name in _OF_RULES):
        raise InputError("--sights is for the paper's task up to t = 100; it takes no other input")
    else:
        print_sights(output, team)
