"""Runs, studies and evaluations, as both the command line and the Python API start them."""

import itertools
import json
import logging
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from gp_modulation.errors import InputError
from gp_modulation.experiments import experiment_class, load_settings, settings_from, settings_in
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.score import Score
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.yardstick import yardstick_caveat
from gp_modulation.runs.configuration import locate, parse_value, read_table
from gp_modulation.runs.directory import CHECKPOINTS, RESULT, RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.lease import is_written
from gp_modulation.runs.loop import Watcher, drive, step_name
from gp_modulation.runs.settings import RunSettings, require_memory
from gp_modulation.runs.study import MAX_RUNS, Study, condition_name, read_summary
from gp_modulation.runs.team import Team
from gp_modulation.runs.writer import planned_steps
from gp_modulation.subjects import Subject

_EVALUATION_REPLICAS, _EVALUATION_STEPS = 16_384, 2 * 10**8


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
    path = out or team.lead(lambda: new_folder(settings.experiment))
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


def evaluation_settings(table: Mapping[str, Any], changes: Mapping[str, Any]) -> tuple[Task, int]:
    """The task and the seed. Unless they are given, the replicas are many more than in a run."""
    settings = settings_from(table, changes)
    if settings.experiment != "modulation":
        raise InputError("rules need a configuration of the modulation experiment")
    task = settings.task
    if "replicas" not in task.model_fields_set:
        replicas = min(_EVALUATION_REPLICAS, max(task.replicas, _EVALUATION_STEPS // task.examples))
        task = task.model_copy(update={"replicas": replicas})
    return task, settings.seed


def group_by_task(
    subjects: Sequence[Subject], config: str | None, changes: Mapping[str, Any]
) -> list[tuple[Task, int, list[int]]]:
    """Each task that the subjects are to face, with its seed and their places in the list."""
    table = read_table(locate(config)) if config else None
    settle = cache(lambda own: evaluation_settings(table or {"task": json.loads(own)}, changes))
    groups: dict[tuple[Task, int], list[int]] = {}
    for place, subject in enumerate(subjects):
        task, seed = settle(json.dumps(subject.task, default=str))
        task.admit(subject.program)
        groups.setdefault((task, seed), []).append(place)
    return [(task, seed, places) for (task, seed), places in groups.items()]


def assess(programs: Sequence[Program], task: Task, seed: int, team: Team) -> list[Score]:
    """Each program's score, all on the same replicas."""
    require_memory(32 * len(programs) * task.examples, f"the curves of {len(programs):,} rules")
    return Evaluator(task, team).scores(programs, derive_key(seed, "evaluate"), task.replicas)


def warn_of_long_life(task: Task) -> None:
    if caveat := yardstick_caveat(task):
        logging.getLogger(__name__).warning(caveat)


def run_status(path: Path) -> Record:
    run = RunDirectory(path)
    settings = settings_from(run.table())
    kind, history, saved = (
        experiment_class(settings.experiment),
        run.history(),
        run.steps_in(CHECKPOINTS),
    )
    recorded = history[-1].get("year", len(history)) if history else 0
    return {
        "state": run.state(),
        "done": max([recorded, *saved]),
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
    state = "finished" if done == planned else "running" if is_written(path) else "stopped"
    return {"state": state, "done": done, "planned": planned, "unit": "runs", **summary}
