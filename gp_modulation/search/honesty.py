"""Keeps out programs that use x/0 or log 0 as an `if`.

A program is *honest* if its cost stays the same when those are given other values.
"""

from collections.abc import Callable, Sequence

import numpy as np

from gp_modulation.language.atoms import Input
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.language.protections import OTHER_PROTECTIONS, guarded, poles, reprotected
from gp_modulation.scoring.scorer import Scorer, Situations
from gp_modulation.search.origin import above, origin_of

_TOLERANCE = 1e-5
_MARGINS = (1e-6, 0.01, 0.3)


def honest(
    programs: Sequence[Program], scorer: Scorer, language: Language, key: np.uint64, replicas: int
) -> list[Program]:
    """Those of the programs that are."""
    suspects = [program for program in programs if reprotected(program) != program]
    if not suspects:
        return list(programs)
    others = [reprotected(one, other) for other in OTHER_PROTECTIONS for one in suspects]
    costs = scorer.costs(Forest.of([*suspects, *others], language), key, replicas)
    own, *changed = costs.reshape(-1, len(suspects))
    allowed = _TOLERANCE * above(origin_of(scorer, suspects, own), own)
    differs = (abs(changed - own) > allowed).any(axis=0)
    dishonest = {program for program, does in zip(suspects, differs, strict=True) if does}
    return [program for program in programs if program not in dishonest]


def honest_forms(
    programs: Sequence[Program], scorer: Scorer, language: Language, key: np.uint64, replicas: int
) -> dict[Program, Program]:
    """The honest programs, and honest repairs of the others. Each is the key to its original."""
    forms = {program: program for program in honest(programs, scorer, language, key, replicas)}
    repairs = {
        repair: program
        for program in programs
        if program not in forms
        for margin in _MARGINS
        if (repair := guarded(program, language.inputs, margin)) != program
    }
    passed = honest(list(repairs), scorer, language, key, replicas)
    return {repair: repairs[repair] for repair in passed} | forms


def poles_within_reach(
    program: Program, language: Language, sample: Callable[[], Situations]
) -> list[Input]:
    """Its poles, but for those at inputs that are always positive, such as a time.

    The sample is slow to take, and so is asked for only if there is a pole.
    """
    if not (found := poles(program, language)):
        return []
    situations = sample()

    def reaches_zero(atom: Input) -> bool:
        return any(np.any(shown[atom.name] <= 0) for shown in situations if atom.name in shown)

    return list(filter(reaches_zero, found))
