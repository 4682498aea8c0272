"""`gpmod status`."""

from argparse import Namespace

from gp_modulation.api.status import StudyStatus, run_status, study_status
from gp_modulation.cli.study import print_summary
from gp_modulation.cli.terminal import print_json
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import holds_study


def command(arguments: Namespace, team: Team) -> None:
    path = arguments.directory
    status = study_status(path) if holds_study(path) else run_status(path)
    if arguments.json:
        print_json(status.as_json())
        return
    print(status.text)
    if isinstance(status, StudyStatus):
        print_summary(status)
        return
    if status.latest:
        print(f"latest: {status.latest}")
    if status.checkpoint is not None:
        print(f"newest checkpoint: after {status.checkpoint} {status.unit}")
    for start in status.starts:
        print(
            f"started {start.started} on {start.host}, {start.ranks} × {start.threads} "
            f"ranks × threads: {start.from_step} to {start.to_step} in {start.seconds:.1f} s"
        )
