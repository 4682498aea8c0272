"""The language of one run: which rules a program has, and what their trees may be made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gp_modulation.common.caching import cached_property
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language.atoms import Atom, Definition, Input, Memory, Operator, Scalar
from gp_modulation.language.lowering import Plane
from gp_modulation.language.memory import MEMORIES, ONLY_IN_PROBLEMS
from gp_modulation.language.operators import SCALAR_OPERATORS

MAX_ATOMS = 255
"""A run stores each node's atom in one byte."""


@dataclass(frozen=True, eq=False)
class Language:
    """All that the parser, the compiler and the search need to know of a learner."""

    rules: Mapping[str, tuple[Input, ...]]
    """Each rule's name, and the inputs that it is shown."""
    operators: tuple[Operator, ...] = SCALAR_OPERATORS
    """Those that remember have everyday names, and give way to a user's own use of them."""
    definitions: tuple[Definition, ...] = ()
    plane: Plane | None = None
    """The two inputs that are vectors, if there are any."""
    named: Mapping[str, str] = field(default_factory=dict)
    """Programs that can be called by a name, as text."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Further spellings of atoms' names."""
    hidden: Mapping[str, str] = field(default_factory=dict)
    """Names that no text may use, with the reason."""
    reserved: tuple[str, ...] = ()
    """Further names that a command takes in place of a rule, and so no definition may have."""
    ignores_case: bool = False
    """Of inputs and definitions. The case of an operator never matters."""

    def __post_init__(self) -> None:
        own = {*self.rules, *(atom.name for atom in (*self.inputs, *self.definitions))}
        kept = (one for one in self.operators if not (isinstance(one, Memory) and one.name in own))
        object.__setattr__(self, "operators", tuple(kept))
        if len(self.atoms) > MAX_ATOMS:
            room = MAX_ATOMS - len(self.operators)
            raise InputError(f"there are more than the limit of {room} inputs and definitions")

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(dict.fromkeys(atom for inputs in self.rules.values() for atom in inputs))

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        """Kernels know an atom by its place in this."""
        return (*self.inputs, *self.operators, *self.definitions)

    @cached_property
    def places(self) -> dict[Any, int]:
        return {atom: place for place, atom in enumerate(self.atoms)}

    @cached_property
    def registers(self) -> tuple[Input, ...]:
        """The numbers that a learner gives the machine, in the order of its first registers."""
        scalars = tuple(atom for atom in self.inputs if atom.result is Scalar)
        return scalars + (self.plane.products if self.plane else ())

    @cached_property
    def public_atoms(self) -> tuple[Atom, ...]:
        return tuple(atom for atom in self.atoms if atom.name not in self.hidden)

    def folded(self, word: str) -> str:
        """The form in which two spellings of one name are equal."""
        return word.lower() if self.ignores_case else word

    @cached_property
    def _spellings(self) -> dict[str, Atom]:
        by_name = {atom.name: atom for atom in self.public_atoms}
        by_name |= {operator.python_name: operator for operator in self.operators}
        others = {alias: by_name[name] for alias, name in {"ln": "log", **self.aliases}.items()}
        return {self.folded(word): atom for word, atom in (others | by_name).items()}

    def find(self, word: str) -> Atom | None:
        """The atom that a word stands for, if there is one."""
        if atom := self._spellings.get(self.folded(word)):
            return atom
        atom = self._spellings.get(word.lower())
        return atom if isinstance(atom, Operator) else None

    def listed(self, words: Iterable[str], operators: bool) -> list[Atom]:
        """The atoms of a user's list, which must all be operators or all be terminals."""
        allowed = [atom for atom in self.public_atoms if bool(atom.arguments) == operators]
        found = []
        for word in words:
            atom = self.find(word.strip())
            if atom is None and word.strip().lower() in MEMORIES:
                raise InputError(f"'{word.strip()}' keeps a number, but {ONLY_IN_PROBLEMS}")
            if atom is None or atom not in allowed:
                hint = suggestion(word, (one.name for one in allowed))
                raise InputError(
                    f"{word!r:.40} is not {'an operator' if operators else 'a terminal'}: {hint}"
                )
            found.append(atom)
        return list(dict.fromkeys(found))

    @cached_property
    def visible(self) -> dict[str, frozenset[Atom]]:
        """For each rule, the atoms that its tree may hold."""
        return {
            rule: frozenset(atom for atom in self.atoms if not self.unseen_inputs(rule, atom))
            for rule in self.rules
        }

    def unseen_inputs(self, rule: str, atom: Atom) -> list[Input]:
        """The inputs that the atom is or reads, and that this rule is not shown."""
        reads = atom.inputs if isinstance(atom, Definition) else {atom}
        return [one for one in self.inputs if one in reads and one not in self.rules[rule]]
