"""Programs for papers and for other code: LaTeX, a NumPy module and Graphviz dot."""

from typing import NamedTuple

from gp_modulation.language.atoms import ATOMS, COMMITTEE_FIELDS, PAPER_TERMINALS
from gp_modulation.language.bounds import protection_matters
from gp_modulation.language.parser import PRECEDENCE
from gp_modulation.language.printers import infix, spell
from gp_modulation.language.program import Node, Program, fold, parents

LATEX_LEGEND = (
    "A star marks a protection that can matter: [a/b]* is 1 where |b| < 1e-12, "
    "exp* clamps its argument to ±30, and ln* x is ln max(|x|, 1e-12)."
)

_SYMBOLS = {
    "sigma_B": r"\sigma_B",
    "sigma_J": r"\sigma_J",
    "S": r"\mathbf{S}",
    "J": r"\mathbf{J}",
    "h2": "h_2",
    "h3": "h_3",
    "log": r"\ln",
    "cdf": r"\Phi",
    "step": r"\Theta",
    "mills": "M",
    **{name: f"\\{name}" for name in ("exp", "min", "max", "tanh")},
}
_SUM, _PRODUCT, _ATOMIC = 1, 2, 3


class _Typeset(NamedTuple):
    text: str
    level: int
    branch: Program

    def within(self, level: int) -> str:
        """Bracketed, if it binds less tightly than the level."""
        return self.text if self.level >= level else rf"\left({self.text}\right)"


def _latex_number(number: float) -> tuple[str, int]:
    digits, _, power = f"{number:.6g}".partition("e")
    text = rf"{digits} \times 10^{{{int(power)}}}" if power else digits
    return text, _SUM if text.startswith("-") else _PRODUCT if power else _ATOMIC


def _latex_operator(name: str, *parts: _Typeset) -> tuple[str, int]:
    first, last, symbol = parts[0], parts[-1], ATOMS[name].symbol
    protected = protection_matters(name, *(part.branch for part in parts))
    if name == "/":
        fraction = rf"\frac{{{first.text}}}{{{last.text}}}"
        return (rf"\left[{fraction}\right]^{{*}}" if protected else fraction), _ATOMIC
    if name == "dot":
        return rf"({first.within(_ATOMIC)} \cdot {last.within(_ATOMIC)})", _ATOMIC
    if symbol == "*":
        left = first.text if len(first.branch) == 1 else first.within(_PRODUCT)
        right = last.within(_PRODUCT)
        joint = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else r"\,"
        text = f"-{right}" if left == "-1" and right[0] != "-" else left + joint + right
        return text, _PRODUCT
    if symbol:
        return f"{first.text} {symbol} {last.within(PRECEDENCE[symbol] + (symbol == '-'))}", _SUM
    magnitude = rf"\left|{first.text}\right|"
    if name in ("abs", "sqrt"):
        root = rf"\sqrt{{{magnitude if protected else first.text}}}"
        return (magnitude if name == "abs" else root), _ATOMIC
    function = _SYMBOLS.get(name, rf"\operatorname{{{name}}}") + "^{*}" * protected
    return rf"{function}\left({', '.join(part.text for part in parts)}\right)", _ATOMIC


def latex(program: Program) -> str:
    """For math mode, with numbers to six digits. See `LATEX_LEGEND`."""

    def visit(node: Node, *parts: _Typeset) -> _Typeset:
        branch = sum((part.branch for part in parts), (node,))
        if not isinstance(node, str):
            return _Typeset(*_latex_number(node), branch)
        if not parts:
            return _Typeset(_SYMBOLS.get(node, node), _ATOMIC, branch)
        if node in ("*", "+", "-", "scale") and parts[1].text.startswith("-"):
            parts = parts[0], parts[1]._replace(level=0)
        return _Typeset(*_latex_operator(node, *parts), branch)

    return fold(program, visit).text


_NUMPY = {
    "/": "def div(a, b):\n    return 1.0 if np.abs(b) < 1e-12 else a / b",
    "sqrt": "def sqrt(x):\n    return np.sqrt(np.abs(x))",
    "exp": "def exp(x):\n    return np.exp(np.clip(x, -30.0, 30.0))",
    "log": "def log(x):\n    return np.log(np.maximum(np.abs(x), 1e-12))",
    "step": "def step(x):\n    return 1.0 if x > 0 else 0.0",
    "dot": "dot = np.dot",
    "tanh": "tanh = np.tanh",
    "cdf": "def cdf(x):\n    return 0.5 * math.erfc(-x / math.sqrt(2.0))",
    "mills": """def mills(x):
    if x < -30.0:  # both tails underflow, so take their ratio's continued fraction
        return -x - 1 / (x + 2 / (x + 3 / (x + 4 / (x + 5 / x))))
    return np.exp(-0.5 * x * x) * math.sqrt(2 / math.pi) / math.erfc(-x / math.sqrt(2.0))""",
}


def python_module(program: Program) -> str:
    """Source that needs only NumPy, and defines `modulation` for one example."""
    fields = COMMITTEE_FIELDS if set(program) & set(COMMITTEE_FIELDS) else ()
    imports = "import math\n\n" * bool({"cdf", "mills"} & set(program)) + "import numpy as np"
    function = (
        f"def modulation({', '.join(PAPER_TERMINALS + fields)}):\n"
        "    S, J = np.asarray(S, dtype=float), np.asarray(J, dtype=float)\n"
        f"    return float({infix(program, as_python=True)})"
    )
    heading = '"""F for one example, in the update J += F * sigma_B * S / N."""'
    operators = [source for name, source in _NUMPY.items() if name in program]
    return "\n\n\n".join([f"{heading}\n\n{imports}", *operators, function])


def dot(program: Program) -> str:
    lines = [f'  n{place} [label="{spell(node)}"];' for place, node in enumerate(program)]
    lines += [f"  n{above} -> n{place};" for place, above in enumerate(parents(program)) if place]
    settings = ["  ordering=out;", "  node [shape=box, style=rounded];", "  edge [arrowhead=none];"]
    return "\n".join(["digraph modulation {", *settings, *lines, "}"])
