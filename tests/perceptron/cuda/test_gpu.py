"""The compiled kernels, on a GPU if there is one, and always in the PTX interpreter."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gp_modulation.common.errors import Failure, Stopped
from gp_modulation.language.compiler import compile_forest
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.cuda import planning
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from tests.perceptron.cuda.cases import ENVIRONMENTS, KEY, crowded, probes, sums
from tests.support import OPERATORS, forest_of, random_programs

pytestmark = pytest.mark.usefixtures("gpu")


def assert_same_bits(*arguments, **options):
    assert_array_equal(sums("cuda", *arguments, **options), sums("cpu", *arguments, **options))


@pytest.fixture
def launches(gpu, monkeypatch):
    """The name and the grid of each launch."""
    from gp_modulation.perceptron.cuda.gpu import Gpu

    seen, launch = [], Gpu._launch

    def note(self, kernel, grid, *arguments):
        seen.append((kernel.__name__, grid))
        launch(self, kernel, grid, *arguments)

    monkeypatch.setattr(Gpu, "_launch", note)
    return seen


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_sums_are_the_cpus_bits_in_every_environment(environment):
    task = Task(examples=4, **ENVIRONMENTS[environment])
    assert_same_bits(task, probes(task), 131, first=10**8 - 131)


def test_a_random_population_takes_one_launch_and_gives_the_cpus_bits(launches):
    programs = random_programs(60, 1, OPERATORS)
    assert_same_bits(Task(examples=3), programs, 64, curves=False)
    assert [name for name, _ in launches] == ["draw", "live", "add_costs"]


def test_denormals_are_flushed_as_on_the_cpu():
    denormal, normal = (perceptron_rule(f"step(abs(abs(h) * 1e-20) * {x})") for x in (1e-22, 1e-2))
    found = sums("cuda", Task(examples=3), [denormal, normal, perceptron_rule("0")], 64)
    assert found[0, 0] == found[2, 0] != found[1, 0]
    assert_same_bits(Task(examples=3), [denormal], 64)


@pytest.mark.parametrize("environment", ["drift", "committee"])
def test_a_life_goes_on_over_several_launches(environment):
    task = Task(examples=131, **ENVIRONMENTS[environment])
    assert_same_bits(task, [perceptron_rule("hebb"), perceptron_rule("(- h sigma_B)")], 67)


def test_a_program_near_the_size_limit_spills_its_registers():
    programs = [perceptron_rule("hebb"), crowded(40), crowded(1249)]
    assert len(programs[-1]) > 9_900
    assert planning.spilled_rows(compile_forest(forest_of(programs))) > 1_000
    assert_same_bits(Task(examples=1), programs, 66)


def test_batches_change_no_bit(launches, monkeypatch):
    monkeypatch.setattr("gp_modulation.scoring.batches._STEPS_PER_SEGMENT", 3 * 128)
    task = Task(examples=3)
    programs = [perceptron_rule(rule) for rule in ("hebb", "adatron", "perceptron")]
    assert_same_bits(task, programs, 300)
    assert launches.count(("add_costs", (1, 3))) == 1
    monkeypatch.setattr("gp_modulation.perceptron.cuda.gpu.MOST_MEMORY", 1)
    assert_same_bits(task, programs, 300)
    assert launches.count(("add_costs", (1, 1))) == 9


def test_a_job_allocates_no_more_than_it_may(launches, monkeypatch):

    from gp_modulation.perceptron.cuda import gpu

    held, allocate = Counter(), gpu.cuda.device_array

    def note(shape, dtype):
        job = [name for name, _ in launches].count("add_costs")
        held[job] += np.prod(shape) * np.dtype(dtype).itemsize
        return allocate(shape, dtype)

    monkeypatch.setattr(gpu.cuda, "device_array", note)
    monkeypatch.setattr(gpu, "MOST_MEMORY", 60_000)
    monkeypatch.setattr("gp_modulation.scoring.batches._STEPS_PER_SEGMENT", 1)
    sums("cuda", Task(examples=1), [perceptron_rule("hebb"), crowded(20)], 1_000)
    assert len(held) > 1
    assert 30_000 < max(held.values()) <= 60_000


@pytest.mark.parametrize("gpu", ["hardware"], indirect=True)
def test_a_full_gpu_repeats_itself_and_meets_the_tolerance():
    work = Task(), random_programs(500, 1, OPERATORS), 16_384
    found = sums("cuda", *work)
    assert_array_equal(found, sums("cuda", *work))
    differences = abs(found[:, 0] / sums("cpu", *work)[:, 0] - 1)
    assert np.median(differences) < 1e-3 and np.mean(differences < 0.01) >= 0.9


def test_a_halt_ends_a_long_life_after_one_launch(launches, monkeypatch):
    team = Team(1, device="cuda")
    evaluator = Evaluator(Task(examples=10**6), team)
    monkeypatch.setattr("gp_modulation.perceptron.cuda.gpu.cuda.synchronize", team.halt.request)
    with pytest.raises(Stopped):
        evaluator.costs(forest_of([perceptron_rule("hebb")]), KEY, 64)
    assert [name for name, _ in launches] == ["draw", "live"]


def test_a_failure_of_the_driver_is_one_message(monkeypatch):
    def refuse(*arguments):
        raise RuntimeError("CUDA_ERROR_OUT_OF_MEMORY")

    monkeypatch.setattr("gp_modulation.perceptron.cuda.gpu.cuda.device_array", refuse)
    with pytest.raises(Failure, match="GPU 0 failed .*OUT_OF_MEMORY"):
        sums("cuda", Task(), [perceptron_rule("hebb")], 1)


def test_a_resumed_run_equals_an_unbroken_one_on_the_cpu(gpmod, tmp_path, launches):
    settings = ["task.examples=3", "evolution.population=12", "evolution.generations=3"]
    settings += [f"final.{purpose}_replicas=64" for purpose in ("choose", "check", "report")]
    start = ["run", "paper", *np.ravel([("--set", setting) for setting in settings])]
    assert gpmod(*start, "--out", "cpu").status == 0
    short = "--set", "evolution.generations=2", "--device", "cuda"
    assert gpmod(*start, "--out", "cuda", *short).status == 0
    launches.clear()
    assert gpmod("resume", "cuda", "--set", settings[2], "--device", "cuda").status == 0
    assert launches
    for name in ("history.jsonl", "result.json"):
        assert (tmp_path / "cuda" / name).read_bytes() == (tmp_path / "cpu" / name).read_bytes()
