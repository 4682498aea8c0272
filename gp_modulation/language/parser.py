"""Text, in LISP or infix, to a checked program. Nothing here evaluates the text."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gp_modulation.errors import InputError, suggestion
from gp_modulation.language.atoms import ATOMS, OPERATORS, SPELLINGS, TERMINALS, Scalar, Vector
from gp_modulation.language.program import MAX_DEPTH, MAX_NODES, Program, check_limits, kind

MAX_CHARACTERS = 100 * MAX_NODES
_MAX_BRACKETS = MAX_DEPTH + 10  # a few pairs may be redundant

_TYPOGRAPHY = str.maketrans("−–×÷·⋅", "--*/@@")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LISP_TOKEN = re.compile(r"[()]|[^\s()]+")
_INFIX_TOKEN = re.compile(rf"{_NUMBER}|\w+|\*\*|\S")
_SIGNED_NUMBER = re.compile(rf"[-+]?{_NUMBER}")
_HEAD = re.compile(r"\s*\(\s*([^\s()]+)\s")

PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "@": 2, ".": 2}
_INFIX_ATOMS = {(atom.symbol, *atom.arguments): name for name, atom in ATOMS.items() if atom.symbol}
_INFIX_ATOMS |= {(sign, Vector, Vector): "dot" for sign in "@."}


class _Token(NamedTuple):
    text: str
    column: int


class _Branch(NamedTuple):
    nodes: Program
    depth: int = 0

    @property
    def kind(self) -> type:
        return kind(self.nodes[0])


def parse_program(text: str) -> Program:
    """LISP if the text opens with a bracket, an operator and white space; otherwise infix."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the rule is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = text.translate(_TYPOGRAPHY)
    head = _HEAD.match(text)
    is_lisp = head and SPELLINGS.get(head[1].lower()) in OPERATORS
    return (_Lisp if is_lisp else _Infix)(text).program()


class _Reader:
    pattern: re.Pattern[str]

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = (_Token(match[0], match.start()) for match in self.pattern.finditer(text))
        self.ahead = next(self.tokens, _Token("", len(text)))
        self.brackets = 0

    def expression(self) -> _Branch:
        raise NotImplementedError

    def program(self) -> Program:
        first = self.ahead
        if not first.text:
            raise InputError("the rule is empty")
        branch = self.expression()
        if self.ahead.text == ")":
            raise self.error(self.ahead, "unbalanced brackets: this ')' closes nothing")
        if self.ahead.text:
            raise self.error(self.ahead, f"unexpected {self.ahead.text!r:.40} after a whole rule")
        if branch.kind is not Scalar:
            raise self.error(first, "a rule must give a scalar, and this gives a vector")
        return branch.nodes

    def take(self) -> _Token:
        token, self.ahead = self.ahead, next(self.tokens, _Token("", len(self.text)))
        return token

    def error(self, token: _Token, message: str) -> InputError:
        start = max(0, token.column - 35)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start : start + 70])
        return InputError(f"{message}\n  {excerpt}\n  {' ' * (token.column - start)}^")

    @contextmanager
    def inside(self, opening: _Token, closing: str = "") -> Iterator[None]:
        self.brackets += 1
        if self.brackets > _MAX_BRACKETS:
            raise self.error(opening, f"the rule is deeper than the limit of {MAX_DEPTH} levels")
        yield
        self.brackets -= 1
        if closing and (token := self.take()).text != closing:
            if token.text:
                raise self.error(token, f"expected '{closing}', not {token.text!r:.40}")
            raise self.error(opening, f"unbalanced brackets: this '{opening.text}' is not closed")

    def name(self, token: _Token) -> str:
        if token.text.lower() in SPELLINGS:
            return SPELLINGS[token.text.lower()]
        if not any(character.isalpha() for character in token.text):
            found = repr(token.text[:40]) if token.text else "the end of the rule"
            hint = " (write decimals with a point)" if "," in token.text[1:] else ""
            raise self.error(token, f"expected a number or an atom, not {found}{hint}")
        if token.text.lower() in ("b", "rho"):
            raise self.error(token, f"a rule cannot see '{token.text}': the teacher is hidden")
        hint = suggestion(token.text, TERMINALS + OPERATORS)
        raise self.error(token, f"unknown atom {token.text!r:.40}: {hint}")

    def leaf(self, token: _Token) -> _Branch:
        if not _SIGNED_NUMBER.fullmatch(token.text):
            return self.apply(token, self.name(token))
        if math.isinf(float(token.text)):
            raise self.error(token, "this number is too large")
        return _Branch((float(token.text),))

    def apply(self, token: _Token, name: str, *arguments: _Branch) -> _Branch:
        wanted = ATOMS[name].arguments
        if len(arguments) != len(wanted):
            count = f"{len(wanted)} argument{'s' * (len(wanted) != 1)}"
            raise self.error(token, f"'{name}' takes {count}, not {len(arguments)}")
        for place, (argument, needed) in enumerate(zip(arguments, wanted, strict=True), 1):
            if argument.kind is not needed:
                kinds = f"a {needed.__name__}, not a {argument.kind.__name__}".lower()
                raise self.error(token, f"argument {place} of '{name}' must be {kinds}")
        nodes = sum((argument.nodes for argument in arguments), (name,))
        depth = 1 + max((argument.depth for argument in arguments), default=-1)
        check_limits(len(nodes), depth)
        return _Branch(nodes, depth)


