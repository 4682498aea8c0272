"""`gpmod doctor`."""

from argparse import Namespace

from gp_modulation.cli.terminal import print_table
from gp_modulation.common.errors import Failure
from gp_modulation.parallel.diagnosis import examine_rank, faults, hints
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.self_test import self_test
from gp_modulation.report.contents import Table
from gp_modulation.runs.provenance import describe_start

_COLUMNS = ("host", "mpi", "threads", "cores", "memory", "cpu", "vector_bits", "cache", "self_test")


def command(arguments: Namespace, team: Team) -> None:
    reports = team.share(describe_start(team) | examine_rank(team) | self_test(team))
    rows = [[rank, *(r[column] or "none" for column in _COLUMNS)] for rank, r in enumerate(reports)]
    print_table(Table("", ["rank", *(column.replace("_", " ") for column in _COLUMNS)], rows))
    print("\n" + ", ".join(f"{name} {number}" for name, number in reports[0]["versions"].items()))
    found = faults(reports)
    for hint in hints(reports) or ([] if found else ["Nothing to fix."]):
        print(hint)
    if found:
        raise Failure("\n".join(found))
