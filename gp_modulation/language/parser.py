"""Text, in LISP or infix, to a checked program. Nothing here evaluates the text."""

import re
from collections.abc import Sequence

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language.atoms import Input
from gp_modulation.language.infix import Infix
from gp_modulation.language.language import Language
from gp_modulation.language.program import MAX_NODES, Program, check_limits, expand
from gp_modulation.language.reader import Lisp

MAX_CHARACTERS = 100 * MAX_NODES

_TYPOGRAPHY = str.maketrans(dict(zip("−–×÷·⋅²³", [*"--*/@@", "^2", "^3"], strict=True)))
_RULE_NAME = re.compile(r"(?:^|[,\n])[^\S\n]*(\w+)[^\S\n]*=")
_HEAD = re.compile(r"\s*\(\s*([^\s()]+)\s")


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
    reader = Lisp if atom and atom.arguments else Infix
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
