"""Opper's on-line Bayesian learners. They keep a Gaussian posterior, so no program can be one.

The mean m is the student. With x = σ_B S, V = xᵀCx and z = m·x/√V, an example gives

    m ← m + Cx M(z)/√V          C ← C − M(z)(M(z) + z) Cx xᵀC / V

`bayes-full` keeps all of C. `bayes-scalar` keeps the multiple of the identity with its trace.
"""

from itertools import islice

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.operators import mills
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.model import dot, sign, unit
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.task import age_weights

MAX_FULL_DIMENSION = 2000
MAX_WORK = 10**11
"""Numbers in the posterior, times examples, times replicas."""
_NUMBERS_AT_ONCE = 2**16
_BATCHES_PER_WORKER = 8


def check_task(name: str, task: Task, replicas: int) -> None:
    """Refuse a task that the learner is not defined for, or has no room for."""
    if task.label_noise or task.field_correlation < 1 or task.teacher_moves or task.units > 1:
        raise InputError(
            f"'{name}' is defined only for one perceptron, a fixed teacher and no noise"
        )
    if name == "bayes-full" and task.dimension > MAX_FULL_DIMENSION:
        raise InputError(
            f"'{name}' keeps an N × N matrix, and takes a dimension of at most "
            f"{MAX_FULL_DIMENSION:,}; bayes-scalar has no such limit"
        )
    work = task.dimension ** (1 + (name == "bayes-full")) * task.examples
    if work * replicas > MAX_WORK:
        advice = f"set task.replicas to at most {MAX_WORK // work}" if work <= MAX_WORK else ""
        raise InputError(
            f"'{name}' would pass its limit of {MAX_WORK:.0e} updates of a number: "
            f"{advice or 'lower task.examples or task.dimension'}"
        )


def bayes_score(name: str, task: Task, replicas: int, seed: int, team: Team) -> Score:
    """The score of one of `BAYES_LEARNERS`, the same for any team. It has no gap.

    Its replicas are explicit vectors, which the fast evaluator's bound cannot share.
    """
    check_task(name, task, replicas)
    full = name == "bayes-full"
    numbers = task.dimension ** (1 + full)
    batch = max(1, _NUMBERS_AT_ONCE // numbers)
    held = 3 * batch * numbers + _BATCHES_PER_WORKER * team.ranks * task.examples
    require_memory(8 * held * team.threads, f"'{name}' on {team.threads} threads")

    def work(first: int) -> np.ndarray:
        random = np.random.default_rng([seed, first])
        return _lives(full, task, min(batch, replicas - first), random, team.halt)

    sums, firsts = np.zeros(2 + 2 * task.examples), iter(range(0, replicas, batch))
    while some := list(islice(firsts, _BATCHES_PER_WORKER * team.workers)):
        for part in team.map(work, some):
            sums += part
    return Score.from_sums(replicas, sums[0], sums[1], sums[2:].reshape(2, -1))


def _lives(
    full: bool, task: Task, replicas: int, random: np.random.Generator, halt: Halt
) -> np.ndarray:
    """Sums over the replicas: of the cost, of its square, of e_g at each age, and of its square."""
    N = task.dimension
    m = np.zeros((replicas, N))
    C = np.tile(np.eye(N), (replicas, 1, 1)) if full else np.ones((replicas, 1))
    costs, curve = np.zeros(replicas), np.zeros((2, task.examples))
    for age, weight in enumerate(age_weights(task.objective, task.examples), 1):
        if halt.reason:
            break
        # Nothing here favours a direction, so the teacher can lie along the first axis. And the
        # update does not depend on an example's length, so it serves for both kinds of input.
        x = unit(random.standard_normal((replicas, N)))
        x *= sign(x[:, :1])
        Cx = (C @ x[..., None])[..., 0] if full else C * x
        reach = Cx / np.sqrt(dot(x, Cx))
        z = dot(m, x) / dot(x, reach)
        step = mills(z)
        m += step * reach
        shrinkage = step * (step + z)
        C -= np.einsum("ri,rj->rij", shrinkage * reach, reach) if full else C * shrinkage / N

        error = np.arctan2(np.linalg.norm(m[:, 1:], axis=1), m[:, 0]) / np.pi
        curve[:, age - 1] = error.sum(), (error * error).sum()
        costs += weight * error
    return np.concatenate(([costs.sum(), costs @ costs], *curve))
