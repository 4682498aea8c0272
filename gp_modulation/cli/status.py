"""`gpmod status`."""

from argparse import Namespace
from pathlib import Path

from gp_modulation.cli.study import print_summary
from gp_modulation.experiments import jobs
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import print_json
from gp_modulation.runs.directory import holds_study


def command(arguments: Namespace, team: Team) -> None:
    path: Path = arguments.directory
    status = jobs.study_status(path) if holds_study(path) else jobs.run_status(path)
    if arguments.json:
        print_json(status)
        return
    print(f"{status['state']}: {status['done']} of {status['planned']} {status['unit']}")
    if "runs" in status:
        print_summary(status)
        return
    if status["latest"]:
        print(f"latest: {status['latest']}")
    if status["checkpoint"] is not None:
        print(f"newest checkpoint: after {status['checkpoint']} {status['unit']}")
    for start in status["starts"]:
        print(
            f"started {start['started']} on {start['host']}, {start['ranks']} × {start['threads']} "
            f"ranks × threads: {start['from_step']} to {start['to_step']} "
            f"in {start['seconds']:.1f} s"
        )
