"""Programs by name, and files of programs."""

import re
from difflib import get_close_matches
from pathlib import Path

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import read_text
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, write_out

MAX_RULES = 100_000

_WHERE = re.compile(r"\swhere\s+(?=\w+\s*(?:\([^()]*\)\s*)?=)")


def read_rule(text: str, language: Language) -> Program:
    """One of the language's named programs, or else LISP or infix."""
    word, names = text.strip(), {name.lower(): name for name in language.named}
    if word in language.named:
        return parse_program(language.named[word], language)
    if re.fullmatch(r"[\w-]{1,40}", word) and not language.find(word):
        if word.lower() in names:
            return parse_program(language.named[names[word.lower()]], language)
        if re.fullmatch(r"[a-z-]{4,}", word.lower()) and not _is_formula(word, language):
            for near in get_close_matches(word.lower(), names, n=1):
                raise InputError(f"unknown rule '{word}': did you mean '{names[near]}'?")
    formula, *definitions = _WHERE.split(text)
    if definitions:
        return _with_clauses(formula, definitions, language)
    return parse_program(text, language)


def _with_clauses(formula: str, definitions: list[str], language: Language) -> Program:
    """As `gpmod show` prints a rule: with `where NAME = FORMULA` for each defined atom."""
    known = {"".join(atom.text.split()) for atom in language.definitions}
    new = tuple(text for text in definitions if "".join(text.split()) not in known)
    wider = with_definitions(language, new)
    program = parse_program(formula, wider)
    return write_out(program, wider.definitions[len(language.definitions) :])


def _is_formula(word: str, language: Language) -> bool:
    """Whether a word with hyphens is a difference of atoms."""
    return all(language.find(part) for part in word.split("-") if part)


def rule_lines(path: Path) -> list[tuple[int, str]]:
    """A file's rules with their line numbers. `#` and `;` begin a comment."""
    lines = (re.split("[#;]", line)[0].strip() for line in read_text(path).splitlines())
    rules = [(number, line) for number, line in enumerate(lines, 1) if line]
    if not rules:
        raise InputError(f"{path} holds no rule")
    if len(rules) > MAX_RULES:
        raise InputError(f"{path} holds more than the limit of {MAX_RULES:,} rules")
    return rules
