"""Formulas for people to read, in which every sign has its usual meaning.

Our `sqrt` and `log` take the magnitude of their argument, so here that is written out wherever the
argument can be negative. The text of a rule without memory parses back to one with the same values.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gp_modulation.language.atoms import Atom, Definition, Input, Operator, Vector
from gp_modulation.language.equations import ARROW_MEANING, equations_of
from gp_modulation.language.exports import typeset
from gp_modulation.language.intervals import interval_of, protection_matters
from gp_modulation.language.language import Language
from gp_modulation.language.memory import remembers
from gp_modulation.language.operators import ABS, DIVIDE, DOT, LOG, POWER, SQRT, TINY
from gp_modulation.language.powers import RAISED, with_powers
from gp_modulation.language.printers import defined_atoms_in, spell
from gp_modulation.language.program import (
    Node,
    Program,
    atoms_in,
    compute,
    expand,
    fold,
    fold_trees,
    is_constant,
    join,
)
from gp_modulation.language.unrolling import with_memories_shown

_GUARDED_DIVIDE = replace(
    DIVIDE,
    name="div",
    symbol="",
    latex=r"\operatorname{div}\left(%s, %s\right)",
    meaning="div(a, b) is a / b, or 1 where b is 0",
)
"""For a divisor such as σ_B − σ_J, which is 0 so often that a plain fraction would be false."""
_TRUE_DIVIDE = replace(DIVIDE, guard="")
"""For a divisor that is never near 0. Only then may a factor or a sign move into the fraction."""
_CALLED_POWER = replace(POWER, meaning="pow(a, p) is |a|^p")
"""For a whole power that, if pasted back, would become a quotient or a very long product."""
_LARGEST_PRODUCT = 8

_SUM, _QUOTIENT, _PRODUCT, _POWER, _ATOMIC = range(5)
_SUPERSCRIPTS = {"2": "²", "3": "³"}
_SAMPLES = 64
_LEVELS = (0.0, 1.0, -1.0)
SHOWN_DIGITS = 4
"""Of the numbers in a formula whose cost is not checked."""


class Formula(NamedTuple):
    """One equation, such as `F = √|h|`."""

    text: str
    latex: str
    """For math mode."""


def formulas(program: Program, language: Language) -> list[Formula]:
    """An equation for each rule and each memory. Numbers stand as they are, so round them first."""
    equations = equations_of(_explicit(with_memories_shown(program)), language)
    return [Formula(one.text(_text), one.latex(_latex)) for one in equations]


def with_plain_division(program: Program) -> Program:
    """For `formulas` and `terms_of`, where the value of x/0 is known not to matter."""
    return tuple(_TRUE_DIVIDE if node is DIVIDE else node for node in program)


def has_marked_quotient(program: Program) -> bool:
    """Whether its formulas have a div(a, b)."""
    return any(node is _GUARDED_DIVIDE for node in _explicit(with_memories_shown(program)))


def as_text(tree: Program) -> str:
    """One formula, in which a memory stands as the call of its operator."""
    return _text(_explicit(tree))


def _text(explicit: Program) -> str:
    return fold(with_powers(explicit), _written).text


def _latex(explicit: Program) -> str:
    return typeset(with_powers(explicit), is_starred=False)


def terms_of(program: Program, language: Language) -> list[str]:
    """A line on each symbol of the program's formulas that needs one."""
    program = with_memories_shown(program)
    defined = defined_atoms_in(program, language)
    shown = dict.fromkeys(_explicit(sum((atom.body for atom in defined), program)))
    lines = [ARROW_MEANING] if any(map(remembers, program)) else []
    lines += [_definition_text(atom) for atom in defined]
    inputs = sorted((atom for atom in shown if isinstance(atom, Input)), key=spell)
    lines += [atom.meaning for atom in inputs]
    lines += [atom.meaning for atom in shown if isinstance(atom, Operator)]
    return list(filter(None, [*lines, *_guards(expand(program))]))


def _definition_text(atom: Definition) -> str:
    names = ", ".join(parameter.name for parameter in atom.parameters)
    head = f"{atom.name}({names})" if names else atom.name
    return f"{head} = {as_text(atom.body)}"


def _guards(program: Program) -> list[str]:
    """The protections that no formula shows, and that can matter to this program."""
    guards = []

    def visit(node: Node, *branches: Program) -> Program:
        if isinstance(node, Operator) and node.guard and protection_matters(node, *branches):
            guards.append(node.guard)
        return join(node, *branches)

    fold_trees(program, visit)
    return sorted(set(guards))


def _explicit(program: Program) -> Program:
    return sum(fold_trees(program, _made_explicit), ())


