"""An experiment that costs nothing, for testing the machinery around it."""

import os
import signal
import time
from pathlib import Path
from typing import ClassVar

import numpy as np

from gp_modulation.parallel.team import Team
from gp_modulation.report.kind import Kind
from gp_modulation.runs.experiment import Step
from gp_modulation.runs.loop import drive
from gp_modulation.runs.records import HistoryRecord, Result
from gp_modulation.runs.settings import RunSettings


class ToyRecord(HistoryRecord):
    step: int
    sum: int

    @property
    def steps(self):
        return self.step + 1

    def describe(self):
        return f"sum {self.sum}"


class ToyResult(Result):
    sum: int
    odd_seed: bool

    def measures(self):
        return dict(self)


class ToySettings(RunSettings):
    engine: ClassVar = 1
    length_key: ClassVar = "steps"
    history_record: ClassVar = ToyRecord
    result_record: ClassVar = ToyResult

    experiment: str = "toy"
    steps: int = 4
    rate: int = 3
    failing_seed: int = -1
    crashing_seed: int = -1
    waits_for: str = ""
    """Seed 1 does not end before this file exists."""


class Toy:
    def __init__(self, settings, team):
        self.settings, self.team = settings, team

    def start(self):
        return np.arange(8) + self.settings.seed

    def advance(self, state, done, most):
        return [self.step(state, done)]

    def step(self, state, index):
        settings = self.settings
        if settings.seed == settings.crashing_seed:
            os.kill(os.getpid(), signal.SIGKILL)
        if settings.seed == settings.failing_seed:
            self.team.map(lambda n: 1 // n, [0])
        while settings.seed == 1 and not Path(settings.waits_for).exists():
            self.team.agree(True)
            time.sleep(0.01)
        state = (state * settings.rate + index) % 1009
        return Step(state, ToyRecord(step=index, sum=int(state.sum())), {"state": state})

    def finish(self, state):
        return ToyResult(sum=int(state.sum()), odd_seed=self.settings.seed % 2 == 1)

    def pack(self, state):
        return {"state": state}

    def unpack(self, arrays):
        return arrays["state"]


KIND = Kind(ToySettings, Toy)


def run_toy(path, watch=None, team=None, model=ToySettings, **changes):
    """Start or continue a run that saves after every step."""
    settings = model(**{"checkpoint": {"seconds": 0}} | changes)
    team = team or Team(1)
    return drive(Toy(settings, team), settings, Path(path), team, True, watch)
