"""Random rules with memory, and their values by the definition of the two operators."""

import random

import numpy as np

from gp_modulation.language.atoms import Input, Operator
from gp_modulation.language.language import Language
from gp_modulation.language.memory import AVERAGE, PREVIOUS, PROBLEM_OPERATORS, numbers_kept
from gp_modulation.language.operators import ADD, MULTIPLY, SUBTRACT
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import fold, join

LANGUAGE = Language({"dw": tuple(map(Input, "gwt"))}, PROBLEM_OPERATORS)
STEPS, WIDTH = 9, 4
SEQUENCES = dict(zip("gw", np.random.default_rng(0).normal(size=(2, STEPS, WIDTH)), strict=True))
SEQUENCES["t"] = np.arange(1, STEPS + 1)[:, None] / STEPS + np.zeros(WIDTH)


def rule(text):
    return parse_program(text, LANGUAGE)


def random_rules(count, seed, inputs=LANGUAGE.inputs, operators=PROBLEM_OPERATORS):
    """Each has memory. Branches recur, and rates are formulas or numbers, also beyond 0 and 1."""
    dice, branches = random.Random(seed), []

    def grown(depth):
        if branches and dice.random() < 0.15:
            return dice.choice(branches)
        if not depth or dice.random() < 0.15:
            return (dice.choice([*inputs, *inputs, 0.0, 1.0, 0.3, -1.7, 2.0]),)
        operator = dice.choice(
            dice.choice([operators, (AVERAGE, PREVIOUS, ADD, SUBTRACT, MULTIPLY)])
        )
        parts = [grown(depth - 1) for _ in operator.arguments]
        if operator is AVERAGE and dice.random() < 0.6:
            parts[1] = (dice.choice([0.1, 0.5]),)
        branches.append(join(operator, *parts))
        return branches[-1]

    rules = []
    while len(rules) < count:
        branches.clear()
        if numbers_kept(tree := grown(4)):
            rules.append(tree)
    return rules


def by_definition(tree, sequences=SEQUENCES):
    """It shares nothing with the package's own memories."""

    def visit(node, *values):
        if node is PREVIOUS:
            return np.vstack([np.zeros(WIDTH), values[0][:-1]])
        if node is AVERAGE:
            rows = [np.zeros(WIDTH)]
            for x, rate in zip(*values, strict=True):
                rows.append(rows[-1] + np.clip(rate, 0, 1) * (x - rows[-1]))
            return np.array(rows[1:])
        if isinstance(node, Operator):
            return node.float64(*values)
        return sequences[node.name] if isinstance(node, Input) else np.full((STEPS, WIDTH), node)

    with np.errstate(all="ignore"):
        return fold(tree, visit)


def step_by_step(function):
    """The values of a function that takes the inputs of one step, by name."""
    steps = ({name: rows[step].copy() for name, rows in SEQUENCES.items()} for step in range(STEPS))
    with np.errstate(all="ignore"):
        return np.array([function(**inputs) + np.zeros(WIDTH) for inputs in steps])


def agrees(values, tree, tolerance=1e-9):
    return np.allclose(values, by_definition(tree), tolerance, tolerance, equal_nan=True)
