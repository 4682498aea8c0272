"""Programs for papers and for other code: LaTeX, a NumPy module and Graphviz dot.

Defined atoms are written out, so that an export stands alone.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from gp_modulation.language.atoms import Atom, Definition, Input, Operator, Scalar
from gp_modulation.language.intervals import protection_matters
from gp_modulation.language.language import Language
from gp_modulation.language.memory import MEMORIES
from gp_modulation.language.operators import DOT, MULTIPLY, OPERATORS
from gp_modulation.language.powers import RAISED
from gp_modulation.language.printers import by_rule, spell
from gp_modulation.language.program import Program, atoms_in, expand, fold, join, parents, trees

LATEX_LEGEND = (
    "A star marks a protection that can matter: [a/b]* is 1 where |b| < 1e-12, as is [|b|^p]* for "
    "p < 0; exp* clamps its argument to ±30, and ln* x is ln max(|x|, 1e-12)."
)

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
).split()
_ENDS_IN_WORD = re.compile(r"\\mathrm\{(?:[^{}]|\{[^{}]*\})*\}$")
_SIGNED, _SUM, _PRODUCT, _ATOMIC = range(4)


class _Typeset(NamedTuple):
    """A branch in LaTeX, with how tightly it binds."""

    text: str
    level: int
    branch: Program

    def within(self, level: int) -> str:
        """Bracketed, if it binds less tightly than the level."""
        return self.text if self.level >= level else self.bracketed()

    def bracketed(self) -> str:
        return rf"\left({self.text}\right)"


def latex_name(name: str) -> str:
    if name in _GREEK:
        return f"\\{name}"
    letters = "".join(map(_latex_letter, name))
    return letters if len(name) == 1 else rf"\mathrm{{{letters}}}"


def _latex_letter(letter: str) -> str:
    """pdfLaTeX knows a Greek letter only by its command, and an accented one only in text."""
    if letter.isascii():
        return letter.replace("_", r"\_")
    *script, word = unicodedata.name(letter, "unknown").replace("LAMDA", "LAMBDA").split()
    command = word.capitalize() if letter.isupper() else word.lower()
    if "GREEK" in script and command in _GREEK:
        return f"{{\\{command}}}"
    return rf"\text{{{letter}}}"


def _latex_number(number: float) -> tuple[str, int]:
    digits, _, power = f"{number:.6g}".partition("e")
    text = rf"{digits} \times 10^{{{int(power)}}}" if power else digits
    if text.startswith("-"):
        return text, _SUM
    return text, _PRODUCT if power else _ATOMIC


def _latex_operator(operator: Operator, is_starred: bool, *parts: _Typeset) -> tuple[str, int]:
    if operator.latex:
        protected = is_starred and protection_matters(operator, *(part.branch for part in parts))
        template = operator.protected_latex if protected else operator.latex
        return template % tuple(part.text for part in parts), _ATOMIC
    first, last = parts
    if operator is RAISED or (operator is MULTIPLY and first == last):
        is_plain = len(first.branch) == 1 and first.level == _ATOMIC
        power = last.text if operator is RAISED else 2
        return f"{first.text if is_plain else first.bracketed()}^{{{power}}}", _PRODUCT
    if operator is DOT:
        return rf"({first.within(_ATOMIC)} \cdot {last.within(_ATOMIC)})", _ATOMIC
    if last.text.startswith("-"):
        last = last._replace(level=_SIGNED)
    if operator.symbol != "*":
        right = last.within(_PRODUCT if operator.symbol == "-" else _SUM)
        return f"{first.text} {operator.symbol} {right}", _SUM
    left = first.text if len(first.branch) == 1 else first.within(_PRODUCT)
    right = last.within(_PRODUCT)
    if left == "-1":
        return f"-{right}", _PRODUCT
    would_merge = right[0].isdigit() or right.startswith(r"\frac")
    needs_dot = would_merge or bool(_ENDS_IN_WORD.search(left))
    return left + (r" \cdot " if needs_dot else r"\,") + right, _PRODUCT


def latex(tree: Program) -> str:
    """For math mode, with numbers to six digits. See `LATEX_LEGEND`."""
    return typeset(expand(tree), is_starred=True)


def typeset(tree: Program, is_starred: bool) -> str:
    """In LaTeX, with defined atoms under their names."""

    def visit(node: Any, *parts: _Typeset) -> _Typeset:
        branch = join(node, *(part.branch for part in parts))
        if isinstance(node, Operator):
            return _Typeset(*_latex_operator(node, is_starred, *parts), branch)
        if isinstance(node, Definition):
            listed = ", ".join(part.text for part in parts)
            brackets = rf"\left({listed}\right)" if parts else ""
            return _Typeset(latex_name(node.name) + brackets, _ATOMIC, branch)
        if isinstance(node, Input):
            return _Typeset(node.latex or latex_name(node.name), _ATOMIC, branch)
        return _Typeset(*_latex_number(node), branch)

    return fold(tree, visit).text


def numpy_module(docstring: str, program: Program, functions: Iterable[str]) -> str:
    """Source that needs only NumPy: the operators that the program uses, and then the functions."""
    used, known = atoms_in(expand(program)), (*OPERATORS, *MEMORIES.values())
    operators = [operator.numpy for operator in known if operator in used and operator.numpy]
    imports = "import numpy as np"
    if any("math." in source for source in operators):
        imports = f"import math\n\n{imports}"
    return "\n\n\n".join([f'"""{docstring}"""\n\n{imports}', *operators, *functions])


def graphviz(program: Program) -> str:
    """A graph that holds each tree of the program."""
    lines, first = [], 0
    for tree in trees(program):
        lines += [f'  n{first + i} [label="{spell(node)}"];' for i, node in enumerate(tree)]
        lines += [f"  n{first + up} -> n{first + i};" for i, up in enumerate(parents(tree)) if i]
        first += len(tree)
    settings = ["  ordering=out;", "  node [shape=box, style=rounded];", "  edge [arrowhead=none];"]
    return "\n".join(["digraph modulation {", *settings, *lines, "}"])


def under_names(program: Program, language: Language) -> Program:
    """For drawings: if there are several rules, each tree gets its rule's name as a new root."""
    if len(language.rules) == 1:
        return program
    named = by_rule(program, language).items()
    return sum((join(Atom(f"{rule} =", Scalar, (Scalar,)), tree) for rule, tree in named), ())