def _made_explicit(node: Node, *branches: Program) -> Program:
    if node in (SQRT, LOG) and interval_of(branches[0])[0] < 0:
        return (node, ABS, *branches[0])
    if node is DIVIDE and _is_often_zero(branches[1]):
        return join(_GUARDED_DIVIDE, *branches)
    if node is DIVIDE and not protection_matters(DIVIDE, *branches):
        return join(_TRUE_DIVIDE, *branches)
    if node is POWER and is_constant(branches[1]):
        power = float(compute(branches[1], {}))
        if power.is_integer() and not 0 <= power <= _LARGEST_PRODUCT:
            return join(_CALLED_POWER, *branches)
        needs_no_bars = power % 2 == 0 or interval_of(branches[0])[0] >= 0
        if power.is_integer() and power > 1 and needs_no_bars:
            return (RAISED, *branches[0], power)
    return join(node, *branches)


def _is_often_zero(branch: Program) -> bool:
    """Whether it vanishes on inputs that may well be common, judged by a fixed random sample."""
    random, branch = np.random.default_rng(0), expand(branch)
    read = sorted((atom for atom in atoms_in(branch) if isinstance(atom, Input)), key=spell)
    inputs = {atom.name: _sample(atom, random) for atom in read}
    return bool(np.any(np.abs(compute(branch, inputs)) < TINY))


def _sample(atom: Input, random: np.random.Generator) -> np.ndarray:
    """An input that has no stated meaning, as a problem's, may be a spike, a reward or a label."""
    values = random.normal(size=(_SAMPLES, 3 if atom.result is Vector else 1))
    if atom.is_sign:
        return np.sign(values)
    if atom.result is not Vector and not atom.meaning:
        levels = [*_LEVELS, *random.choice(_LEVELS, _SAMPLES * 3 // 4)]
        values[: len(levels), 0] = levels
    return values


class _Text(NamedTuple):
    """A branch as text, with how tightly it binds."""

    text: str
    level: int = _ATOMIC
    root_of_square: str = ""
    """For the square of a vector's length, that length."""
    is_true_quotient: bool = False

    @property
    def is_negative(self) -> bool:
        return self.text.startswith("−")

    def within(self, level: int) -> str:
        """Bracketed, if it binds less tightly than the level."""
        return self.text if self.level >= level else f"({self.text})"

    def following(self, level: int) -> str:
        """The same for a place after a sign, where a minus needs brackets too."""
        return f"({self.text})" if self.is_negative else self.within(level)


def _written(node: Node, *parts: _Text) -> _Text:
    if not isinstance(node, Atom):
        return _Text(f"−{spell(-node)}", _PRODUCT) if node < 0 else _Text(spell(abs(node)))
    if not parts:
        return _Text(getattr(node, "symbol", "") or node.name)
    if node is ABS:
        return _Text(f"|{parts[0].text}|")
    if node is SQRT:
        length = parts[0].root_of_square
        return _Text(length) if length else _Text(f"√{parts[0].within(_ATOMIC)}", _POWER)
    if node is POWER:
        return _Text(f"|{parts[0].text}|^{parts[1].within(_ATOMIC)}", _POWER)
    if node is RAISED:
        base, power = parts
        return _Text(base.within(_ATOMIC) + _SUPERSCRIPTS.get(power.text, f"^{power.text}"), _POWER)
    if node is DOT:
        return _dot_product(*parts)
    if isinstance(node, Operator) and node.symbol:
        return _arithmetic(node, *parts)
    name = "ln" if node is LOG else node.name
    return _Text(f"{name}({', '.join(part.text for part in parts)})")


def _dot_product(first: _Text, second: _Text) -> _Text:
    if first == second:
        return _Text(f"|{first.text}|²", _POWER, root_of_square=f"|{first.text}|")
    return _Text(f"({first.within(_ATOMIC)}·{second.within(_ATOMIC)})")


def _arithmetic(operator: Operator, left: _Text, right: _Text) -> _Text:
    if operator.symbol == "/":
        text = f"{left.within(_PRODUCT)} / {right.following(_POWER)}"
        return _Text(text, _QUOTIENT, is_true_quotient=operator is _TRUE_DIVIDE)
    if operator.symbol == "*":
        factor = "−" if left.text == "−1" else f"{left.within(_PRODUCT)}·"
        if right.is_true_quotient:
            return right._replace(text=factor + right.following(_QUOTIENT))
        return _Text(factor + right.following(_PRODUCT), _PRODUCT)
    adds = operator.symbol == "+"
    if right.is_negative and (right.level == _PRODUCT or right.is_true_quotient):
        adds, right = not adds, right._replace(text=right.text.removeprefix("−"))
    joined = f"+ {right.following(_SUM)}" if adds else f"− {right.following(_QUOTIENT)}"
    return _Text(f"{left.text} {joined}", _SUM)
