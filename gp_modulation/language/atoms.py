"""The one table of atoms. The parser, printers, DEAP set and reference all follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

TINY = 1e-12
EXP_LIMIT = 30.0


class Scalar:
    """The type of a number. As an array it has the shape (..., 1), to broadcast over vectors."""


class Vector:
    """The type of S and J, arrays of the shape (..., N)."""


@dataclass(frozen=True)
class Atom:
    name: str
    result: type
    arguments: tuple[type, ...] = ()
    function: Callable[..., Any] | None = None
    """The float64 definition, for an operator."""
    identifier: str = ""
    """Its name in DEAP trees, where `name` is not a Python identifier."""
    symbol: str = ""
    """What stands between its arguments in infix."""


def _divide(a: Any, b: Any) -> Any:
    tiny = np.abs(b) < TINY
    return np.where(tiny, 1.0, a / np.where(tiny, 1.0, b))


def cdf(x: Any) -> Any:
    from scipy.special import ndtr  # late, like the next: SciPy is slow to import

    return ndtr(x)


def mills(x: Any) -> Any:
    from scipy.special import erfcx

    return np.sqrt(2 / np.pi) / erfcx(-x / np.sqrt(2))


_ONE, _TWO, _VECTORS = (Scalar,), (Scalar, Scalar), (Vector, Vector)
ATOMS = {
    atom.name: atom
    for atom in (
        Atom("h", Scalar),
        Atom("sigma_B", Scalar),
        Atom("sigma_J", Scalar),
        Atom("S", Vector),
        Atom("J", Vector),
        Atom("h2", Scalar),
        Atom("h3", Scalar),
        Atom("rho", Scalar),
        Atom("+", Scalar, _TWO, np.add, "add", "+"),
        Atom("-", Scalar, _TWO, np.subtract, "sub", "-"),
        Atom("*", Scalar, _TWO, np.multiply, "mul", "*"),
        Atom("/", Scalar, _TWO, _divide, "div", "/"),
        Atom("abs", Scalar, _ONE, np.abs),
        Atom("sqrt", Scalar, _ONE, lambda x: np.sqrt(np.abs(x))),
        Atom("exp", Scalar, _ONE, lambda x: np.exp(np.clip(x, -EXP_LIMIT, EXP_LIMIT))),
        Atom("log", Scalar, _ONE, lambda x: np.log(np.maximum(np.abs(x), TINY))),
        Atom("dot", Scalar, _VECTORS, lambda u, v: np.einsum("...i,...i", u, v)[..., None]),
        Atom("vadd", Vector, _VECTORS, np.add, symbol="+"),
        Atom("vsub", Vector, _VECTORS, np.subtract, symbol="-"),
        Atom("scale", Vector, (Scalar, Vector), np.multiply, symbol="*"),
        Atom("min", Scalar, _TWO, np.minimum),
        Atom("max", Scalar, _TWO, np.maximum),
        Atom("step", Scalar, _ONE, lambda x: np.where(x > 0, 1.0, 0.0)),
        Atom("tanh", Scalar, _ONE, np.tanh),
        Atom("cdf", Scalar, _ONE, cdf),
        Atom("mills", Scalar, _ONE, mills),
    )
}

INFORMED = "rho"
"""The true overlap. Only the yardstick for a moving teacher reads it; no user's rule may."""
COMMITTEE_FIELDS = ("h2", "h3")

TERMINALS = tuple(name for name, a in ATOMS.items() if not a.arguments and name != INFORMED)
OPERATORS = tuple(name for name, atom in ATOMS.items() if atom.arguments)
PAPER_TERMINALS = ("h", "sigma_B", "sigma_J", "S", "J")
PAPER_OPERATORS = tuple("+ - * / abs sqrt exp log dot vadd vsub scale".split())

SPELLINGS = {
    **{name.lower(): name for name in TERMINALS + OPERATORS},
    **{atom.identifier: name for name, atom in ATOMS.items() if atom.identifier},
    **{"σ_b": "sigma_B", "σb": "sigma_B", "σ_j": "sigma_J", "σj": "sigma_J", "ln": "log"},
}
"""The atom that each accepted spelling, in lower case, stands for."""
