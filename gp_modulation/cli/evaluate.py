"""`gpmod evaluate`."""

from argparse import Namespace

from gp_modulation.cli.common import query_of, varied
from gp_modulation.experiments.kind import EvaluateOptions
from gp_modulation.experiments.registry import kind_for
from gp_modulation.parallel.team import Team


def command(arguments: Namespace, team: Team) -> None:
    query = query_of(arguments)
    options = EvaluateOptions(
        arguments.json, arguments.plot, arguments.reference, arguments.transfer, varied(arguments)
    )
    kind_for(query).evaluate(query, options, team)
