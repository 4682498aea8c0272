"""What a user would write without us: DEAP's operators and `gp.compile`, NumPy across replicas."""

import copy
import operator
import random

import numpy as np
from deap import gp

from gp_modulation import primitive_set

N, P = 11, 100
PRIMITIVES = primitive_set()


def _dot(u, v):
    return np.einsum("ij,ij->i", u, v)[:, None]


def _directions(rng, *shape):
    vectors = rng.standard_normal((*shape, N))
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def curves(trees, replicas):
    """e_g by tree and age. The examples and their labels are drawn once for all trees."""
    rng = np.random.default_rng(0)
    B, start = _directions(rng, replicas), 0.01 * _directions(rng, replicas)
    lessons = [(S, np.sign(_dot(B, S))) for S in _directions(rng, P, replicas) * np.sqrt(N)]
    errors = np.empty((len(trees), P))
    with np.errstate(all="ignore"):
        for curve, tree in zip(errors, trees, strict=True):
            modulation, J, length = gp.compile(tree, PRIMITIVES), start, 0.01
            overlaps = np.empty((P, replicas, 1))
            for age, (S, label) in enumerate(lessons):
                h = _dot(J, S) / length
                J = J + modulation(h, label, np.sign(h), S, J) * label / N * S
                length = np.sqrt(_dot(J, J))
                overlaps[age] = _dot(B, J) / length
            curve[:] = np.arccos(np.clip(np.nan_to_num(overlaps), -1, 1)).mean(axis=(1, 2)) / np.pi
    return errors


def generation(trees, replicas):
    """Score the trees and breed the next ones, by the paper's scheme."""
    errors = curves(trees, replicas)
    elite = np.argsort(errors @ np.arange(1, P + 1))[: len(trees) // 10]
    mate = gp.staticLimit(len, 300)(
        gp.staticLimit(operator.attrgetter("height"), 17)(gp.cxOnePoint)
    )

    def tournament(pool):
        age = random.randrange(1, P)
        return copy.deepcopy(trees[min(random.choices(pool, k=10), key=lambda i: errors[i, age])])

    children, everyone = [trees[i] for i in elite], range(len(trees))
    while len(children) < len(trees):
        if random.random() < 0.1:
            children += gp.mutNodeReplacement(tournament(everyone), PRIMITIVES)
        else:
            children += mate(tournament(elite), tournament(everyone))
    return children[: len(trees)]
