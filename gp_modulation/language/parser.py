"""Text, in LISP or infix, to a checked program. Nothing here evaluates the text."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language import dialects
from gp_modulation.language.atoms import Atom, Input, Scalar, Vector
from gp_modulation.language.language import Language
from gp_modulation.language.memory import MEMORIES, ONLY_IN_PROBLEMS
from gp_modulation.language.operators import (
    ABS,
    DIVIDE,
    DOT,
    MAX,
    MIN,
    OPERATORS,
    POWER,
    SCALE,
    SQRT,
    STEP,
    SUBTRACT,
)
from gp_modulation.language.program import (
    MAX_DEPTH,
    MAX_NODES,
    Program,
    check_limits,
    compute,
    expand,
    is_constant,
    kind,
)

MAX_CHARACTERS = 100 * MAX_NODES
_MAX_BRACKETS = MAX_DEPTH + 10  # a few pairs may be redundant

_TYPOGRAPHY = str.maketrans(dict(zip("−–×÷·⋅²³", [*"--*/@@", "^2", "^3"], strict=True)))
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LISP_TOKEN = re.compile(r"[()]|[^\s()]+")
_MODULES = re.compile(rf"^(?:{dialects.MODULE})+")
_JULIA_NUMBER = re.compile(r"\d+\.?\d*f[-+]?\d+")  # PySR prints 0.5 as 0.5f0
_INFIX_TOKEN = re.compile(
    rf"{_JULIA_NUMBER.pattern}|{_NUMBER}|(?:{dialects.MODULE})*\w+|\.dot(?=\()|\*\*|[<>]=|\S"
)
SIGNED_NUMBER = re.compile(rf"[-+]?{_NUMBER}")
_RULE_NAME = re.compile(r"(?:^|[,\n])[^\S\n]*(\w+)[^\S\n]*=")
_HEAD = re.compile(r"\s*\(\s*([^\s()]+)\s")

PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "@": 2, ".": 2}
_SUMS = 0.5  # binds more tightly than a comparison, and less than any of the above
_COMPARISONS = ("<", "<=", ">", ">=")
_FOREIGN_NAMES = {name for name, _ in dialects.FUNCTIONS}
_INFIX_ATOMS = {(entry.symbol, *entry.arguments): entry for entry in OPERATORS if entry.symbol}
_INFIX_ATOMS |= {(sign, Vector, Vector): DOT for sign in "@."}


class _Token(NamedTuple):
    """A word or a sign, and where it stands in the text."""

    text: str
    column: int


class _Branch(NamedTuple):
    """What has been read so far. Its size and depth are those with definitions written out."""

    nodes: Program
    size: int = 1
    depth: int = 0

    @property
    def kind(self) -> type:
        return kind(self.nodes[0])


def parse_program(text: str, language: Language) -> Program:
    """A tree for each rule, as in `F = mills(z), G = 0.5`. A single rule needs no name."""
    _check_length(text)
    if "←" in text:
        raise InputError(
            "an update cannot be read back; for m ← m + r·(x − m) write average(x, r) in the place "
            "of m, as the format infix does"
        )
    program: Program = ()
    for rule, formula in _formulas(text, language).items():
        program += parse_tree(formula, language, rule)
    if len(language.rules) > 1:
        check_limits(len(expand(program)), 0)
    return program


def parse_tree(
    text: str, language: Language, rule: str | None = None, parameters: Sequence[Input] = ()
) -> Program:
    """LISP if the text opens with a bracket, an operator and white space; otherwise infix.

    The tree may read the parameters, and the inputs of the rule or, without one, of any rule.
    """
    _check_length(text)
    text = text.translate(_TYPOGRAPHY)
    head = _HEAD.match(text)
    atom = language.find(head[1]) if head else None
    reader = _Lisp if atom and atom.arguments else _Infix
    try:
        return reader(text, language, rule, parameters).tree()
    except RecursionError:  # the limit on brackets comes first, unless the caller is deep itself
        raise InputError("the rule is nested too deeply to be read here") from None


def _check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the rule is longer than the limit of {MAX_CHARACTERS:,} characters")


def _formulas(text: str, language: Language) -> dict[str, str]:
    """The text of each rule, in the language's order."""
    unnamed, *parts = _RULE_NAME.split(text) if "=" in text else [text]
    if not parts and len(language.rules) == 1:
        return dict.fromkeys(language.rules, text)
    form = ", ".join(f"{rule} = …" for rule in language.rules)
    if unnamed.strip() or not parts:
        raise InputError(f"name each rule of the program, as in '{form}'")
    rules, found = {language.folded(rule): rule for rule in language.rules}, {}
    if len(rules) == 1 and not language.find("y"):  # as PySR calls its result
        rules.setdefault("y", next(iter(language.rules)))
    for name, formula in zip(parts[::2], parts[1::2], strict=True):
        rule = rules.get(language.folded(name))
        if rule is None:
            raise InputError(f"there is no rule {name!r:.40}: {suggestion(name, language.rules)}")
        if rule in found:
            raise InputError(f"the rule '{rule}' is given twice")
        found[rule] = formula.strip().removesuffix(",")
    for rule in language.rules:
        if rule not in found:
            raise InputError(f"the rule '{rule}' is missing; a program is written '{form}'")
    return {rule: found[rule] for rule in language.rules}


