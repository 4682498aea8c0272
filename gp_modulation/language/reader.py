"""Reads words into a tree, and checks its atoms, types and size. LISP needs no more than that."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language.atoms import Atom, Input, Scalar
from gp_modulation.language.language import Language
from gp_modulation.language.memory import MEMORIES, ONLY_IN_PROBLEMS
from gp_modulation.language.program import MAX_DEPTH, Program, check_limits, kind

_MAX_BRACKETS = MAX_DEPTH + 10  # a few pairs may be redundant
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
SIGNED_NUMBER = re.compile(rf"[-+]?{NUMBER}")
_LISP_TOKEN = re.compile(r"[()]|[^\s()]+")


class Token(NamedTuple):
    """A word or a sign, and where it stands in the text."""

    text: str
    column: int


class Branch(NamedTuple):
    """What has been read so far. Its size and depth are those with definitions written out."""

    nodes: Program
    size: int = 1
    depth: int = 0

    @property
    def kind(self) -> type:
        return kind(self.nodes[0])


class Reader:
    """What reading LISP and reading infix have in common."""

    pattern: re.Pattern[str]

    def __init__(
        self, text: str, language: Language, rule: str | None, parameters: Sequence[Input]
    ) -> None:
        self.text, self.language, self.rule = text, language, rule
        self.parameters = {language.folded(parameter.name): parameter for parameter in parameters}
        self.tokens = (Token(match[0], match.start()) for match in self.pattern.finditer(text))
        self.end = Token("", len(text))
        self.ahead = next(self.tokens, self.end)
        self.brackets = 0

    def expression(self) -> Branch:
        raise NotImplementedError

    def tree(self) -> Program:
        first = self.ahead
        if not first.text:
            raise InputError("the rule is empty")
        branch = self.expression()
        if self.ahead.text == ")":
            raise self.error(self.ahead, "unbalanced brackets: this ')' closes nothing")
        if self.ahead.text:
            raise self.error(self.ahead, f"unexpected {self.ahead.text!r:.40} after a whole rule")
        if branch.kind is not Scalar:
            what = "rule" if self.rule else "definition"
            raise self.error(first, f"a {what} must give a scalar, and this gives a vector")
        return branch.nodes

    def take(self) -> Token:
        token, self.ahead = self.ahead, next(self.tokens, self.end)
        return token

    def error(self, token: Token, message: str) -> InputError:
        start = max(0, token.column - 35)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start : start + 70])
        return InputError(f"{message}\n  {excerpt}\n  {' ' * (token.column - start)}^")

    def enter(self, opening: Token) -> None:
        self.brackets += 1
        if self.brackets > _MAX_BRACKETS:
            raise self.error(opening, f"the rule is deeper than the limit of {MAX_DEPTH} levels")

    def leave(self, opening: Token, closing: str = "") -> None:
        self.brackets -= 1
        if closing and (token := self.take()).text != closing:
            if token.text:
                raise self.error(token, f"expected '{closing}', not {token.text!r:.40}")
            raise self.error(opening, f"unbalanced brackets: this '{opening.text}' is not closed")

    def atom(self, token: Token) -> Atom:
        word = self.language.folded(token.text)
        if word in self.parameters:
            return self.parameters[word]
        if atom := self.language.find(token.text):
            if self.rule and atom not in self.language.visible[self.rule]:
                unseen = self.language.unseen_inputs(self.rule, atom)
                shown = ", ".join(one.name for one in self.language.rules[self.rule])
                message = f"the rule '{self.rule}' is not shown '{unseen[0].name}', only: {shown}"
                raise self.error(token, message)
            return atom
        if not any(character.isalpha() for character in token.text):
            found = repr(token.text[:40]) if token.text else "the end of the rule"
            hint = " (write decimals with a point)" if "," in token.text[1:] else ""
            raise self.error(token, f"expected a number or an atom, not {found}{hint}")
        if reason := self.language.hidden.get(word):
            raise self.error(token, f"a rule cannot see '{token.text}': {reason}")
        if token.text.lower() in MEMORIES:
            raise self.error(token, f"'{token.text}' keeps a number, but {ONLY_IN_PROBLEMS}")
        known = (*self.parameters.values(), *self.language.public_atoms)
        hint = suggestion(token.text, (atom.name for atom in known))
        raise self.error(token, f"unknown atom {token.text!r:.40}: {hint}")

    def leaf(self, token: Token) -> Branch:
        if not SIGNED_NUMBER.fullmatch(token.text):
            return self.apply(token, self.atom(token))
        if math.isinf(float(token.text)):
            raise self.error(token, "this number is too large")
        return Branch((float(token.text),))

    def apply(self, token: Token, atom: Atom, *arguments: Branch) -> Branch:
        wanted = atom.arguments
        if len(arguments) != len(wanted):
            count = "1 argument" if len(wanted) == 1 else f"{len(wanted)} arguments"
            raise self.error(token, f"'{atom.name}' takes {count}, not {len(arguments)}")
        for place, (argument, needed) in enumerate(zip(arguments, wanted, strict=True), 1):
            if argument.kind is not needed:
                kinds = f"a {needed.__name__}, not a {argument.kind.__name__}".lower()
                raise self.error(token, f"argument {place} of '{atom.name}' must be {kinds}")
        size, copies, depth = atom.expansion
        nodes: Program = (atom,)
        deepest = 0
        for times, argument in zip(copies, arguments, strict=True):
            nodes += argument.nodes
            size, deepest = size + times * argument.size, max(deepest, argument.depth)
        check_limits(size, depth + deepest)
        return Branch(nodes, size, depth + deepest)


class Lisp(Reader):
    """Reads `(* 2 (abs h))`."""

    pattern = _LISP_TOKEN

    def expression(self) -> Branch:
        token = self.take()
        if token.text != "(":
            return self.leaf(token)
        head = self.take()
        if SIGNED_NUMBER.fullmatch(head.text) or not (atom := self.atom(head)).arguments:
            raise self.error(head, "in LISP an operator follows '('")
        arguments = []
        self.enter(token)
        while self.ahead.text not in (")", ""):
            arguments.append(self.expression())
            check_limits(len(arguments), 0)
        self.leave(token, ")")
        return self.apply(head, atom, *arguments)
