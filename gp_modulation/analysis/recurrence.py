"""What the programs of several runs have in common, whatever their numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, get_args

from gp_modulation.analysis.shapes import shape, shapes_of_terms
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import as_text, with_plain_division
from gp_modulation.language.memory import memories_in
from gp_modulation.language.printers import by_rule, lisp
from gp_modulation.language.program import Program, expand, trees
from gp_modulation.runs.records import Record

Kind = Literal["term", "memory", "input"]


class Recurring(Record):
    """A piece of a rule, and in how many of the programs it stands."""

    kind: Kind
    rule: str
    text: str
    seeds: int


def _pieces(program: Program, language: Language) -> Iterator[tuple[Kind, str, Program]]:
    for rule, tree in by_rule(expand(program), language).items():
        yield from (("term", rule, term) for term in shapes_of_terms(tree))
        # A memory's sign belongs to the term in which it stands.
        yield from (("memory", rule, branch) for branch in memories_in(shape(tree)))
        yield from (("input", rule, (node,)) for node in tree if isinstance(node, Input))


def recurring(programs: Sequence[Program], language: Language) -> list[Recurring]:
    """By kind, and the commonest first. The programs must share their language."""
    counts = Counter(one for each in programs for one in dict.fromkeys(_pieces(each, language)))
    found = [
        Recurring(kind=kind, rule=rule, text=as_text(with_plain_division(piece)), seeds=count)
        for (kind, rule, piece), count in counts.items()
    ]
    return sorted(found, key=lambda one: (get_args(Kind).index(one.kind), -one.seeds))


def agreed(offers: Mapping[int, Sequence[Program]]) -> dict[int, Program]:
    """Each seed's own form of the smallest shape that most seeds offer. Empty if there is none."""
    forms: dict[tuple[str, ...], dict[int, Program]] = {}
    for seed, programs in offers.items():
        for program in programs:
            shapes = tuple(lisp(shape(tree)) for tree in trees(program))
            forms.setdefault(shapes, {}).setdefault(seed, program)
    common = [own for own in forms.values() if len(own) > max(1, len(offers) / 2)]
    return min(common, key=lambda own: (min(map(len, own.values())), -len(own)), default={})