class _Reader:
    """What reading LISP and reading infix have in common."""

    pattern: re.Pattern[str]

    def __init__(
        self, text: str, language: Language, rule: str | None, parameters: Sequence[Input]
    ) -> None:
        self.text, self.language, self.rule = text, language, rule
        self.parameters = {language.folded(parameter.name): parameter for parameter in parameters}
        self.tokens = (_Token(match[0], match.start()) for match in self.pattern.finditer(text))
        self.end = _Token("", len(text))
        self.ahead = next(self.tokens, self.end)
        self.brackets = 0

    def expression(self) -> _Branch:
        raise NotImplementedError

    def tree(self) -> Program:
        first = self.ahead
        if not first.text:
            raise InputError("the rule is empty")
        branch = self.expression()
        if self.ahead.text == ")":
            raise self.error(self.ahead, "unbalanced brackets: this ')' closes nothing")
        if self.ahead.text:
            raise self.error(self.ahead, f"unexpected {self.ahead.text!r:.40} after a whole rule")
        if branch.kind is not Scalar:
            what = "rule" if self.rule else "definition"
            raise self.error(first, f"a {what} must give a scalar, and this gives a vector")
        return branch.nodes

    def take(self) -> _Token:
        token, self.ahead = self.ahead, next(self.tokens, self.end)
        return token

    def error(self, token: _Token, message: str) -> InputError:
        start = max(0, token.column - 35)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start : start + 70])
        return InputError(f"{message}\n  {excerpt}\n  {' ' * (token.column - start)}^")

    def enter(self, opening: _Token) -> None:
        self.brackets += 1
        if self.brackets > _MAX_BRACKETS:
            raise self.error(opening, f"the rule is deeper than the limit of {MAX_DEPTH} levels")

    def leave(self, opening: _Token, closing: str = "") -> None:
        self.brackets -= 1
        if closing and (token := self.take()).text != closing:
            if token.text:
                raise self.error(token, f"expected '{closing}', not {token.text!r:.40}")
            raise self.error(opening, f"unbalanced brackets: this '{opening.text}' is not closed")

    def atom(self, token: _Token) -> Atom:
        word = self.language.folded(token.text)
        if word in self.parameters:
            return self.parameters[word]
        if atom := self.language.find(token.text):
            if self.rule and atom not in self.language.visible[self.rule]:
                unseen = self.language.unseen_inputs(self.rule, atom)
                shown = ", ".join(one.name for one in self.language.rules[self.rule])
                message = f"the rule '{self.rule}' is not shown '{unseen[0].name}', only: {shown}"
                raise self.error(token, message)
            return atom
        if not any(character.isalpha() for character in token.text):
            found = repr(token.text[:40]) if token.text else "the end of the rule"
            hint = " (write decimals with a point)" if "," in token.text[1:] else ""
            raise self.error(token, f"expected a number or an atom, not {found}{hint}")
        if reason := self.language.hidden.get(word):
            raise self.error(token, f"a rule cannot see '{token.text}': {reason}")
        if token.text.lower() in MEMORIES:
            raise self.error(token, f"'{token.text}' keeps a number, but {ONLY_IN_PROBLEMS}")
        known = (*self.parameters.values(), *self.language.public_atoms)
        hint = suggestion(token.text, (atom.name for atom in known))
        raise self.error(token, f"unknown atom {token.text!r:.40}: {hint}")

    def leaf(self, token: _Token) -> _Branch:
        if not SIGNED_NUMBER.fullmatch(token.text):
            return self.apply(token, self.atom(token))
        if math.isinf(float(token.text)):
            raise self.error(token, "this number is too large")
        return _Branch((float(token.text),))

    def apply(self, token: _Token, atom: Atom, *arguments: _Branch) -> _Branch:
        wanted = atom.arguments
        if len(arguments) != len(wanted):
            count = "1 argument" if len(wanted) == 1 else f"{len(wanted)} arguments"
            raise self.error(token, f"'{atom.name}' takes {count}, not {len(arguments)}")
        for place, (argument, needed) in enumerate(zip(arguments, wanted, strict=True), 1):
            if argument.kind is not needed:
                kinds = f"a {needed.__name__}, not a {argument.kind.__name__}".lower()
                raise self.error(token, f"argument {place} of '{atom.name}' must be {kinds}")
        size, copies, depth = atom.expansion
        nodes: Program = (atom,)
        deepest = 0
        for times, argument in zip(copies, arguments, strict=True):
            nodes += argument.nodes
            size, deepest = size + times * argument.size, max(deepest, argument.depth)
        check_limits(size, depth + deepest)
        return _Branch(nodes, size, depth + deepest)


