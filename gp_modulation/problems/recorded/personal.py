"""Personal numbers: a program's numbers, fitted to each subject and drawn towards the group's.

A subject's *offsets* say how far their numbers lie from the program's own. They are taken to be
normal over the subjects, with a mean and a covariance that are fitted too, by expectation and
maximisation: a Gauss–Newton step for each subject, and then the group's moments from theirs.
All sums are taken in a fixed order, so the numbers are the same bits everywhere.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Input
from gp_modulation.language.memory import AVERAGE
from gp_modulation.language.program import Program, branch_end
from gp_modulation.problems.recorded.design import Parts
from gp_modulation.problems.recorded.kernel import add_slopes
from gp_modulation.problems.recorded.replayer import Replayer
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.search.tuning import MOST_NUMBERS, tunable, with_rates

_ROUNDS = 12
_FIRST_SPREAD, _LEAST_SPREAD, _PROBE = 0.3, 1e-3, 0.02  # of an offset
_STEP_LENGTHS = np.array([0, 0.03, 0.15, 0.5, 1, 2])
_LOSSES_AT_ONCE, _HALVINGS = 2**22, 24


class Personal(NamedTuple):
    """A program for each subject."""

    form: Program
    """It reads inputs in the place of the numbers."""
    numbers: np.ndarray
    """By number and subject."""
    charges: np.ndarray
    """By subject, what it costs to state their numbers. Added to the sum of their fitted losses, it
    gives minus the log of the likelihood averaged over the group's numbers, by Laplace's method."""
    temperature: float = 1.0
    """The loss that stands for a fall of 1 in the log-likelihood."""


class _Group(NamedTuple):
    """How offsets spread over the subjects."""

    mean: np.ndarray
    precision: np.ndarray
    """The inverse of the covariance."""

    def pull(self, offsets: np.ndarray) -> np.ndarray:
        return _times(self.precision, offsets - self.mean)

    def surprise(self, offsets: np.ndarray) -> np.ndarray:
        """Minus the logarithm of their density, but for a constant."""
        return _times((offsets - self.mean)[..., None, :], self.pull(offsets))[..., 0] / 2


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    terms = (matrices[..., place] * vectors[..., place, None] for place in range(vectors.shape[-1]))
    return sum(terms, np.zeros(()))


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """Of positive definite ones, by plain elimination, as LAPACK's bits vary by CPU."""
    size = matrices.shape[-1]
    table = np.concatenate([matrices, np.broadcast_to(np.eye(size), matrices.shape)], axis=-1)
    for row in range(size):
        pivot = table[..., row, :] / table[..., row, row, None]
        table -= table[..., row, None] * pivot[..., None, :]
        table[..., row, :] = pivot
    return table[..., size:]


def _log_determinant(matrices: np.ndarray) -> np.ndarray:
    """By elimination too, and by square roots for the logarithm."""
    table, total = matrices.copy(), np.zeros(matrices.shape[:-2])
    for row in range(matrices.shape[-1]):
        root = pivot = np.maximum(table[..., row, row], 1e-30)
        table -= table[..., row, None] * (table[..., row, :] / pivot[..., None])[..., None, :]
        for _ in range(_HALVINGS):
            root = np.sqrt(root)
        total += (root - 1) * 2**_HALVINGS
    return total


def _in_rates(program: Program) -> set[int]:
    """The places of the nodes that stand in the rate of an average."""
    starts = (branch_end(program, at + 1) for at, node in enumerate(program) if node is AVERAGE)
    return {place for start in starts for place in range(start, branch_end(program, start))}


def personal_form(program: Program, inputs: Sequence[Input]) -> tuple[Program, list[int]]:
    """The form of a program that has its rates, and the first place of each number."""
    nodes, places = list(program), tunable(program)
    if len(places) > MOST_NUMBERS:
        raise InputError(
            f"a rule has {len(places):,} numbers, and at most {MOST_NUMBERS} can be personal; "
            "simplify it first"
        )
    for own, atom in zip(places, inputs, strict=False):
        for place in own:
            nodes[place] = atom
    return tuple(nodes), [own[0] for own in places]


