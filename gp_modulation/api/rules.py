"""A rule's forms: trees, text and SymPy; a shorter rule; and the atoms that rules are made of."""

from collections.abc import Iterable
from typing import Any

from deap import gp

from gp_modulation.api.boundary import (
    ProblemLike,
    Rule,
    Settings,
    Whole,
    changes_of,
    config_of,
    definitions_of,
    query_of,
    team_of,
    texts_of,
)
from gp_modulation.api.kinds import configured_run, load_settings, run_settings
from gp_modulation.api.query import entries_of, is_about_programs
from gp_modulation.api.questions import simplified
from gp_modulation.api.trees import RuleTree, given_out
from gp_modulation.common.callers import called_from_python
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import plain
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.primitives import deap_set
from gp_modulation.language.printers import by_rule
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON
from gp_modulation.report.formats import written
from gp_modulation.report.progress import progress_bar
from gp_modulation.search import simplify as simplification


@called_from_python()
def parse(rule: Rule, *, define: Iterable[str] = (), problem: ProblemLike | None = None) -> Any:
    """The DEAP tree of a named rule, of LISP or infix, or of a run's answer.

    A problem's program is a dict from each rule's name to its tree. `define` is like the setting
    `language.define`.

    >>> gpm.parse("np.exp(-x) / (1 + Q)").height
    """
    query = query_of([rule], definitions_of(define), problem)
    return given_out(entries_of(query)[0], query)


@called_from_python()
def render(
    rule: Rule,
    form: str = "lisp",
    *,
    define: Iterable[str] = (),
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
) -> str:
    """The rule as `gpmod show --format` prints it. A backprop run has only the form "python".

    >>> gpm.render("variational", "latex")
    """
    query = query_of([rule], changes_of(settings) | definitions_of(define), problem)
    if not is_about_programs(query):
        from gp_modulation.api.genes import exported  # its kernels are slow to import

        return exported(query.rules[0], str(form))
    (entry,) = entries_of(query)
    return written(entry.formula(), entry.settings, str(form))


@called_from_python()
def to_sympy(rule: Rule, *, define: Iterable[str] = (), problem: ProblemLike | None = None) -> Any:
    """The rule as a SymPy expression, with the rule's values everywhere. It needs SymPy.

    Its symbols are real. A program of several rules gives a dict of expressions.

    >>> gpm.to_sympy("sqrt(h) + sqrt(1 + h^2)")
    sqrt(h**2 + 1) + sqrt(Abs(h))
    """
    try:
        from gp_modulation.language.symbolic import to_expression
    except ImportError as error:
        raise ImportError("to_sympy needs SymPy: install gp-modulation[sympy]") from error

    if isinstance(rule, RuleTree) and problem is None:
        return to_expression(*rule.program())
    (entry,) = entries_of(query_of([rule], definitions_of(define), problem))
    language = entry.settings.run_language
    trees = by_rule(entry.formula(), language)
    expressions = {name: to_expression(tree, language) for name, tree in trees.items()}
    return expressions if len(expressions) > 1 else expressions.popitem()[1]


@called_from_python()
def simplify(
    rule: Rule,
    *,
    tolerance: float = simplification.TOLERANCE,
    problem: ProblemLike | None = None,
    settings: Settings | None = None,
    seed: Whole | None = None,
    threads: Whole | None = None,
    progress: bool = True,
) -> Any:
    """A shorter rule that costs nearly the same, as `gpmod show --simplify` finds it.

    `tolerance` is the share by which the cost may change; 0 allows only exact algebra. The result
    has the form that `parse` gives.

    >>> gpm.simplify("h * 0 + 2 * sigma_B * sigma_B")
    2
    """
    share = plain(tolerance)
    if type(share) not in (int, float) or not 0 <= share < 1:
        raise InputError(f"tolerance should be a share from 0 to under 1, not {tolerance!r:.40}")
    query, team = query_of([rule], changes_of(settings, seed), problem), team_of(threads)
    (entry,) = entries_of(query)
    with progress_bar("simplifying", progress, at_once=False):
        found = simplified(entry, share, team)
    return given_out(entry._replace(program=found.program), query)


@called_from_python()
def primitive_set(
    terminals: Iterable[str] = PAPER_TERMINALS,
    operators: Iterable[str] = PAPER_OPERATORS,
    *,
    define: Iterable[str] = (),
    problem: ProblemLike | None = None,
    rule: str | None = None,
) -> gp.PrimitiveSetTyped:
    """A new DEAP primitive set of these atoms and of random numbers; the paper's by default.

    Atoms in `define` join a list that is left at its default. With a problem, the set is for one
    of its rules, and the defaults are the atoms that a run would use.

    >>> primitives = gpm.primitive_set(["h", "sigma_B"], ["+", "*", "tanh"])
    >>> gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 1, 4))
    """
    changes = definitions_of(define)
    if terminals is not PAPER_TERMINALS:
        changes["language.terminals"] = texts_of(terminals, "terminals")
    if operators is not PAPER_OPERATORS:
        changes["language.operators"] = texts_of(operators, "operators")
    if problem is not None:
        return _primitives_of_rule(config_of(problem), changes, rule)
    if rule not in (None, *PERCEPTRON.rules):
        raise InputError(f"the perceptron has no rule {rule!r}; give problem= too")
    language = with_definitions(PERCEPTRON, tuple(changes.get("language.define", ())))
    defined = [atom for atom in language.definitions if not atom.built_in]
    all_terminals = [*PAPER_TERMINALS, *(atom.name for atom in defined if not atom.arguments)]
    all_operators = [*PAPER_OPERATORS, *(atom.name for atom in defined if atom.arguments)]
    return deap_set(
        language,
        changes.get("language.terminals", all_terminals),
        changes.get("language.operators", all_operators),
    )


def _primitives_of_rule(config: Any, changes: Settings, rule: str | None) -> gp.PrimitiveSetTyped:
    """A rule needs no name if it is the only one."""
    run = configured_run(config)
    settings = run_settings(run, changes) if run else load_settings(config, changes)
    if not isinstance(settings, ProgramSettings):
        raise InputError(f"{config} has no rules")
    language = settings.run_language
    if rule is None and len(language.rules) == 1:
        (rule,) = language.rules
    if rule is None or rule not in language.rules:
        raise InputError(f"rule= must name one of the problem's rules: {', '.join(language.rules)}")
    atoms = [atom for atom in settings.listed_atoms if atom in language.visible[rule]]
    terminals = [atom.name for atom in atoms if not atom.arguments]
    return deap_set(language, terminals, [atom.name for atom in atoms if atom.arguments])
