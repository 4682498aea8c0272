"""Runs and studies, as both the command line and the Python API start them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.registry import (
    experiment_class,
    load_settings,
    settings_from,
    settings_in,
)
from gp_modulation.parallel.team import Team
from gp_modulation.runs.configuration import parse_value
from gp_modulation.runs.directory import CHECKPOINTS, RESULT, RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.lease import is_written
from gp_modulation.runs.loop import Watcher, drive, step_name
from gp_modulation.runs.settings import RunSettings
from gp_modulation.runs.study import MAX_RUNS, Study, condition_name, read_summary
from gp_modulation.runs.writer import planned_steps


def new_folder(name: str) -> Path:
    """A new folder under runs/, which no job that starts at the same moment can get too."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            path.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create runs/: {error.strerror}; give --out") from None
        try:
            path.mkdir()
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot create {path}: {error.strerror}; give --out") from None
    return path


def conduct_run(
    settings: RunSettings,
    out: Path | None,
    team: Team,
    resume: bool = False,
    watch: Watcher | None = None,
) -> tuple[Path, Record]:
    """Start or continue a run, and return its directory and its result."""
    if resume and out is None:
        raise InputError("resuming needs the run's directory: give --out")
    experiment = experiment_class(settings.experiment)(settings, team)
    path = out or team.lead(lambda: new_folder(settings.run_name))
    return path, drive(experiment, settings, path, team, resume, watch)


def plan_study(
    config: str,
    changes: Mapping[str, Any],
    varied: Mapping[str, Sequence[str]],
    seeds: list[int],
    out: Path,
) -> Study:
    """A study of every combination of the varied values, which are as the user typed them."""
    if len(seeds) * math.prod(map(len, varied.values())) > MAX_RUNS:
        raise InputError(f"a study is limited to {MAX_RUNS:,} runs")
    conditions: dict[str, RunSettings] = {}
    for texts in itertools.product(*varied.values()):
        typed = dict(zip(varied, texts, strict=True))
        values = {key: parse_value(text) for key, text in typed.items()}
        settings = load_settings(config, {**changes, **values, "seed": max(seeds)})
        name = condition_name(typed)
        if name.lower() in map(str.lower, conditions):
            name += f"-{len(conditions)}"
        conditions[name] = settings.model_copy(update={"seed": 0})
    return Study(experiment_class(settings.experiment), conditions, seeds, out)


def reopen_study(path: Path, changes: Mapping[str, Any]) -> Study:
    summary = read_summary(path)
    conditions = {
        c["name"]: settings_in(path, c["settings"], changes) for c in summary["conditions"]
    }
    kind = experiment_class(next(iter(conditions.values())).experiment)
    return Study(kind, conditions, summary["seeds"], path)


def run_status(path: Path) -> Record:
    run = RunDirectory(path)
    settings, history = settings_from(run.table()), run.history()
    kind, saved = experiment_class(settings.experiment), run.steps_in(CHECKPOINTS)
    return {
        "state": run.state(),
        "done": max([kind.steps_recorded(history), *saved]),
        "planned": planned_steps(kind, settings),
        "unit": step_name(kind),
        "latest": kind.describe(history[-1]) if history else None,
        "checkpoint": max(saved, default=None),
        "starts": run.provenance(),
    }


def study_status(path: Path) -> Record:
    failed = [row for row in read_summary(path)["runs"] if row["state"] == "failed"]
    errors = {
        path / r["path"]: r["error"] for r in failed if not (path / r["path"] / RESULT).exists()
    }
    summary = reopen_study(path, {}).summary(errors)
    done, planned = sum(c["finished"] for c in summary["conditions"]), len(summary["runs"])
    state = "running" if is_written(path) else "stopped"
    if done == planned:
        state = "finished"
    return {"state": state, "done": done, "planned": planned, "unit": "runs", **summary}
