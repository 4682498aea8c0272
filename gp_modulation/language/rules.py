"""The named rules, which are ordinary programs, and files of rules."""

import re
from difflib import get_close_matches
from pathlib import Path

from gp_modulation.errors import InputError
from gp_modulation.language.atoms import SPELLINGS
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.text import read_text

MAX_RULES = 100_000

OVERLAP = "min(sqrt(dot(J, J)), 0.9995)"
"""The optimal rule keeps |J| equal to the overlap ρ, and so can read ρ off J."""
_WIDTH = f"sqrt(1 - {OVERLAP}^2)"

NAMED_RULES = {
    "hebb": "1",
    "perceptron": "step(-(sigma_B * h))",
    "adatron": "max(0, -(sigma_B * dot(J, S)))",
    "variational": f"{_WIDTH} * mills(sigma_B * h * {OVERLAP} / {_WIDTH})",
}


def read_rule(text: str) -> Program:
    """A named rule, LISP or infix."""
    word = text.strip().lower()
    if re.fullmatch(r"[a-z-]{4,20}", word) and word not in SPELLINGS and word not in NAMED_RULES:
        for name in get_close_matches(word, NAMED_RULES, n=1):
            raise InputError(f"unknown rule '{text.strip()}': did you mean '{name}'?")
    return parse_program(NAMED_RULES.get(word, text))


def rule_lines(path: Path) -> list[tuple[int, str]]:
    """A file's rules with their line numbers. `#` and `;` begin a comment."""
    lines = (re.split("[#;]", line)[0].strip() for line in read_text(path).splitlines())
    rules = [(number, line) for number, line in enumerate(lines, 1) if line]
    if not rules:
        raise InputError(f"{path} holds no rule")
    if len(rules) > MAX_RULES:
        raise InputError(f"{path} holds more than the limit of {MAX_RULES:,} rules")
    return rules
