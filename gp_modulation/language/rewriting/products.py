"""Writes a product as one fraction, with like powers under one root or exponent."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import islice, product
from typing import NamedTuple

from gp_modulation.language.atoms import Atom
from gp_modulation.language.operators import ABS, DIVIDE, EXP, MULTIPLY, POWER, SIGN, SQRT
from gp_modulation.language.rewriting.spellings import Spelling, best, spelt
from gp_modulation.language.rewriting.terms import (
    DIGITS,
    Base,
    Factor,
    Term,
    call,
    divide,
    exponent_of,
    keeps_sign,
    multiply,
    raised,
    scaled,
    term_of,
)

_MOST_FRACTIONS = 8


class _Piece(NamedTuple):
    """What stands between two signs of a product, above the fraction's line or below it."""

    spelling: Spelling
    is_below: bool = False


class _Shorthand(NamedTuple):
    """A defined atom that is a product, such as x = σ_B·h."""

    atom: Atom
    meaning: Term

    def put_into(self, term: Term) -> Term | None:
        """The term with the atom above or below its line, if all of the meaning stands there."""
        powers = {factor.base.key: factor.power for factor in term.factors}
        if any(factor.base.key not in powers for factor in self.meaning.factors):
            return None
        ratios = [powers[base.key] / power for base, power, _ in self.meaning.factors if power]
        if all(ratio >= 1 for ratio in ratios):
            return multiply(divide(term, self.meaning), call(self.atom))
        if all(ratio <= -1 for ratio in ratios):
            return divide(multiply(term, self.meaning), call(self.atom))
        return None


class Products:
    """It leaves the numbers where they are, and the inside of sums and calls to `write_base`."""

    def __init__(
        self,
        write_base: Callable[[Base], Spelling],
        shorthands: Mapping[Atom, Term],
        places: Mapping[Atom, int],
    ) -> None:
        """Factors of one size stand in the order of their atoms' places."""
        self._write_base, self._places = write_base, places
        self._shorthands = [
            _Shorthand(atom, meaning)
            for atom, meaning in shorthands.items()
            if len(meaning.factors) > 1
        ]
        self._by_shape: dict[str, list[list[_Piece]]] = {}

    def write(self, term: Term) -> Spelling:
        written = self._fraction(term)
        for shorthand in self._shorthands:
            if short := shorthand.put_into(term):
                other = self._fraction(short)
                if other.rank < written.rank:
                    term, written = short, other
        return written

    def write_magnitude(self, term: Term) -> Spelling:
        """For a place where the sign does not matter, and so no abs is needed."""
        factors = [
            Factor(base, power, keeps_sign(base, power)) for base, power, _ in term.factors if power
        ]
        return self.write(Term(abs(term.number), tuple(factors)))

    def _fraction(self, term: Term) -> Spelling:
        if term.shape not in self._by_shape:
            self._by_shape[term.shape] = self._pieces(term.factors)
        choices = islice(product(*self._by_shape[term.shape]), _MOST_FRACTIONS)
        return best(self._joined(term.number, pieces) for pieces in choices)

    def _joined(self, number: float, pieces: Sequence[_Piece]) -> Spelling:
        in_order = sorted(pieces, key=self._position)
        above = [piece.spelling for piece in in_order if not piece.is_below]
        below = [piece.spelling for piece in in_order if piece.is_below]
        if number != 1 or not above:
            above.insert(0, _number(number))
        top = reduce(partial(spelt, MULTIPLY), above)
        return spelt(DIVIDE, top, reduce(partial(spelt, MULTIPLY), below)) if below else top

    def _position(self, piece: _Piece) -> tuple[bool, bool, int, int]:
        root = piece.spelling.nodes[0]
        place = self._places.get(root, 0) if isinstance(root, Atom) else 0
        return root is not SIGN, root is EXP, len(piece.spelling.nodes), place

    def _pieces(self, factors: Sequence[Factor]) -> list[list[_Piece]]:
        """For each piece of the product, the ways to write it."""
        pieces: list[list[_Piece]] = []
        signs: list[Factor] = []
        by_power: dict[float, list[Factor]] = defaultdict(list)
        for factor in factors:
            base, power, is_signed = factor
            if factor.atom is EXP:
                inverse = call(EXP, scaled(exponent_of(factor), -1)).factors[0].base
                pieces.append(
                    [_Piece(self._write_base(base)), _Piece(self._write_base(inverse), True)]
                )
                continue
            if is_signed and abs(power) < 1:
                signs.append(factor)
            elif is_signed or (abs(power) == 1 and base.is_nonnegative):
                pieces.append([_Piece(self._write_base(base), is_below=power < 0)])
                power -= 1 if power > 0 else -1
            if power:
                by_power[0.5 if abs(power) == 0.25 else abs(power)].append(
                    Factor(base, power, False)
                )
        return [*self._signs(signs), *pieces, *map(self._powers, by_power.values())]

    def _signs(self, factors: list[Factor]) -> list[list[_Piece]]:
        if all(factor.is_sign_input for factor in factors):
            return [[_Piece(self._write_base(factor.base))] for factor in factors]
        argument = multiply(*(term_of(factor.base) for factor in factors))
        return [[_Piece(spelt(SIGN, self.write(argument)))]]

    def _powers(self, factors: list[Factor]) -> list[_Piece]:
        """Magnitudes under one root, exponent or abs."""
        power = max(abs(factor.power) for factor in factors)
        is_below = all(factor.power < 0 for factor in factors)
        inner = self.write_magnitude(
            raised(Term(1.0, tuple(factors)), (-1 if is_below else 1) / power)
        )
        ways = [_Piece(_power(inner, power), is_below)]
        if is_below:
            ways.append(_Piece(_power(inner, -power)))
        return ways


def _number(value: float) -> Spelling:
    return spelt(float(f"{value:.{DIGITS}g}") + 0.0)


def _power(base: Spelling, power: float) -> Spelling:
    if power in (0.5, 1):
        return spelt(SQRT if power == 0.5 else ABS, base)
    if power == 2 and len(base.nodes) == 1:
        return spelt(MULTIPLY, base, base)
    return spelt(POWER, base, _number(power))
