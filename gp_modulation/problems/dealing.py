"""How a problem's lives draw the rows of its table, found from the random numbers that they use.

A draw is of a row if the number of its choices follows the number of rows, which differs between
the searched and the held-out part of the table.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.numerics.streams import derive_key
from gp_modulation.tracing.draws import CARD, COLUMNS, INTEGER
from gp_modulation.tracing.graph import ANY_LIFE
from gp_modulation.tracing.problem import Problem, with_settings
from gp_modulation.tracing.simulation import ages_of

_AGES_TRIED = 8

Draws = Sequence[np.ndarray]
"""Those of `start` and those of `step`, as `tracing/draws.py` describes them."""


class Deck(NamedTuple):
    """Some draws from the same rows."""

    at_birth: bool
    draws: np.ndarray
    """On the held-out rows."""
    searched: int
    """How many rows they choose from in the search."""

    @property
    def rows(self) -> int:
        return int(self.draws[0, 2])

    @property
    def longest_life(self) -> int:
        """In which no row comes twice."""
        return ANY_LIFE if self.at_birth else min(self.rows, self.searched) // len(self.draws)


def _by_deck(draws: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    choices = draws[draws[:, 0] >= INTEGER]
    names = dict.fromkeys(map(tuple, choices[:, :2].tolist()))
    return {name: choices[(choices[:, :2] == name).all(axis=1)] for name in names}


def decks_of(searched: Draws, held_out: Draws, held_out_rows: int | None) -> list[Deck]:
    decks = []
    for at_birth, theirs, ours in zip((True, False), searched, held_out, strict=True):
        in_search = _by_deck(theirs)
        for name, draws in _by_deck(ours).items():
            deck = Deck(at_birth, draws, int(in_search.get(name, draws)[0, 2]))
            if deck.rows != deck.searched or deck.rows == held_out_rows:
                decks.append(deck)
    return decks


def longest_life(searched: Problem, held_out: Problem, setting: str) -> int:
    """The longest life that meets no row twice. Refuses a way of reading that a split would spoil.

    The problem's own code is run for a few steps. If it fails, tracing will say why.
    """
    rows, kept = (getattr(problem, setting) for problem in (searched, held_out))
    try:
        (draws, losses), (held_out_draws, _) = _first_steps(searched), _first_steps(held_out, 1)
        decks = decks_of(draws, held_out_draws, len(kept))
        reversed_losses = (
            losses if decks else _first_steps(with_settings(searched, **{setting: rows[::-1]}))[1]
        )
    except Exception:
        return ANY_LIFE
    key = f"task.{setting.lower()}"
    joins_neighbours = any(len(rows) - deck.searched == len(kept) - deck.rows > 0 for deck in decks)
    if joins_neighbours or not np.allclose(losses, reversed_losses, rtol=1e-6, equal_nan=True):
        raise InputError(
            f"the problem reads the rows of {key} in order, and holding some out would leave holes "
            "in them. To replay them all, set task.held_out = 0. To score on rows that the search "
            "has not seen, let read_table cut them into stretches, one to a row, and let start "
            f"take one with random.deal(self.{setting})"
        )
    for deck in decks:
        kind, stride = deck.draws[0, [0, -1]]
        if not deck.at_birth and (kind != CARD or stride):
            raise InputError(
                f"each step draws anew from all rows of {key}, so a life would be scored on rows "
                f"that it has learnt. Write random.deal(self.{setting}), which gives each row "
                "once, or set task.held_out = 0 if rows are meant to recur"
            )
    return min((deck.longest_life for deck in decks), default=ANY_LIFE)


def _first_steps(problem: Problem, ages: int = _AGES_TRIED) -> tuple[Draws, list[float]]:
    """The draws of birth and of the first step, and the losses, under a rule that reads all."""
    drawn = {age: [np.empty((0, COLUMNS), np.int64)] for age in range(ages + 1)}
    functions = dict.fromkeys(problem.rules, lambda _, /, **inputs: 0.01 * sum(inputs.values()))
    life = ages_of(
        problem,
        functions,
        derive_key(0, "dealing"),
        0,
        1,
        lambda age, rows: drawn[age].append(rows),
    )
    with np.errstate(all="ignore"):
        losses = [moment.loss for moment in islice(life, min(ages, problem.examples) + 1)]
    return [np.vstack(drawn[0]), np.vstack(drawn[1])], losses
