"""What tests of several modules share."""

import random

import numpy as np
from deap import gp
from hypothesis import strategies as st

from gp_modulation.language.atoms import ATOMS, OPERATORS, PAPER_OPERATORS, PAPER_TERMINALS, Scalar
from gp_modulation.language.primitives import from_tree, primitive_set

SMALL = {
    "evolution.population": 40,
    "evolution.generations": 6,
    "final.choose_replicas": 256,
    "final.check_replicas": 64,
    "final.report_replicas": 512,
}
"""Settings of a run that takes a moment."""


def flags(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def random_programs(count, seed, operators=PAPER_OPERATORS, terminals=PAPER_TERMINALS):
    """Trees from DEAP's own generator, as a user would make them."""
    random.seed(seed)
    primitives = primitive_set(terminals, operators)
    return [from_tree(gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 2, 6))) for _ in range(count)]


@st.composite
def programs(draw, numbers=None, kind=Scalar, depth=4):
    """A Hypothesis strategy for programs of the whole language."""
    names = [
        name for name in PAPER_TERMINALS + OPERATORS * (depth > 0) if ATOMS[name].result is kind
    ]
    name = draw(st.sampled_from(names + ["number"] * 4 * (kind is Scalar)))
    if name == "number":
        finite = st.floats(allow_nan=False, allow_infinity=False)
        return (draw(finite if numbers is None else numbers),)
    return sum((draw(programs(numbers, k, depth - 1)) for k in ATOMS[name].arguments), (name,))


def random_terminals(count=60, dimension=5):
    """Situations for `compute`, with students of many lengths."""
    rng = np.random.default_rng(0)
    S, J = rng.standard_normal((2, count, dimension))
    J *= rng.lognormal(-1, 1, (count, 1))
    h = (J * S).sum(1, keepdims=True) / np.linalg.norm(J, axis=1, keepdims=True)
    return {
        "h": h,
        "sigma_B": rng.choice([-1.0, 1.0], h.shape),
        "sigma_J": np.sign(h),
        "S": S,
        "J": J,
    }


def agreement(first, second, tolerance):
    """The share of situations in which two values agree."""
    return np.isclose(first, second, tolerance, tolerance, equal_nan=True).mean()
