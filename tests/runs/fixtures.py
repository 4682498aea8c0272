import pytest

from gp_modulation import evolve
from gp_modulation.api.kinds import KINDS
from tests.runs.processes import LAUNCHERS, Process, results
from tests.runs.toy import run_toy
from tests.support import SMALL


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts commands in an empty working directory; keywords are environment variables."""
    monkeypatch.chdir(tmp_path)
    started = []

    def begin(*words, **variables):
        started.append(Process(words, tmp_path / f"{len(started)}.log", variables))
        return started[-1]

    yield begin
    for process in started:
        process.kill()


@pytest.fixture(params=LAUNCHERS)
def mpi(request):
    return request.param


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The results of the short run, made on one thread in one go."""
    return results(evolve("paper", tmp_path_factory.mktemp("run"), settings=SMALL, threads=1).path)


@pytest.fixture
def toy(tmp_path):
    """A finished toy run, with checkpoints after 0, 3 and 4 steps."""
    run_toy(tmp_path / "toy")
    return tmp_path / "toy"


@pytest.fixture
def toy_config(tmp_path, monkeypatch):
    """A configuration that makes the command line of this process run the toy."""
    monkeypatch.setitem(KINDS, "toy", "tests.runs.toy")
    (tmp_path / "toy.toml").write_text('experiment = "toy"')
    return tmp_path / "toy.toml"