class _Lisp(_Reader):
    """Reads `(* 2 (abs h))`."""

    pattern = _LISP_TOKEN

    def expression(self) -> _Branch:
        token = self.take()
        if token.text != "(":
            return self.leaf(token)
        head = self.take()
        if SIGNED_NUMBER.fullmatch(head.text) or not (atom := self.atom(head)).arguments:
            raise self.error(head, "in LISP an operator follows '('")
        arguments = []
        self.enter(token)
        while self.ahead.text not in (")", ""):
            arguments.append(self.expression())
            check_limits(len(arguments), 0)
        self.leave(token, ")")
        return self.apply(head, atom, *arguments)


class _Infix(_Reader):
    """Reads `2 * abs(h)`, by precedence climbing."""

    pattern = _INFIX_TOKEN

    def expression(self, above: float = 0) -> _Branch:
        left = self.factor()
        while PRECEDENCE.get(self.ahead.text, 0) > above:
            sign = self.take()
            left = self.combine(sign, left, self.expression(PRECEDENCE[sign.text]))
        if above == 0 and self.ahead.text in _COMPARISONS:
            return self.compare(self.take(), left, self.expression(above=_SUMS))
        return left

    def joined(self, first: _Branch) -> _Branch:
        """With any comparisons that follow after `&` or `|`. Outside brackets `|` is a bar."""
        while self.ahead.text == "&":
            first = self.apply(self.take(), MIN, first, self.expression())
        if self.ahead.text == "|":
            return self.apply(self.take(), MAX, first, self.joined(self.expression()))
        return first

    def compare(self, sign: _Token, left: _Branch, right: _Branch) -> _Branch:
        """1 where the comparison holds, and otherwise 0."""
        high, low = (left, right) if sign.text in (">", "<=") else (right, left)
        excess = high if low.nodes == (0.0,) else self.apply(sign, SUBTRACT, high, low)
        exceeds = self.apply(sign, STEP, excess)
        return self.apply(sign, SUBTRACT, _Branch((1.0,)), exceeds) if "=" in sign.text else exceeds

    def combine(self, sign: _Token, left: _Branch, right: _Branch) -> _Branch:
        symbol = "*" if sign.text == "@" and Scalar in (left.kind, right.kind) else sign.text
        if (left.kind, right.kind) == (Vector, Scalar) and symbol in "*/":
            factor = right if symbol == "*" else self.apply(sign, DIVIDE, _Branch((1.0,)), right)
            return self.apply(sign, SCALE, factor, left)
        if atom := _INFIX_ATOMS.get((symbol, left.kind, right.kind)):
            return self.apply(sign, atom, left, right)
        kinds = f"a {left.kind.__name__} and a {right.kind.__name__}".lower()
        hint = "; write dot(u, v)" if symbol == "*" else ""
        raise self.error(sign, f"'{sign.text}' cannot join {kinds}{hint}")

    def factor(self) -> _Branch:
        if self.ahead.text not in ("-", "+", "~"):
            return self.power(self.method_calls(self.primary()))
        sign = self.take()
        operand = self.factor_after(sign)
        if sign.text == "+":
            return operand
        if sign.text == "~":
            return self.apply(sign, SUBTRACT, _Branch((1.0,)), operand)
        if isinstance(operand.nodes[0], float):
            return _Branch((-operand.nodes[0],))
        return self.combine(_Token("*", sign.column), _Branch((-1.0,)), operand)

    def method_calls(self, vector: _Branch) -> _Branch:
        """NumPy's `u.dot(v)`."""
        if self.ahead.text != ".dot":
            return vector
        return self.apply(self.take(), DOT, vector, *self.arguments())

    def factor_after(self, sign: _Token) -> _Branch:
        self.enter(sign)
        operand = self.factor()
        self.leave(sign)
        return operand

    def power(self, base: _Branch) -> _Branch:
        """A whole power is a product, or 1 over one. Any other is `pow`."""
        if self.ahead.text not in ("^", "**"):
            return base
        sign = self.take()
        exponent = self.factor_after(sign)
        value = float(compute(exponent.nodes, {})) if is_constant(exponent.nodes) else math.nan
        if not value.is_integer():
            return self.apply(sign, POWER, base, exponent)
        check_limits(0, int(abs(value)) - 1)
        product = base if value else _Branch((1.0,))
        for _ in range(int(abs(value)) - 1):
            product = self.combine(_Token("*", sign.column), product, base)
        return self.apply(sign, DIVIDE, _Branch((1.0,)), product) if value < 0 else product

    def primary(self) -> _Branch:
        token = self.take()
        if token.text in ("(", "|"):
            self.enter(token)
            inner = self.joined(self.expression()) if token.text == "(" else self.expression()
            self.leave(token, ")" if token.text == "(" else "|")
            if token.text == "(":
                return inner
            if inner.kind is Vector:
                return self.apply(token, SQRT, self.apply(token, DOT, inner, inner))
            return self.apply(token, ABS, inner)
        if token.text == "√":
            return self.apply(token, SQRT, self.factor_after(token))
        name = _Token(_MODULES.sub("", token.text), token.column) if "." in token.text else token
        if self.ahead.text != "(" or SIGNED_NUMBER.fullmatch(name.text):
            return self.value(name, is_qualified=name != token)
        atom = self.language.find(name.text)
        if atom is None and name.text == "Piecewise":
            return self.piecewise(name)
        if atom is None and name.text.lower() in _FOREIGN_NAMES:
            return self.foreign(name, *self.arguments())
        atom, arguments = self.atom(name), self.arguments()
        while atom in (MIN, MAX) and len(arguments) > 2:
            arguments[:2] = [self.apply(name, atom, *arguments[:2])]
        return self.apply(name, atom, *arguments)

    def value(self, name: _Token, is_qualified: bool) -> _Branch:
        """A number, an atom without arguments, or a constant such as `np.pi`."""
        if _JULIA_NUMBER.fullmatch(name.text):
            return self.leaf(name._replace(text=name.text.replace("f", "e")))
        if name.text in dialects.CONSTANTS and (is_qualified or not self.is_own(name.text)):
            return _Branch((dialects.CONSTANTS[name.text],))
        return self.leaf(name)

    def is_own(self, word: str) -> bool:
        return self.language.folded(word) in self.parameters or bool(self.language.find(word))

    def arguments(self) -> list[_Branch]:
        self.enter(opening := self.take())
        arguments = [] if self.ahead.text == ")" else [self.joined(self.expression())]
        while self.ahead.text == ",":
            self.take()
            arguments.append(self.joined(self.expression()))
            check_limits(len(arguments), 0)
        self.leave(opening, ")")
        return arguments

    def foreign(self, name: _Token, *arguments: _Branch) -> _Branch:
        """Another library's function, written out in our operators."""
        formula = dialects.FUNCTIONS.get((name.text.lower(), len(arguments)))
        if formula is None:
            raise self.error(name, f"'{name.text}' does not take {len(arguments)} arguments")
        try:
            return _Dialect(formula, self.language, arguments).expression()
        except InputError as error:
            raise self.error(name, f"in '{name.text}': {str(error).splitlines()[0]}") from None

    def piecewise(self, name: _Token) -> _Branch:
        """SymPy's `Piecewise((value, condition), …, (value, True))`."""
        self.enter(opening := self.take())
        pieces: list[tuple[_Branch, _Branch]] = []
        while True:
            self.enter(start := self.expect("("))
            value = self.expression()
            self.expect(",")
            if self.ahead.text == "True":
                break
            pieces.append((self.joined(self.expression()), value))
            check_limits(len(pieces), 0)
            self.leave(start, ")")
            self.expect(",")
        self.take()
        self.leave(start, ")")
        self.leave(opening, ")")
        for condition, chosen in reversed(pieces):
            value = self.foreign(name._replace(text="where"), condition, chosen, value)
        return value

    def expect(self, sign: str) -> _Token:
        if (token := self.take()).text != sign:
            raise self.error(token, f"expected '{sign}': a Piecewise ends with (VALUE, True)")
        return token


class _Dialect(_Infix):
    """Reads one of the formulas in `dialects`, with branches in place of its parameters."""

    def __init__(self, text: str, language: Language, arguments: Sequence[_Branch]) -> None:
        super().__init__(text, language, None, ())
        self.given = dict(zip(dialects.PARAMETERS, arguments, strict=False))

    def leaf(self, token: _Token) -> _Branch:
        return self.given.get(token.text) or super().leaf(token)
