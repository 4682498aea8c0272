"""Drives an experiment from its start, or a checkpoint, to its result or a stop."""

import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.team import Team
from gp_modulation.runs.experiment import Experiment, Record
from gp_modulation.runs.settings import RunSettings
from gp_modulation.runs.writer import RunWriter, planned_steps

Watcher = Callable[[int, int, Record | None], None]
"""Told the steps done, the steps planned and the newest record."""


def drive(
    experiment: Experiment,
    settings: RunSettings,
    path: Path,
    team: Team,
    resume: bool = False,
    watch: Watcher | None = None,
) -> Record:
    """The run's result. All ranks call this, and rank 0 alone touches the directory."""
    planned = planned_steps(type(experiment), settings)
    with ExitStack() as cleanup:
        writer = None if team.rank else RunWriter(path, experiment, settings, team, resume, cleanup)
        origin, result = team.share(writer and (writer.origin, writer.result))[0] or (None, None)
        if result is not None:
            return result
        done = origin.steps if origin else 0
        state = experiment.unpack(origin.arrays) if origin else experiment.start()

        saved = done if origin else None

        def save() -> float:
            """Returns when the next checkpoint is due."""
            nonlocal saved
            if saved != done:
                arrays, saved = experiment.pack(state), done
                if writer:
                    writer.save(arrays)
            return time.monotonic() + settings.checkpoint.seconds

        due = save()
        try:
            while done < planned:
                if not team.agree(time.monotonic() < due):
                    due = save()
                step = experiment.step(state, done)
                state, done = step.state, done + 1
                if writer:
                    writer.record(step)
                if watch:
                    watch(done, planned, step.record)
            save()
            result = experiment.finish(state)
        except Stopped as stop:
            save()
            if writer:
                writer.note("stopped")
            raise Stopped(
                f"{stop} after {done} of {planned} {step_name(type(experiment))}; "
                f"{how_to_resume(path)}"
            ) from None
        if writer:
            writer.finish(result)
        return result


def how_to_resume(path: Path) -> str:
    text = f"./{path}" if str(path).startswith("-") else str(path)
    return worded(
        f"continue with: gpmod resume {shlex.quote(text)}",
        f"continue with out={str(path)!r}, resume=True",
    )


def step_name(kind: type[Experiment]) -> str:
    """What the experiment's steps are called, such as "generations"."""
    return kind.length_key.split(".")[-1]
