"""An experiment that costs nothing, for testing the machinery around it."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from gp_modulation.parallel.team import Team
from gp_modulation.runs.configuration import override
from gp_modulation.runs.experiment import Step
from gp_modulation.runs.loop import drive
from gp_modulation.runs.settings import RunSettings, validate


class ToySettings(RunSettings):
    experiment: str = "toy"
    steps: int = 4
    rate: int = 3
    failing_seed: int = -1
    crashing_seed: int = -1
    waits_for: str = ""
    """Seed 1 does not end before this file exists."""


class Toy:
    Settings = ToySettings
    engine = 1
    length_key = "steps"
    free_keys = ()
    measures_key = ""
    files = {}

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
        return Step(state, {"step": index, "sum": int(state.sum())}, {"state": state})

    def finish(self, state):
        return {"sum": int(state.sum()), "odd_seed": self.settings.seed % 2 == 1}

    def pack(self, state):
        return {"state": state}

    def unpack(self, arrays):
        return arrays["state"]

    @classmethod
    def validated(cls, table):
        return validate(ToySettings, table)

    @classmethod
    def reopened(cls, folder, table, changes):
        return cls.validated(override(table, changes))

    configured = reopened
    steps_recorded = staticmethod(len)

    @staticmethod
    def describe(record):
        return f"sum {record['sum']}"

    @staticmethod
    def measures(result):
        return result


def run_toy(path, watch=None, team=None, kind=Toy, **changes):
    """Start or continue a run that saves after every step."""
    settings = ToySettings(**{"checkpoint": {"seconds": 0}} | changes)
    team = team or Team(1)
    return drive(kind(settings, team), settings, Path(path), team, True, watch)
