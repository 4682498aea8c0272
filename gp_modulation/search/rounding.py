"""Rounds a program's numbers as far as its cost allows."""

import math
from collections.abc import Callable

from gp_modulation.language.program import Program, numbers, rounded

_MOST_NUMBERS = 30
_NEAR_ONE = (0.8, 1.25)


def with_fewest_digits(
    program: Program, first_accepted: Callable[[list[Program]], Program | None]
) -> Program:
    """First all numbers alike, and then one by one. The caller says which forms will do."""
    forms = dict.fromkeys(rounded(program, digits) for digits in (1, 2, 3, 4, 6))
    program = first_accepted(list(forms)) or program
    for number in list(dict.fromkeys(numbers(program)))[:_MOST_NUMBERS]:
        forms = dict.fromkeys(
            tuple(shorter if node == number else node for node in program)
            for shorter in _shorter(number)
        )
        if forms:
            program = first_accepted(list(forms)) or program
    return program


def _shorter(number: float) -> list[float]:
    """The plainest first. That is 1, since a factor of 1 can be left out."""
    one = [math.copysign(1, number)] if _NEAR_ONE[0] < abs(number) < _NEAR_ONE[1] else []
    cut = [
        digits_kept for digits in (1, 2, 3) for digits_kept in numbers(rounded((number,), digits))
    ]
    return [other for other in one + cut if other != number]
