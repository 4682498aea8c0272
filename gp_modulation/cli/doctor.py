"""`gpmod doctor`."""

from argparse import Namespace

from gp_modulation.cli.common import print_table
from gp_modulation.diagnosis import examine, faults, hints
from gp_modulation.errors import Failure
from gp_modulation.runs.team import Team

_COLUMNS = ("host", "mpi", "threads", "cores", "cpu", "vector_bits", "cache", "self_test")


def command(arguments: Namespace, team: Team) -> None:
    reports = team.share(examine(team))
    print_table(
        ["rank", *(column.replace("_", " ") for column in _COLUMNS)],
        ([rank, *(r[column] or "none" for column in _COLUMNS)] for rank, r in enumerate(reports)),
    )
    print("\n" + ", ".join(f"{name} {number}" for name, number in reports[0]["versions"].items()))
    found = faults(reports)
    for hint in hints(reports) or ([] if found else ["Nothing to fix."]):
        print(hint)
    if found:
        raise Failure("\n".join(found))
