"""Shrinks a rule cut by cut, and refits its numbers after each that is not free.

A cut alone usually leaves the other numbers out of tune, and so would lose the race.
"""

from collections.abc import Callable, Iterator
from itertools import repeat

import numpy as np

from gp_modulation.language.cuts import apply_cuts, cuts_of
from gp_modulation.language.memory import numbers_kept
from gp_modulation.language.program import Program
from gp_modulation.search.fitting import FIT_REPLICAS

_STAND_INS = (1.0, 0.1)
_REFITTED = 2
_TOLL = 0.002  # added to a cut's loss, so that large cuts go before small ones that are free
_FREE, _GIVE_UP = 1.001, 1.025
_MOST_CUTS = 24


def pruned(
    program: Program,
    costs: Callable[[list[Program], int], np.ndarray],
    trim: Callable[[Program], Program],
    refit: Callable[[Program], tuple[Program, float]],
) -> Iterator[Program]:
    """Ever smaller forms, while they stay nearly as good. `costs` takes a multiple of replicas."""

    def ranked(forms: list[Program], times: int) -> tuple[list[Program], np.ndarray]:
        found = costs([program, *forms], times)
        losses = (found[1:] / found[0] - 1 + _TOLL) / [len(program) - len(form) for form in forms]
        order = np.argsort(losses, kind="stable")
        return [forms[place] for place in order], found[1:][order]

    start = before = costs([program], FIT_REPLICAS)[0]
    for _ in range(_MOST_CUTS):
        cuts = cuts_of(program, repeat(_STAND_INS), deep=False)
        forms = [apply_cuts(program, cut) for cut in cuts]
        if kept := numbers_kept(program):  # a cut in one copy of a memory would make two of it
            forms = [form for form in forms if numbers_kept(form) <= kept]
        if not forms:
            return
        best = ranked(list(dict.fromkeys(forms)), 1)[0][:_REFITTED]
        (form, *_), (cost, *_) = ranked(best, FIT_REPLICAS)
        if cost > _FREE * before:
            refitted = [refit(trim(form))[0] for form in best]
            (form, *_), (cost, *_) = ranked(refitted, FIT_REPLICAS)
        if cost > _GIVE_UP * start:
            return
        program, before = form, cost
        yield trim(program)
