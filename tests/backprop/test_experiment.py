import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gp_modulation import evolve
from gp_modulation.api.kinds import load_settings
from gp_modulation.backprop import trainer
from gp_modulation.backprop.experiment import Backprop
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.errors import InputError, Stopped
from gp_modulation.parallel.team import Team
from tests.support import flags

# An odd population, so that threads and ranks get unequal shares and unfilled groups.
SHORT = {"evolution.years": 60, "evolution.population": 23}
MPIEXEC = Path(sys.executable).with_name("mpiexec")


def outcome(path):
    return [(Path(path) / name).read_bytes() for name in ("history.jsonl", "result.json")]


def short_run(path, **options):
    return outcome(evolve("backprop", path, **{"settings": SHORT, "threads": 1} | options).path)


def launch(prefix, *words, **environment):
    command = [*prefix, sys.executable, "-m", "gp_modulation", *words]
    subprocess.run(list(map(str, command)), env=os.environ | environment, check=True, timeout=300)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return short_run(tmp_path_factory.mktemp("plain"))


def test_results_change_only_with_the_engine_version(expected):
    """If this fails, raise `engine`, and repeat the validation behind docs/results.md."""
    assert (BackpropSettings.engine, hashlib.sha256(expected[0]).hexdigest()[:16]) == (
        1,
        "8959f02aff5ea2de",
    )


def test_another_seed_gives_another_history(expected, tmp_path):
    assert short_run(tmp_path, seed=2)[0] != expected[0]


@pytest.mark.parametrize("threads", [2, 5, 30])
def test_threads_do_not_change_a_run(expected, tmp_path, monkeypatch, threads):
    monkeypatch.setattr(trainer, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(trainer, "RETRY_EVERY", 2)
    assert short_run(tmp_path, threads=threads) == expected


def test_a_run_extended_twice_equals_an_unbroken_one(expected, tmp_path):
    for years in (7, 33):
        short_run(tmp_path, settings=SHORT | {"evolution.years": years}, resume=True)
    assert short_run(tmp_path, resume=True) == expected


@pytest.mark.skipif(not MPIEXEC.exists(), reason="needs the mpich extra")
@pytest.mark.slow
def test_ranks_do_not_change_a_run_even_if_their_number_changes(expected, tmp_path):
    first = flags(SHORT | {"evolution.years": 25})
    launch([MPIEXEC, "-n", 3], "run", "backprop", "--out", tmp_path, *first)
    launch([MPIEXEC, "-n", 2], "resume", tmp_path, "--set", "evolution.years=60")
    assert outcome(tmp_path) == expected


@pytest.mark.slow
def test_the_cpu_does_not_change_a_run(expected, tmp_path):
    launch([], "run", "backprop", "--out", tmp_path, *flags(SHORT), NUMBA_CPU_NAME="generic")
    assert outcome(tmp_path) == expected


@pytest.mark.parametrize("threads", [1, 2])
def test_a_stopped_year_leaves_the_population_as_it_was(threads):
    team = Team(threads)
    experiment = Backprop(load_settings("backprop"), team)
    state = experiment.step(experiment.start(), 0).state
    before = {name: array.tobytes() for name, array in experiment.pack(state).items()}
    team.halt.request()
    with pytest.raises(Stopped):
        experiment.step(state, 1)
    assert {name: array.tobytes() for name, array in experiment.pack(state).items()} == before


def test_the_history_has_a_record_every_ten_years_with_barred_offsets_at_zero(tmp_path):
    history = evolve("backprop-sse-fixed-toff", tmp_path, settings=SHORT).history
    assert [record["year"] for record in history] == [10, 20, 30, 40, 50, 60]
    for genes in (record["genes"] for record in history):
        assert (genes["spo1"], genes["spo2"], genes["toff"]) == (0, 0, 0.1)


@pytest.mark.slow
def test_evolution_teaches_cross_entropy_to_solve_what_while_squared_error_sticks(tmp_path):
    def evolved(name, years):
        return evolve(name, tmp_path / f"{name}{years}", settings={"evolution.years": years}).result

    assert evolved("backprop-ce", 1)["solving_age"] is None
    assert evolved("backprop-ce", 500)["solving_age"] <= 20
    plain = evolved("backprop-sse", 500)
    assert plain["solving_age"] is None
    assert plain["stuck_share"] >= 0.8


def test_the_gpu_is_refused():
    with pytest.raises(InputError, match="CPU only"):
        Backprop(load_settings("backprop"), Team(device="cuda"))


def test_a_population_past_the_memory_is_refused():
    huge = {"evolution.population": 10**6, "learning.hidden": 10**4}
    with pytest.raises(InputError, match="GB of memory"):
        Backprop(load_settings("backprop", huge), Team())
