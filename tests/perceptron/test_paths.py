"""The kernel, given the very examples that explicit vectors met, must follow the same path."""

import numpy as np
import pytest

from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.operators import ADD, PAPER_OPERATORS
from gp_modulation.numerics.jit import kernel
from gp_modulation.perceptron.kernel import Workspace, live
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.model import dot
from gp_modulation.perceptron.reference import lessons
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World
from gp_modulation.scoring.sums import BLOCK
from tests.support import OPERATORS, forest_of, random_programs


@kernel
def replay(world, words, spans, space, curve):
    live(world, words, spans, (0, world.examples), space.students[0], space, curve)


def reduced(lesson):
    """R, T and 1/|J| of the students, and b, z, χ² and the label of their examples."""
    B, J, S = lesson.teacher, lesson.student, lesson.example
    rest = J - dot(J, B) * B
    T, b = np.sqrt(dot(rest, rest)), dot(B, S)
    z = dot(rest, S) / T
    rows = [dot(J, B), T, dot(J, J) ** -0.5], [b, z, dot(S, S) - b * b - z * z, lesson.label]
    return [np.ravel(group) for group in rows]


def difference(program, task, kernel_program=None):
    path = list(lessons(program, task, BLOCK, np.random.default_rng(5)))
    world, code = World.of(task), compile_forest(forest_of([kernel_program or program]))
    space, curve = Workspace.of(world, 1, code.registers, BLOCK), np.zeros(task.examples)
    space.students[0], space.counted[:] = reduced(path[0])[0], 1
    space.examples[:] = np.concatenate([reduced(lesson)[1] for lesson in path])
    replay(world, code.words, code.spans, space, curve)
    ages = np.arange(1, task.examples + 1)
    return abs(ages @ curve / (ages @ [lesson.error.sum() for lesson in path]) - 1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("inputs", ["sphere", "normal"])
@pytest.mark.parametrize(
    ("dimension", "operators"), [(3, PAPER_OPERATORS), (11, PAPER_OPERATORS), (60, OPERATORS)]
)
def test_random_programs_agree_path_by_path(dimension, operators, inputs):
    task = Task(dimension=dimension, inputs=inputs)
    found = [difference(p, task) for p in random_programs(60, dimension, operators)]
    assert np.median(found) < 1e-3
    assert np.quantile(found, 0.9) < 0.01


def test_another_rule_leaves_the_path():
    rule = perceptron_rule("abs(h - sigma_B) / (1 + t)")
    assert difference(rule, Task()) < 1e-5
    assert difference(rule, Task(), (ADD, 0.5, *rule)) > 0.01
