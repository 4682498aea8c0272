"""Runs and studies, as both the command line and the Python API start them."""

import itertools
import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from gp_modulation.api.kinds import Changes, kind_named, load_settings, settings_in
from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.numerics.jit import require_compiler
from gp_modulation.parallel.team import Team
from gp_modulation.report.progress import ShowProgress
from gp_modulation.runs.configuration import parse_value
from gp_modulation.runs.directory import SUMMARY, holds_run, read_summary
from gp_modulation.runs.experiment import Experiment
from gp_modulation.runs.loop import drive
from gp_modulation.runs.records import HistoryRecord, Result
from gp_modulation.runs.settings import RunSettings, validate
from gp_modulation.runs.study import MAX_RUNS, Study, condition_name

log = logging.getLogger(__name__)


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


class Job(NamedTuple):
    """A run that is ready to start, or to continue."""

    experiment: Experiment
    settings: RunSettings
    path: Path

    def conduct(
        self,
        team: Team,
        resume: bool,
        show: ShowProgress,
        follow: Callable[[HistoryRecord], None] = lambda record: None,
    ) -> Result:
        note = ""

        def watch(done: int, total: int, record: HistoryRecord | None) -> None:
            nonlocal note
            note = record.describe() if record else note
            show(done, total, note)
            if record:
                follow(record)

        return drive(*self, team, resume, watch)


def plan_run(settings: RunSettings, out: Path | None, team: Team, resume: bool) -> Job:
    """What no run could start with is refused before a folder is made."""
    if resume and out is None:
        raise InputError(f"resuming needs the run's directory: give {_out()}")
    require_compiler()
    if settings.preface:
        log.info(settings.preface)
    experiment = kind_named(settings.experiment).experiment(settings, team)
    team.lead(lambda: None if out and holds_run(out) else settings.check_new_run())
    return Job(experiment, settings, out or team.lead(lambda: new_folder(settings.run_name)))


def as_typed(value: Any) -> str:
    """A value as it would stand after `--vary`, so that both ways name a folder alike."""
    if isinstance(value, str):
        return value
    return json.dumps(value, default=lambda other: getattr(other, "__name__", type(other).__name__))


def varied_value(value: Any) -> Any:
    """Text is read as `--vary` reads it."""
    return parse_value(value) if isinstance(value, str) else value


def plan_study(
    config: Any,
    changes: Mapping[str, Any],
    varied: Mapping[str, Sequence[Any]],
    seeds: list[int],
    out: Path | None,
    resume: bool = False,
) -> Study:
    """A study of every combination of the varied values."""
    for key, values in varied.items():
        if key in ("seed", "experiment") or not values:
            raise InputError(f"cannot vary '{key}' over '{','.join(map(as_typed, values))}'")
    _check_size(len(seeds) * math.prod(map(len, varied.values())))
    conditions: dict[str, RunSettings] = {}
    for combination in itertools.product(*varied.values()):
        given = dict(zip(varied, combination, strict=True))
        own = {key: varied_value(value) for key, value in given.items()}
        settings = load_settings(config, {**changes, **own, "seed": max(seeds)})
        name = condition_name({key: as_typed(value) for key, value in given.items()})
        if name.lower() in map(str.lower, conditions):
            name += f"-{len(conditions)}"
        conditions[name] = settings.model_copy(update={"seed": 0})
        if not (out and _seeds_in(out / name)):
            settings.check_new_run()
    for preface in dict.fromkeys(filter(None, (one.preface for one in conditions.values()))):
        log.info(preface)
    path = out or new_folder(f"{settings.run_name}-study")
    study = Study(kind_named(settings.experiment).experiment, conditions, seeds, path)
    return _with_earlier_runs(study) if resume else study


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"a study is limited to {MAX_RUNS:,} runs")


def _with_earlier_runs(study: Study) -> Study:
    """A study only grows: the seeds and conditions that its folder holds stay a part of it."""
    try:
        earlier = reopen_study(study.path, {})
    except InputError:  # a damaged summary is written anew
        earlier = study._replace(conditions={}, seeds=[])
    kinds = {type(one) for one in (*earlier.conditions.values(), *study.conditions.values())}
    if len(kinds) > 1:
        raise InputError(f"{study.path} holds a study of another experiment")
    begun = {name: _seeds_in(study.path / name) for name in earlier.conditions | study.conditions}
    # A plan under which nothing began was a mistake, and is given up.
    kept = {name: settings for name, settings in earlier.conditions.items() if begun[name]}
    on_disk = sorted(set().union(*begun.values()))
    seeds = list(dict.fromkeys([*(earlier.seeds if kept else ()), *on_disk, *study.seeds]))
    conditions = kept | study.conditions
    _check_size(len(seeds) * len(conditions))
    return study._replace(conditions=conditions, seeds=seeds)


def _seeds_in(folder: Path) -> set[int]:
    names = (path.name.removeprefix("seed-") for path in folder.glob("seed-*") if holds_run(path))
    return {int(name) for name in names if name.isdecimal()}


def reopen_study(path: Path, changes: Changes, more_seeds: Sequence[int] = ()) -> Study:
    summary = read_summary(path)
    conditions = {c.name: settings_in(path, c.settings, changes) for c in summary.conditions}
    name, *others = {settings.experiment for settings in conditions.values()}
    if others:
        raise InputError(f"{path / SUMMARY} is damaged: it mixes different experiments")
    seeds = list(dict.fromkeys([*summary.seeds, *more_seeds]))
    _check_size(len(seeds) * len(conditions))
    validate(RunSettings, {"experiment": name, "seed": max(seeds)})
    return Study(kind_named(name).experiment, conditions, seeds, path)
