"""Defined atoms: from text such as `softsign(a) = a / (1 + abs(a))` to a larger language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.language.atoms import Atom, Definition, Input, Memory, Operator, Scalar
from gp_modulation.language.language import MAX_ATOMS, Language
from gp_modulation.language.parser import parse_tree
from gp_modulation.language.program import depth, expand

MAX_PARAMETERS = 8

_NAME = r"[^\W\d]\w*"
_FORM = re.compile(rf"\s*({_NAME})\s*(?:\(([^()=]*)\)\s*)?=(.*)", re.DOTALL)
_WORD = re.compile(rf"(?<![\w.]){_NAME}")


class _Draft(NamedTuple):
    """A definition whose body has not been parsed yet."""

    text: str
    name: str
    parameters: tuple[Input, ...]
    body: str


@lru_cache(64)
def with_definitions(
    language: Language, texts: tuple[str, ...], built_in: bool = False
) -> Language:
    """The language with these atoms too. They may use each other, in any order."""
    if not texts:
        return language
    if len(language.atoms) + len(texts) > MAX_ATOMS:
        room = MAX_ATOMS - len(language.atoms)
        raise InputError(f"there are more than the limit of {room} definitions")
    drafts: dict[str, _Draft] = {}
    for text in texts:
        with _blaming(text):
            draft = _read_head(text, language)
            if language.folded(draft.name) in drafts:
                raise InputError(f"'{draft.name}' is defined twice")
            drafts[language.folded(draft.name)] = draft
    defined: dict[str, Definition] = {}
    for name in _in_order_of_use(drafts, language):
        so_far = replace(language, definitions=(*language.definitions, *defined.values()))
        with _blaming(drafts[name].text):
            defined[name] = _read_body(drafts[name], so_far, built_in)
    return replace(language, definitions=(*language.definitions, *map(defined.__getitem__, drafts)))


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in the definition '{shortened(text)}': {error}") from None


def _fixed_atom(word: str, language: Language) -> Atom | None:
    """The atom that has this name, unless it gives way to a user's."""
    atom = language.find(word)
    return None if isinstance(atom, Memory) else atom


def _read_head(text: str, language: Language) -> _Draft:
    if not (match := _FORM.fullmatch(text)):
        raise InputError("write NAME = FORMULA, or NAME(a, b) = FORMULA")
    name, listed, body = match.groups("")
    if not name.isidentifier():
        raise InputError(f"'{name}' cannot be a name; use letters, digits and _")
    taken = {*language.hidden, *language.named, *language.reserved}
    if _fixed_atom(name, language) or language.folded(name) in map(language.folded, taken):
        raise InputError(f"the name '{name}' is already in use; choose another")
    words = [word.strip() for word in listed.split(",")] if listed.strip() else []
    if len(words) > MAX_PARAMETERS:
        raise InputError(f"it has more than the limit of {MAX_PARAMETERS} parameters")
    for word in words:
        if not re.fullmatch(_NAME, word):
            raise InputError(f"a parameter must be a name, and {word!r:.40} is not")
        if isinstance(_fixed_atom(word, language), Operator):
            raise InputError(f"the name '{word}' is already in use, by an operator")
    if len(set(map(language.folded, words))) < len(words):
        raise InputError("two parameters have the same name")
    return _Draft(text.strip(), name, tuple(map(Input, words)), body.strip())


def _in_order_of_use(drafts: Mapping[str, _Draft], language: Language) -> list[str]:
    """The names, each after those that its body uses."""
    uses = {}
    for name, draft in drafts.items():
        words = set(map(language.folded, _WORD.findall(draft.body)))
        words -= {language.folded(parameter.name) for parameter in draft.parameters}
        uses[name] = [other for other in drafts if other in words]
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        circle = " uses ".join(drafts[name].name for name in reversed(error.args[1]))
        raise InputError(f"a definition is circular: {circle}") from None


def _read_body(draft: _Draft, language: Language, built_in: bool) -> Definition:
    body = expand(parse_tree(draft.body, language, parameters=draft.parameters))
    return Definition(
        draft.name,
        Scalar,
        (Scalar,) * len(draft.parameters),
        parameters=draft.parameters,
        body=body,
        body_depth=depth(body),
        text=draft.text,
        built_in=built_in,
    )


def defined_name(definition: Any) -> str:
    return re.split(r"[(=]", str(definition))[0].strip()


def joined_definitions(earlier: Sequence[Any], later: Sequence[Any]) -> list[Any]:
    """All of the later ones, and those of the earlier whose names are still free."""
    names = set(map(defined_name, later))
    return [*(text for text in earlier if defined_name(text) not in names), *later]
