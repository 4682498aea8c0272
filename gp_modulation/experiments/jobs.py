"""Runs and studies, as both the command line and the Python API start them."""

import itertools
import json
import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.experiments.registry import (
    experiment_class,
    load_settings,
    settings_from,
    settings_in,
)
from gp_modulation.numerics.jit import require_compiler
from gp_modulation.parallel.team import Team
from gp_modulation.runs.configuration import parse_value
from gp_modulation.runs.directory import CHECKPOINTS, RESULT, SUMMARY, RunDirectory, holds_run
from gp_modulation.runs.experiment import Experiment, Record
from gp_modulation.runs.lease import is_written
from gp_modulation.runs.loop import Watcher, drive, step_name
from gp_modulation.runs.settings import RunSettings, validate
from gp_modulation.runs.study import MAX_RUNS, Study, condition_name, read_summary
from gp_modulation.runs.writer import planned_steps


def _out() -> str:
    return worded("--out", "out=")


def new_folder(name: str) -> Path:
    """A new folder under runs/, which no job that starts at the same moment can get too."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            path.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create runs/: {error.strerror}; give {_out()}") from None
        try:
            path.mkdir()
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot create {path}: {error.strerror}; give {_out()}") from None
    return path


def prepare_run(
    settings: RunSettings, out: Path | None, team: Team, resume: bool
) -> tuple[Experiment, Path]:
    """The experiment and its directory. What no run could start with is refused first."""
    if resume and out is None:
        raise InputError(f"resuming needs the run's directory: give {_out()}")
    require_compiler()
    experiment = experiment_class(settings.experiment)(settings, team)
    return experiment, out or team.lead(lambda: new_folder(settings.run_name))


def conduct_run(
    settings: RunSettings,
    out: Path | None,
    team: Team,
    resume: bool = False,
    watch: Watcher | None = None,
) -> tuple[Path, Record]:
    """Start or continue a run, and return its directory and its result."""
    experiment, path = prepare_run(settings, out, team, resume)
    return path, drive(experiment, settings, path, team, resume, watch)


def _as_typed(value: Any) -> str:
    """A value as it would stand after `--vary`, so that both ways name a folder alike."""
    if isinstance(value, str):
        return value
    return json.dumps(value, default=lambda other: getattr(other, "__name__", type(other).__name__))


def plan_study(
    config: Any,
    changes: Mapping[str, Any],
    varied: Mapping[str, Sequence[Any]],
    seeds: list[int],
    out: Path | None,
    resume: bool = False,
) -> Study:
    """A study of every combination of the varied values. Text is read as `--vary` reads it."""
    for key, values in varied.items():
        if key in ("seed", "experiment") or not values:
            raise InputError(f"cannot vary '{key}' over '{','.join(map(_as_typed, values))}'")
    _check_size(len(seeds) * math.prod(map(len, varied.values())))
    conditions: dict[str, RunSettings] = {}
    for combination in itertools.product(*varied.values()):
        given = dict(zip(varied, combination, strict=True))
        own = {key: parse_value(v) if isinstance(v, str) else v for key, v in given.items()}
        settings = load_settings(config, {**changes, **own, "seed": max(seeds)})
        name = condition_name({key: _as_typed(value) for key, value in given.items()})
        if name.lower() in map(str.lower, conditions):
            name += f"-{len(conditions)}"
        conditions[name] = settings.model_copy(update={"seed": 0})
    path = out or new_folder(f"{settings.run_name}-study")
    study = Study(experiment_class(settings.experiment), conditions, seeds, path)
    return _with_earlier_runs(study) if resume else study


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"a study is limited to {MAX_RUNS:,} runs")


def _with_earlier_runs(study: Study) -> Study:
    """A study only grows: the seeds and conditions that its folder holds stay a part of it."""
    seeds, conditions = list[int](), dict[str, RunSettings]()
    with suppress(InputError):  # a damaged summary is written anew
        earlier = reopen_study(study.path, {})
        seeds, conditions = earlier.seeds, earlier.conditions
    if conditions and earlier.kind is not study.kind:
        raise InputError(f"{study.path} holds a study of another experiment")
    # A plan under which nothing began was a mistake, and is given up.
    begun = {name: _seeds_in(study.path / name) for name in conditions | study.conditions}
    conditions = {name: settings for name, settings in conditions.items() if begun[name]}
    seeds = [*(seeds if conditions else ()), *sorted(set().union(*begun.values())), *study.seeds]
    seeds, conditions = list(dict.fromkeys(seeds)), conditions | study.conditions
    _check_size(len(seeds) * len(conditions))
    return Study(study.kind, conditions, seeds, study.path)


def _seeds_in(folder: Path) -> set[int]:
    names = (path.name.removeprefix("seed-") for path in folder.glob("seed-*") if holds_run(path))
    return {int(name) for name in names if name.isdecimal()}


def reopen_study(path: Path, changes: Mapping[str, Any], more_seeds: Sequence[int] = ()) -> Study:
    summary = read_summary(path)
    conditions = {
        c["name"]: settings_in(path, c["settings"], changes) for c in summary["conditions"]
    }
    names = {settings.experiment for settings in conditions.values()}
    if len(names) > 1:
        raise InputError(f"{path / SUMMARY} is damaged: it mixes different experiments")
    seeds = list(dict.fromkeys([*summary["seeds"], *more_seeds]))
    _check_size(len(seeds) * len(conditions))
    validate(RunSettings, {"experiment": next(iter(names)), "seed": max(seeds)})
    return Study(experiment_class(names.pop()), conditions, seeds, path)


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
        "starts": _starts(run),
    }


def _starts(run: RunDirectory) -> list[Record]:
    try:
        return run.provenance()
    except InputError as error:
        logging.getLogger(__name__).warning(f"{error}; no starts are shown")
        return []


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
