"""What the perceptron shows its rule F, and the rules that have names."""

from gp_modulation.language.atoms import Input, Vector
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.language import Language
from gp_modulation.language.lowering import Plane
from gp_modulation.language.operators import OPERATORS
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule

FIELD = Input("h", meaning="h = J·S / |J| is the student's field, whose sign is its answer")
LABEL = Input("sigma_B", is_sign=True, symbol="σ_B", latex=r"\sigma_B")
ANSWER = Input(
    "sigma_J",
    is_sign=True,
    symbol="σ_J",
    latex=r"\sigma_J",
    meaning="σ_J is the student's answer, +1 or −1",
)
EXAMPLE = Input("S", Vector, latex=r"\mathbf{S}")
STUDENT = Input("J", Vector, latex=r"\mathbf{J}")
COMMITTEE_FIELDS = (
    Input("h2", latex="h_2", meaning="h2 is the field of the next unit in the committee"),
    Input("h3", latex="h_3", meaning="h3 is the field of the unit after the next"),
)
TRUE_OVERLAP = Input("rho")
"""Only the informed rule for a moving teacher reads it; no user's rule may."""
TIME = Input("t", meaning="t is the number of examples so far, over N")
"""μ/N, where μ counts the present example from 1."""

UPDATE_TERMS = (
    "F sets the size of each update, J ← J + F·σ_B·S / N",
    "J is the student's weight vector, S the example, and σ_B its label, +1 or −1",
)

PAPER_TERMINALS = ("h", "sigma_B", "sigma_J", "S", "J")
SHORTHANDS = ("x = sigma_B * h", "Q = dot(J, J)")

OVERLAP = "min(sqrt(dot(J, J)), 0.9995)"
"""The optimal rule keeps |J| equal to the overlap ρ, and so can read ρ off J."""
_WIDTH = f"sqrt(1 - {OVERLAP}^2)"

NAMED_RULES = {
    "hebb": "1",
    "perceptron": "step(-(sigma_B * h))",
    "adatron": "max(0, -(sigma_B * dot(J, S)))",
    "variational": f"{_WIDTH} * mills(sigma_B * h * {OVERLAP} / {_WIDTH})",
}

BAYES_LEARNERS = ("bayes-scalar", "bayes-full")
"""These have names too, but keep more than J, and so are no programs."""

_WITHOUT_SHORTHANDS = Language(
    {"F": (FIELD, LABEL, ANSWER, EXAMPLE, STUDENT, *COMMITTEE_FIELDS, TRUE_OVERLAP, TIME)},
    OPERATORS,
    plane=Plane(STUDENT, EXAMPLE),
    named=NAMED_RULES,
    aliases={"σ_B": "sigma_B", "σB": "sigma_B", "σ_J": "sigma_J", "σJ": "sigma_J"}
    | {"alpha": "t", "α": "t"},
    hidden=dict.fromkeys(("b", "rho"), "the teacher is hidden"),
    reserved=("bound", "optimal", "bayes", "gibbs", "number"),
    ignores_case=True,
)
PERCEPTRON = with_definitions(_WITHOUT_SHORTHANDS, SHORTHANDS, built_in=True)


def perceptron_rule(text: str) -> Program:
    """A named rule, LISP or infix, without any atoms of the user's."""
    return read_rule(text, PERCEPTRON)