class _Fit:
    """Of one program. Offsets are by subject and number."""

    def __init__(
        self, program: Program, replayer: Replayer, subjects: int, key: np.uint64, log_loss: bool
    ) -> None:
        self._replayer, self._subjects, self._key = replayer, subjects, key
        self.form, places = personal_form(program, replayer.personal_inputs)
        self.given = np.array([program[place] for place in places], float)
        self._keeps_sign = np.isin(places, list(_in_rates(program)))
        self._log_loss, self.temperature = log_loss, 1.0

    def numbers(self, offsets: np.ndarray) -> np.ndarray:
        """A weight may change its sign. A rate only tends to 0, below which it has no effect."""
        positive = offsets + np.sqrt(1 + offsets * offsets)
        return np.swapaxes(self.given * np.where(self._keeps_sign, positive, 1 + offsets), -1, -2)

    def _by_subject(self, totals: np.ndarray, sessions: Sessions) -> np.ndarray:
        return np.array([np.bincount(sessions.subjects, own, self._subjects) for own in totals])

    def _totals(self, tries: np.ndarray, sessions: Sessions) -> np.ndarray:
        numbers = self.numbers(tries)
        totals, _ = self._replayer.under_numbers(self.form, numbers, sessions, self._key, False)
        return self._by_subject(totals, sessions)

    def _slopes(self, offsets: np.ndarray, sessions: Sessions) -> tuple[np.ndarray, ...]:
        """Each subject's slope, its information, and the curvature along each number."""
        count, replayer = len(self.given), self._replayer
        probes = _PROBE * np.vstack([np.eye(count), -np.eye(count), np.zeros(count)])
        numbers = self.numbers(offsets + probes[:, None])
        slopes, products = np.zeros_like(offsets), np.zeros((*offsets.shape, count))
        totals = np.zeros((len(probes), self._subjects))
        piece = sessions.starts[:-1] * len(probes) // _LOSSES_AT_ONCE
        for some in (sessions.take(np.flatnonzero(piece == one)) for one in np.unique(piece)):
            sums, losses = replayer.under_numbers(self.form, numbers, some, self._key, True)
            up, down = np.split(np.fmax(np.fmin(losses[:-1], replayer.worst), -1e15), 2)
            differences = np.ascontiguousarray((up - down).T, float) / (2 * _PROBE)
            add_slopes(differences, some.by_trial(some.subjects), slopes, products)
            totals += self._by_subject(sums, some)
        return slopes, products, (totals[:count] + totals[count:-1] - 2 * totals[-1]) / _PROBE**2

    def step(
        self, offsets: np.ndarray, group: _Group, sessions: Sessions, learns: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Better offsets for each subject, and how uncertain they are, as a covariance.

        A loss that is not minus a log probability is taken to be a multiple of one. That multiple
        is the squared slopes over the curvatures, which for squared errors is twice their mean.
        """
        slopes, products, curvatures = self._slopes(offsets, sessions)
        if learns and not self._log_loss:
            squares, bends = (
                math.fsum(products.diagonal(0, 1, 2).flat),
                math.fsum(abs(curvatures).flat),
            )
            self.temperature = squares / bends if squares and bends else self.temperature
        temperature = self.temperature
        with np.errstate(all="ignore"):
            doubt = _inverse(products / (temperature * temperature) + group.precision)
        is_lost = ~(doubt.diagonal(0, 1, 2) > 0).all(axis=1) | ~np.isfinite(doubt).all(axis=(1, 2))
        doubt[is_lost] = _LEAST_SPREAD**2 * np.eye(len(self.given))
        move = _times(doubt, slopes / temperature + group.pull(offsets))
        tries = offsets - _STEP_LENGTHS[:, None, None] * move
        costs = self._totals(tries, sessions) / temperature + group.surprise(tries)
        return tries[costs.argmin(axis=0), np.arange(self._subjects)], doubt


def _group_of(offsets: np.ndarray, doubt: np.ndarray) -> _Group:
    """With few subjects for its numbers, their correlations are trusted less."""
    subjects, count = offsets.shape
    mean = sum(offsets, np.zeros(count)) / subjects
    apart = offsets - mean
    covariance = sum(apart[:, :, None] * apart[:, None] + doubt, np.zeros(())) / subjects
    trust = np.where(np.eye(count), 1, subjects / (subjects + 2 * count))
    return _Group(mean, _inverse(covariance * trust + _LEAST_SPREAD**2 * np.eye(count)))


def personalised(
    program: Program,
    replayer: Replayer,
    parts: Parts,
    subjects: int,
    key: np.uint64,
    log_loss: bool,
) -> Personal:
    """Only the fitted sessions shape the group. A subject with no trials gets its mean."""
    fit = _Fit(with_rates(program), replayer, subjects, key, log_loss)
    count, members = len(fit.given), np.unique(parts.fitted.subjects)
    offsets, group = (
        np.zeros((subjects, count)),
        _Group(np.zeros(count), np.eye(count) / _FIRST_SPREAD**2),
    )
    if not (count and len(members)):
        return Personal(fit.form, fit.numbers(offsets), np.zeros(subjects))
    for _ in range(_ROUNDS):
        offsets, doubt = fit.step(offsets, group, parts.fitted, learns=True)
        used, group = group, _group_of(offsets[members], doubt[members])
    narrowing = -(_log_determinant(doubt) + _log_determinant(used.precision)) / 2
    charges = fit.temperature * (used.surprise(offsets) + narrowing)
    others = np.broadcast_to(group.mean, offsets.shape).copy()
    for _ in range(_ROUNDS if parts.newcomers.size else 0):
        others, _ = fit.step(others, group, parts.newcomers, learns=False)
    others[members] = offsets[members]
    return Personal(fit.form, fit.numbers(others), charges, fit.temperature)