class _Lisp(_Reader):
    pattern = _LISP_TOKEN

    def expression(self) -> _Branch:
        token = self.take()
        if token.text != "(":
            return self.leaf(token)
        head = self.take()
        if _SIGNED_NUMBER.fullmatch(head.text) or (name := self.name(head)) not in OPERATORS:
            raise self.error(head, "in LISP an operator follows '('")
        arguments = []
        with self.inside(token, ")"):
            while self.ahead.text not in (")", ""):
                arguments.append(self.expression())
                check_limits(len(arguments), 0)
        return self.apply(head, name, *arguments)


class _Infix(_Reader):
    pattern = _INFIX_TOKEN

    def expression(self, above: int = 0) -> _Branch:
        left = self.factor()
        while PRECEDENCE.get(self.ahead.text, 0) > above:
            sign = self.take()
            left = self.combine(sign, left, self.expression(PRECEDENCE[sign.text]))
        return left

    def combine(self, sign: _Token, left: _Branch, right: _Branch) -> _Branch:
        symbol = "*" if sign.text == "@" and Scalar in (left.kind, right.kind) else sign.text
        if (left.kind, right.kind) == (Vector, Scalar) and symbol in "*/":
            factor = right if symbol == "*" else self.apply(sign, "/", _Branch((1.0,)), right)
            return self.apply(sign, "scale", factor, left)
        if name := _INFIX_ATOMS.get((symbol, left.kind, right.kind)):
            return self.apply(sign, name, left, right)
        kinds = f"a {left.kind.__name__} and a {right.kind.__name__}".lower()
        hint = "; write dot(u, v)" if symbol == "*" else ""
        raise self.error(sign, f"'{sign.text}' cannot join {kinds}{hint}")

    def factor(self) -> _Branch:
        if self.ahead.text not in ("-", "+"):
            return self.power(self.primary())
        sign = self.take()
        with self.inside(sign):
            operand = self.factor()
        if sign.text == "+":
            return operand
        if isinstance(operand.nodes[0], float):
            return _Branch((-operand.nodes[0],))
        return self.combine(_Token("*", sign.column), _Branch((-1.0,)), operand)

    def power(self, base: _Branch) -> _Branch:
        if self.ahead.text not in ("^", "**"):
            return base
        times, exponent = _Token("*", self.take().column), self.take()
        if not re.fullmatch("[1-9]", exponent.text):
            raise self.error(exponent, "a power must be one of 1 to 9; otherwise use exp and log")
        product = base
        for _ in range(int(exponent.text) - 1):
            product = self.combine(times, product, base)
        return product

    def primary(self) -> _Branch:
        token = self.take()
        if token.text in ("(", "|"):
            with self.inside(token, ")" if token.text == "(" else "|"):
                inner = self.expression()
            if token.text == "(":
                return inner
            if inner.kind is Vector:
                return self.apply(token, "sqrt", self.apply(token, "dot", inner, inner))
            return self.apply(token, "abs", inner)
        if self.ahead.text != "(" or _SIGNED_NUMBER.fullmatch(token.text):
            return self.leaf(token)
        name = self.name(token)
        with self.inside(self.take(), ")"):
            arguments = [] if self.ahead.text == ")" else [self.expression()]
            while self.ahead.text == ",":
                self.take()
                arguments.append(self.expression())
                check_limits(len(arguments), 0)
        return self.apply(token, name, *arguments)
