"""Runs or resumes a study under the work folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import Failure
from gp_modulation.experiments.jobs import plan_study
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory


def study(
    path: Path, config: str, seeds: Iterable[int], changes: Mapping[str, Any] | None = None
) -> list[RunDirectory]:
    planned = plan_study(config, changes or {}, {}, list(seeds), path)
    rows = planned.conduct(Team(), True, lambda *_: None)["runs"]
    if any(row["state"] != "finished" for row in rows):
        raise Failure(f"not all runs in {path} have finished")
    return [RunDirectory(path / row["path"]) for row in rows]
