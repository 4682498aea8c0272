"""Drives an experiment from its start, or a checkpoint, to its result or a stop."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import Stopped
from gp_modulation.common.interpreter import tuned_for_search
from gp_modulation.common.text import as_argument
from gp_modulation.parallel.team import Team
from gp_modulation.runs.experiment import Experiment
from gp_modulation.runs.records import HistoryRecord, Result
from gp_modulation.runs.settings import RunSettings
from gp_modulation.runs.writer import RunWriter

Watcher = Callable[[int, int, HistoryRecord | None], None]
"""Told the steps done, the steps planned and the newest record."""

_SECONDS_ALONE, _SECONDS_WITH_RANKS = 1.0, 10.0
"""How long steps may go on without a word to the loop. A stop loses them, but ranks that meet
often wait for each other."""


@tuned_for_search()
def drive(
    experiment: Experiment,
    settings: RunSettings,
    path: Path,
    team: Team,
    resume: bool = False,
    watch: Watcher | None = None,
) -> Result:
    """The run's result. All ranks call this, and rank 0 alone touches the directory."""
    planned = settings.planned_steps
    with ExitStack() as cleanup:
        writer = None if team.rank else RunWriter(path, settings, team, resume, cleanup)
        stored = (writer.origin, writer.result) if writer else (None, None)
        origin, result = team.lead(lambda: stored)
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

        stretch = _SECONDS_WITH_RANKS if team.ranks > 1 else _SECONDS_ALONE
        stretch = min(stretch, settings.checkpoint.seconds)
        due, most = save(), 1
        try:
            while done < planned:
                began = time.monotonic()
                is_due, most = team.share((began >= due, most), heeds_halt=True)[0]
                if is_due:
                    due = save()
                steps = experiment.advance(state, done, min(most, planned - done))
                most = max(1, int(stretch * len(steps) / max(time.monotonic() - began, 1e-6)))
                for step in steps:
                    if writer:
                        writer.record(step)
                state, done = steps[-1].state, done + len(steps)
                for count, step in enumerate(steps, done - len(steps) + 1):
                    if watch:
                        watch(count, planned, step.record)
            save()
            result = experiment.finish(state)
        except Stopped as stop:
            save()
            if writer:
                writer.note("stopped")
            raise Stopped(
                f"{stop} after {done} of {planned} {settings.step_name}; {how_to_resume(path)}"
            ) from None
        if writer:
            writer.finish(result)
        return result


def how_to_resume(path: Path) -> str:
    return worded(
        f"continue with: gpmod resume {as_argument(path)}",
        f"continue with out={str(path)!r}, resume=True",
    )
