"""Fixed values for the inputs of a rule, at which formulas are compared without a learner."""

import numpy as np

from gp_modulation.language.atoms import Input, Vector
from gp_modulation.language.language import Language
from gp_modulation.numerics.streams import bits, derive_key

POINTS = 12


def points_of(language: Language) -> dict[str, np.ndarray]:
    """By name, with a row for each point. They lie between ±2, and are the same for any seed."""
    return {atom.name: _points(atom) for atom in language.inputs}


def _points(atom: Input) -> np.ndarray:
    columns = 3 if atom.result is Vector else 1
    words = bits.py_func(derive_key(0, "listing", *atom.name.encode()), np.arange(POINTS * columns))
    values = (words >> np.uint64(11)) * 2.0**-51 - 2
    return (np.sign(values) if atom.is_sign else values).reshape(POINTS, columns)
