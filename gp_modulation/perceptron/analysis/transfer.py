"""A rule away from the task that it was made for: other sizes, lives, noise and teachers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.lesions import lesion, without_performance
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.settings import validate
from gp_modulation.scoring.score import Score

_FEWEST_REPLICAS = 256


def _stretched(task: Task, factor: float) -> dict[str, Any]:
    """The changes for a longer life, which has fewer replicas so as to take no longer."""
    return {
        "examples": max(1, round(task.examples * factor)),
        "switch_at": [max(1, round(age * factor)) for age in task.switch_at],
        "replicas": min(task.replicas, max(_FEWEST_REPLICAS, round(task.replicas / factor))),
    }


def _resized(task: Task, factor: float) -> dict[str, Any]:
    """The changes for another dimension, which keep P/N as it is."""
    size = task.units * max(3, round(task.unit_dimension * factor))
    return {"dimension": size} | _stretched(task, size / task.dimension)


def _within_limits(task: Task, variations: Iterable[dict[str, Any]]) -> list[Task]:
    tasks = []
    for variation in variations:
        with suppress(InputError):
            tasks.append(validate(Task, task.model_dump() | variation))
    return tasks


def longer_lives(task: Task, factors: Iterable[float]) -> list[Task]:
    return _within_limits(task, (_stretched(task, factor) for factor in factors))


def other_dimension(task: Task) -> list[Task]:
    """A larger one or, past the limits, a smaller one."""
    return _within_limits(task, (_resized(task, factor) for factor in (4.5, 1 / 4.5)))[:1]


def neighbours(task: Task) -> Iterator[Task]:
    """The task, and tasks that differ in one respect."""
    variations = [
        *(_resized(task, factor) for factor in (0.45, 3, 9, 90)),
        *(_stretched(task, factor) for factor in (0.3, 3, 10)),
        *({"label_noise": noise} for noise in (0.0, 0.05, 0.1, 0.2)),
    ]
    return iter(dict.fromkeys([task, *_within_limits(task, variations)]))


class Recovery(NamedTuple):
    """How a rule and its rivals fare when the teacher is replaced."""

    task: Task
    scores: dict[str, Score]
    length: float | None
    """The length at which the lesioned rule is shown J; None if it never reads J."""


def recovery(program: Program, task: Task, key: np.uint64, team: Team) -> Recovery:
    """The rule, its performance-lesioned self, Hebb and the informed rule, under a new teacher.

    Unless the task replaces its teacher itself, a second life follows with another one.
    """
    if task.units > 1:
        raise InputError("a committee's teacher cannot be replaced")
    if not task.switch_at:
        life = min(task.examples, 500_000)
        task = task.model_copy(update={"examples": 2 * life, "switch_at": (life + 1,)})
    evaluator = Evaluator(task, team)
    length = lesion([program], evaluator, key)[0].best_length
    rules = {
        "intact": program,
        "without performance": without_performance(program, length or 1.0),
        "hebb": perceptron_rule("hebb"),
        "informed": optimal_rule(task),
    }
    scores = evaluator.scores(list(rules.values()), key, evaluator.affordable(8192))
    return Recovery(task, dict(zip(rules, scores, strict=True)), length)
