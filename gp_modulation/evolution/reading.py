"""From what a user gives as a rule to a program: a run directory, a name, LISP or infix."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, TypeGuard

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.results import Selection
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, expand
from gp_modulation.language.rules import read_rule
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.search.history import GenerationRecord


class TreeText(NamedTuple):
    """The text of a tree or an expression, which never names a run or a known rule."""

    text: str
    home: Any = None
    """What gives the task that it comes from: a CONFIG, a run, or a run's settings."""


RuleSource = str | TreeText
Rung = Literal["shortest", "recommended", "best"]
Choice = Literal["answer"] | Rung | int
"""Which of a run's programs is meant. Its answer is the recommended one, or else the best. A number
stands for the best of that generation."""
_ONLY_SOME_HAVE = {
    "recommended": "only the end of a finished archive run has a recommended rule",
    "shortest": "only a finished archive run that beats its known programs has a shortest rule",
}


def lack_of(choice: Choice) -> InputError:
    """For a choice that is neither the answer nor the best."""
    return InputError(_ONLY_SOME_HAVE.get(str(choice), "only a run directory has generations"))


def stored_text(run: RunDirectory, choice: Choice, as_evolved: bool = False) -> str:
    """Until the run has finished, its best program is that of the latest generation."""
    result = None if isinstance(choice, int) else run.result(Selection)
    if result and (one := (result.candidates | {"answer": result.answer}).get(str(choice))):
        return one.as_evolved if as_evolved else one.program
    if choice in _ONLY_SOME_HAVE:
        raise lack_of(choice)
    history, generation = run.history(GenerationRecord), choice if isinstance(choice, int) else -1
    if not history:
        raise InputError(f"{run.path} has not completed a generation yet")
    if not -len(history) <= generation < len(history):
        raise InputError(f"{run.path} has generations 0 to {len(history) - 1}, not {generation}")
    return history[generation].best_program


def stored_program(
    run: RunDirectory, learner: Language, choice: Choice = "answer", define: Sequence[str] = ()
) -> Program:
    """In a learner's language. The run's own atoms are written out, unless `define` is theirs."""
    table = run.table()
    if "generations" not in table.get("evolution", {}):
        raise InputError(f"{run.path} is not a run of programs, so it holds no rule")
    text, own = stored_text(run, choice), tuple(table.get("language", {}).get("define", ()))
    try:
        program = parse_program(text, with_definitions(learner, own))
    except InputError as error:
        raise InputError(f"the program of {run.path} does not fit this learner: {error}") from None
    return program if own == tuple(define) else expand(program, keep_built_in=True)


def is_run(rule: RuleSource) -> TypeGuard[str]:
    return isinstance(rule, str) and holds_run(rule)


def home_of(rule: RuleSource) -> Any:
    """What gives the rule's own task, if it has one."""
    if isinstance(rule, TreeText):
        return rule.home
    return rule if holds_run(rule) else None


def program_of(rule: RuleSource, learner: Language, define: Sequence[str] = ()) -> Program:
    """For a caller that has a learner's language, but no settings."""
    language = with_definitions(learner, tuple(define))
    if isinstance(rule, TreeText):
        return parse_program(rule.text, language)
    if holds_run(rule):
        return stored_program(RunDirectory(rule), learner)
    with explaining_paths(rule):
        return read_rule(rule, language)


@contextmanager
def explaining_paths(rule: str) -> Iterator[None]:
    """If text that looks like a path cannot be read as a rule, the error says what it is."""
    try:
        yield
    except InputError as error:
        if os.path.isfile(rule):  # noqa: PTH113 (pathlib raises on a name that is too long)
            advice = worded("for a file of rules use --file", "pass its lines as a list of rules")
            raise InputError(f"{rule} is a file; {advice}") from None
        if holds_study(rule):
            advice = worded(
                "name one of its runs, or evaluate it", "pass its .runs, or one of them"
            )
            raise InputError(f"{rule} is a study; {advice}") from None
        if os.path.isdir(rule):  # noqa: PTH112
            raise InputError(f"{rule} is a folder, but not a run directory") from None
        if "/" in rule and not set(rule) & set(" ()*+"):
            raise InputError(f"there is no run directory {rule}, and as a rule: {error}") from None
        raise
