import json
import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from gp_modulation.cli.main import main
from gp_modulation.parallel.halt import Halt

pytest_plugins = ["tests.runs.fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def gpmod(capsys, monkeypatch, tmp_path):
    """The command line, inside this process, in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Halt, "on_signals", lambda halt: None)

    def call(*words):
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def torch():
    try:
        import torch
    except ImportError:
        (pytest.fail if os.environ.get("GPMOD_SKIP_NOTHING") else pytest.skip)("it needs PyTorch")
    torch.set_num_threads(1)
    return torch
