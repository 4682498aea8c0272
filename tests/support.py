"""What tests of several modules share."""

import random

import numpy as np
from deap import gp
from hypothesis import strategies as st

from gp_modulation import primitive_set
from gp_modulation.language import operators
from gp_modulation.language.atoms import Scalar
from gp_modulation.language.forest import Forest
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.program import join
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON, perceptron_rule

OPERATORS = tuple(operator.name for operator in operators.OPERATORS)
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


def forest_of(trees):
    return Forest.of(trees, PERCEPTRON)


def random_programs(count, seed, operators=PAPER_OPERATORS, terminals=PAPER_TERMINALS):
    """Trees from DEAP's own generator, as a user would make them."""
    random.seed(seed)
    primitives = primitive_set(terminals, operators)
    trees = (gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 2, 6)) for _ in range(count))
    return [perceptron_rule(str(tree)) for tree in trees]


@st.composite
def programs(draw, numbers=None, kind=Scalar, depth=4):
    """A Hypothesis strategy for programs of the whole language."""
    names = (*PAPER_TERMINALS, "x", "Q", "t", *(OPERATORS if depth else ()))
    atoms = [atom for atom in map(PERCEPTRON.find, names) if atom.result is kind]
    atom = draw(st.sampled_from(atoms + [None] * 4 * (kind is Scalar)))
    if atom is None:
        finite = st.floats(allow_nan=False, allow_infinity=False)
        return (draw(finite if numbers is None else numbers),)
    return join(atom, *(draw(programs(numbers, needed, depth - 1)) for needed in atom.arguments))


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
        "t": rng.uniform(0.1, 9, h.shape),
    }


def agreement(first, second, tolerance):
    """The share of situations in which two values agree."""
    return np.isclose(first, second, tolerance, tolerance, equal_nan=True).mean()
