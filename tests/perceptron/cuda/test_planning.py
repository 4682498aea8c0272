import numpy as np
import pytest

from gp_modulation.language.compiler import compile_forest
from gp_modulation.perceptron.cuda import planning
from gp_modulation.perceptron.kernel import AGES_AT_ONCE
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World
from gp_modulation.scoring.batches import segment_length
from gp_modulation.scoring.sums import BLOCK, CURVE
from tests.perceptron.cuda.cases import crowded
from tests.support import forest_of, random_programs

GIB = 2**30


@pytest.fixture(scope="module")
def code():
    return compile_forest(forest_of(random_programs(500, 1)))


def test_the_benchmarks_work_is_one_job(code):
    (job,) = planning.plan(World.of(Task()), code, 0, 16_384, CURVE, GIB, 1)
    assert (len(job.programs), job.replicas) == (len(code.spans), 16_384)


@pytest.mark.parametrize("replicas", [64, 16_384])
def test_every_rank_gets_a_job(code, replicas):
    assert len(list(planning.plan(World.of(Task()), code, 0, replicas, CURVE, GIB, 4))) == 4


@pytest.mark.parametrize(
    ("examples", "replicas", "curves", "memory"),
    [
        (100, 5_000, True, 2**24),
        (100, 10**6, False, GIB),
        (1, 10**6, True, 2**26),
        (10**6, 200, True, GIB),
    ],
)
def test_jobs_keep_the_limits_and_cover_each_programs_replicas_in_order(
    code, examples, replicas, curves, memory
):
    world, columns = World.of(Task(examples=examples)), CURVE + curves * examples
    length, reached = segment_length(world.examples), np.full(len(code.spans), 7)
    jobs = list(planning.plan(world, code, 7, replicas, columns, memory, 2))
    assert len(jobs) > 2
    for job in jobs:
        assert (reached[job.programs] == job.first).all() and (job.first - 7) % length == 0
        reached[job.programs] += job.replicas
        shape = (
            len(job.programs) + 1,
            -(-job.replicas // length),
            -(-min(length, job.replicas) // BLOCK),
        )
        assert planning.footprint(world, *shape, planning.spilled_rows(code), columns) <= memory
        steps = job.replicas * min(examples, AGES_AT_ONCE)
        assert steps * code.effort[job.programs].sum() <= planning.LAUNCH_EFFORT
    assert (reached == 7 + replicas).all()


def test_no_grid_is_higher_than_cuda_allows():
    code = compile_forest(forest_of([perceptron_rule("hebb")]))
    jobs = planning.plan(World.of(Task(examples=1)), code, 0, 10**8, CURVE, 80 * GIB, 1)
    assert 60_000 * BLOCK < max(job.replicas for job in jobs) <= 65_535 * BLOCK


def test_constants_take_no_rows_and_temporaries_do():
    nested = perceptron_rule("(+ 1.5 (* h " * 60 + "h" + "))" * 60)
    assert planning.spilled_rows(compile_forest(forest_of([nested, perceptron_rule("1")]))) == 0
    assert planning.spilled_rows(compile_forest(forest_of([crowded(60), nested]))) >= 45
