"""Writes a term as a tree: it tries some arrangements, and keeps the one that reads best."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gp_modulation.language.atoms import Atom
from gp_modulation.language.operators import ADD, COS, LOG, POWER, SUBTRACT
from gp_modulation.language.rewriting.arrangements import (
    grouped,
    multiplied_in,
    numbers_in,
    signs_in,
    taken_out,
    takers,
    with_flat_fractions,
)
from gp_modulation.language.rewriting.products import Products
from gp_modulation.language.rewriting.spellings import Spelling, best, spelt
from gp_modulation.language.rewriting.terms import (
    ONE,
    Base,
    Call,
    Sum,
    Term,
    divide,
    multiply,
    scaled,
    term_of,
    times,
)


class _Link(NamedTuple):
    """A term of a sum, as it is written in the first place, and after its sign in any other."""

    leading: Spelling
    sign: Atom
    following: Spelling

    @property
    def cost_of_leading(self) -> int:
        return len(self.leading.nodes) - len(self.following.nodes)


class Writer:
    """It remembers what it has written, since arrangements share most of their parts."""

    def __init__(self, shorthands: Mapping[Atom, Term], places: Mapping[Atom, int]) -> None:
        self._products = Products(self._base, shorthands, places)
        self._offered = {term.key: spelt(atom) for atom, term in shorthands.items()}
        self._terms: dict[str, Spelling] = {}
        self._bases: dict[str, Spelling] = {}
        self._coefficients: dict[str, Term] = {}

    def write(self, term: Term) -> Spelling:
        if term.key not in self._terms:
            ways = map(self._products.write, self._arrangements(term))
            self._terms[term.key] = best([*self._offers(term), *ways])
        return self._terms[term.key]

    def offer(self, term: Term, spelling: Spelling) -> Spelling:
        """From now on, write the term in this way unless another reads better."""
        self._terms[term.key] = self._offered[term.key] = best([spelling, self.write(term)])
        return self._terms[term.key]

    def _offers(self, term: Term) -> list[Spelling]:
        return [self._offered[term.key]] if term.key in self._offered else []

    def _arrangements(self, term: Term) -> Iterator[Term]:
        flat = with_flat_fractions(term)
        for form in [term] if flat is term else [term, flat]:
            for factor in form.factors:
                if isinstance(factor.base, Sum):
                    form = taken_out(form, factor, self._coefficient(factor.base))
            yield form
            yield from multiplied_in(form)

    def _coefficient(self, total: Sum) -> Term:
        """The coefficient without which a sum reads best."""

        def rank_without(coefficient: Term) -> tuple[int, int, int]:
            return self._chain(times(total.terms, divide(ONE, coefficient))).rank

        if total.key not in self._coefficients:
            chosen = ONE
            for options in numbers_in(total), signs_in(total), (ONE, Term(-1.0)):
                tried = [multiply(chosen, option) for option in options]
                chosen = min(tried, key=rank_without) if len(tried) > 1 else tried[0]
            self._coefficients[total.key] = chosen
        return self._coefficients[total.key]

    def _base(self, base: Base) -> Spelling:
        if base.key not in self._bases:
            written = self._sum(base.terms) if isinstance(base, Sum) else self._call(base)
            self._bases[base.key] = best([*self._offers(term_of(base)), written])
        return self._bases[base.key]

    def _call(self, base: Call) -> Spelling:
        if base.atom not in (LOG, COS, POWER):
            return spelt(base.atom, *map(self.write, base.arguments))
        first, *others = base.arguments
        magnitude = best(map(self._products.write_magnitude, self._arrangements(first)))
        return spelt(base.atom, magnitude, *map(self.write, others))

    def _sum(self, terms: Sequence[Term]) -> Spelling:
        """Terms are grouped for as long as that makes the sum read better."""
        written = self._chain(terms)
        while groupings := [(self._chain(fewer), fewer) for fewer in grouped(terms)]:
            shortest, terms = min(groupings, key=lambda grouping: grouping[0].rank)
            if shortest.rank >= written.rank:
                break
            written = shortest
        return written

    def _chain(self, terms: Sequence[Term]) -> Spelling:
        """Short terms come first, but the very first needs no minus sign if that can be helped."""
        links = sorted(map(self._link, terms), key=lambda link: len(link.following.nodes))
        first = min(links, key=lambda link: (link.cost_of_leading, link.sign is SUBTRACT))
        links.remove(first)
        written = first.leading
        for link in links:
            written = spelt(link.sign, written, link.following)
        return written

    def _link(self, term: Term) -> _Link:
        """A term is added or subtracted, whichever reads better."""
        added = self.write(term)
        if term.number > 0 and not takers(term):
            return _Link(added, ADD, added)
        subtracted = self.write(scaled(term, -1))
        if (added.rank, term.number < 0) < (subtracted.rank, term.number > 0):
            return _Link(added, ADD, added)
        return _Link(added, SUBTRACT, subtracted)
