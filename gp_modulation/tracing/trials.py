"""The programs that a problem is tried with before a run starts."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.operators import ABS, ADD, LOG, MULTIPLY, SIN, SUBTRACT
from gp_modulation.language.program import Program
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.tracing.scorer import TracedScorer

_RATES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def probe(language: Language) -> Program:
    """Gentle, positive rules whose values show a change in any input, however large it is."""

    def tree(inputs: Sequence[Input]) -> Program:
        total: Program = (0.7,)
        for divisor, atom in enumerate(inputs, 2):
            total = (ADD, *total, MULTIPLY, 1 / divisor, atom)
        return (MULTIPLY, 0.05, ADD, 1.1, SIN, LOG, ADD, 1.0, ABS, *total)

    return sum(map(tree, language.rules.values()), ())


def _guess(inputs: Sequence[Input], dice: random.Random) -> Program:
    """A rate times a term such as those of Hebb's rule and the delta rule."""

    def one_of(options: Sequence[Any]) -> Any:
        return options[int(dice.random() * len(options))]  # `choice` may change with Python

    a, b, c = (one_of([*inputs, *inputs, 1.0]) for _ in range(3))
    terms = [(a,), (a,), (MULTIPLY, a, b), (SUBTRACT, a, b), (MULTIPLY, c, SUBTRACT, a, b)]
    return (MULTIPLY, one_of(_RATES) * one_of([1, 1, -1]), *one_of(terms))


def best_learner(
    scorer: TracedScorer, known: Sequence[Program], guesses: int, key: np.uint64
) -> Program:
    """Of the known programs and so many simple guesses.

    Each is judged by the better half of its lives, since the very program that makes float32
    overflow in some lives is the one to be tried.
    """
    dice, rules = random.Random(0), scorer.language.rules.values()
    guessed = (sum((_guess(inputs, dice) for inputs in rules), ()) for _ in range(guesses))
    programs = [*known, *guessed]
    costs = np.sort(scorer.single_costs(programs, key, 0, BLOCK))
    return programs[np.argmin(costs[:, : BLOCK // 2].sum(axis=1))]
