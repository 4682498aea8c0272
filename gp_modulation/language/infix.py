"""Reads formulas as people write them, and as other libraries print them."""

import math
import re
from collections.abc import Sequence

from gp_modulation.common.errors import InputError
from gp_modulation.language import dialects
from gp_modulation.language.atoms import Scalar, Vector
from gp_modulation.language.language import Language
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
from gp_modulation.language.program import check_limits, compute, is_constant
from gp_modulation.language.reader import NUMBER, SIGNED_NUMBER, Branch, Reader, Token

_MODULES = re.compile(rf"^(?:{dialects.MODULE})+")
_JULIA_NUMBER = re.compile(r"\d+\.?\d*f[-+]?\d+")  # PySR prints 0.5 as 0.5f0
_INFIX_TOKEN = re.compile(
    rf"{_JULIA_NUMBER.pattern}|{NUMBER}|(?:{dialects.MODULE})*\w+|\.dot(?=\()|\*\*|[<>]=|\S"
)

PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "@": 2, ".": 2}
_SUMS = 0.5  # binds more tightly than a comparison, and less than any of the above
_COMPARISONS = ("<", "<=", ">", ">=")
_FOREIGN_NAMES = {name for name, _ in dialects.FUNCTIONS}
_INFIX_ATOMS = {(entry.symbol, *entry.arguments): entry for entry in OPERATORS if entry.symbol}
_INFIX_ATOMS |= {(sign, Vector, Vector): DOT for sign in "@."}


class Infix(Reader):
    """Reads `2 * abs(h)`, by precedence climbing."""

    pattern = _INFIX_TOKEN

    def expression(self, above: float = 0) -> Branch:
        left = self.factor()
        while PRECEDENCE.get(self.ahead.text, 0) > above:
            sign = self.take()
            left = self.combine(sign, left, self.expression(PRECEDENCE[sign.text]))
        if above == 0 and self.ahead.text in _COMPARISONS:
            return self.compare(self.take(), left, self.expression(above=_SUMS))
        return left

    def joined(self, first: Branch) -> Branch:
        """With any comparisons that follow after `&` or `|`. Outside brackets `|` is a bar."""
        while self.ahead.text == "&":
            first = self.apply(self.take(), MIN, first, self.expression())
        if self.ahead.text == "|":
            return self.apply(self.take(), MAX, first, self.joined(self.expression()))
        return first

    def compare(self, sign: Token, left: Branch, right: Branch) -> Branch:
        """1 where the comparison holds, and otherwise 0."""
        high, low = (left, right) if sign.text in (">", "<=") else (right, left)
        excess = high if low.nodes == (0.0,) else self.apply(sign, SUBTRACT, high, low)
        exceeds = self.apply(sign, STEP, excess)
        return self.apply(sign, SUBTRACT, Branch((1.0,)), exceeds) if "=" in sign.text else exceeds

    def combine(self, sign: Token, left: Branch, right: Branch) -> Branch:
        symbol = "*" if sign.text == "@" and Scalar in (left.kind, right.kind) else sign.text
        if (left.kind, right.kind) == (Vector, Scalar) and symbol in "*/":
            factor = right if symbol == "*" else self.apply(sign, DIVIDE, Branch((1.0,)), right)
            return self.apply(sign, SCALE, factor, left)
        if atom := _INFIX_ATOMS.get((symbol, left.kind, right.kind)):
            return self.apply(sign, atom, left, right)
        kinds = f"a {left.kind.__name__} and a {right.kind.__name__}".lower()
        hint = "; write dot(u, v)" if symbol == "*" else ""
        raise self.error(sign, f"'{sign.text}' cannot join {kinds}{hint}")

    def factor(self) -> Branch:
        if self.ahead.text not in ("-", "+", "~"):
            return self.power(self.method_calls(self.primary()))
        sign = self.take()
        operand = self.factor_after(sign)
        if sign.text == "+":
            return operand
        if sign.text == "~":
            return self.apply(sign, SUBTRACT, Branch((1.0,)), operand)
        if isinstance(operand.nodes[0], float):
            return Branch((-operand.nodes[0],))
        return self.combine(Token("*", sign.column), Branch((-1.0,)), operand)

    def method_calls(self, vector: Branch) -> Branch:
        """NumPy's `u.dot(v)`."""
        if self.ahead.text != ".dot":
            return vector
        return self.apply(self.take(), DOT, vector, *self.arguments())

    def factor_after(self, sign: Token) -> Branch:
        self.enter(sign)
        operand = self.factor()
        self.leave(sign)
        return operand

    def power(self, base: Branch) -> Branch:
        """A whole power is a product, or 1 over one. Any other is `pow`."""
        if self.ahead.text not in ("^", "**"):
            return base
        sign = self.take()
        exponent = self.factor_after(sign)
        value = float(compute(exponent.nodes, {})) if is_constant(exponent.nodes) else math.nan
        if not value.is_integer():
            return self.apply(sign, POWER, base, exponent)
        check_limits(0, int(abs(value)) - 1)
        product = base if value else Branch((1.0,))
        for _ in range(int(abs(value)) - 1):
            product = self.combine(Token("*", sign.column), product, base)
        return self.apply(sign, DIVIDE, Branch((1.0,)), product) if value < 0 else product

    def primary(self) -> Branch:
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
        name = Token(_MODULES.sub("", token.text), token.column) if "." in token.text else token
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

    def value(self, name: Token, is_qualified: bool) -> Branch:
        """A number, an atom without arguments, or a constant such as `np.pi`."""
        if _JULIA_NUMBER.fullmatch(name.text):
            return self.leaf(name._replace(text=name.text.replace("f", "e")))
        if name.text in dialects.CONSTANTS and (is_qualified or not self.is_own(name.text)):
            return Branch((dialects.CONSTANTS[name.text],))
        return self.leaf(name)

    def is_own(self, word: str) -> bool:
        return self.language.folded(word) in self.parameters or bool(self.language.find(word))

    def arguments(self) -> list[Branch]:
        self.enter(opening := self.take())
        arguments = [] if self.ahead.text == ")" else [self.joined(self.expression())]
        while self.ahead.text == ",":
            self.take()
            arguments.append(self.joined(self.expression()))
            check_limits(len(arguments), 0)
        self.leave(opening, ")")
        return arguments

    def foreign(self, name: Token, *arguments: Branch) -> Branch:
        """Another library's function, written out in our operators."""
        formula = dialects.FUNCTIONS.get((name.text.lower(), len(arguments)))
        if formula is None:
            raise self.error(name, f"'{name.text}' does not take {len(arguments)} arguments")
        try:
            return _Dialect(formula, self.language, arguments).expression()
        except InputError as error:
            raise self.error(name, f"in '{name.text}': {str(error).splitlines()[0]}") from None

    def piecewise(self, name: Token) -> Branch:
        """SymPy's `Piecewise((value, condition), …, (value, True))`."""
        self.enter(opening := self.take())
        pieces: list[tuple[Branch, Branch]] = []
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

    def expect(self, sign: str) -> Token:
        if (token := self.take()).text != sign:
            raise self.error(token, f"expected '{sign}': a Piecewise ends with (VALUE, True)")
        return token


class _Dialect(Infix):
    """Reads one of the formulas in `dialects`, with branches in place of its parameters."""

    def __init__(self, text: str, language: Language, arguments: Sequence[Branch]) -> None:
        super().__init__(text, language, None, ())
        self.given = dict(zip(dialects.PARAMETERS, arguments, strict=False))

    def leaf(self, token: Token) -> Branch:
        return self.given.get(token.text) or super().leaf(token)
