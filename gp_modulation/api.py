"""The functions and classes that `gp_modulation` exports."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from deap import gp

from gp_modulation.common.errors import InputError
from gp_modulation.experiments import jobs
from gp_modulation.experiments.kind import Query
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.experiment import ProgramExperiment, stored_program
from gp_modulation.experiments.registry import kind_for, kind_of, load_settings
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.primitives import deap_set
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.tracing.problem import Problem

if TYPE_CHECKING:
    from gp_modulation.tracing.simulation import Life

Rule: TypeAlias = str | Path | gp.PrimitiveTree | Mapping[str, str | gp.PrimitiveTree]
"""A mapping gives a formula or a tree for each rule of a problem."""
ProblemLike: TypeAlias = Problem | type[Problem] | str | Path
"""A problem, its class, or what `--config` takes."""


class Run:
    """A run directory, read afresh at each access. Get one from `evolve` or `open_run`."""

    def __init__(self, path: str | Path) -> None:
        self._directory = RunDirectory(path)

    def __repr__(self) -> str:
        return f"open_run({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._directory.path

    @property
    def config(self) -> dict[str, Any]:
        return self._directory.table()

    @property
    def history(self) -> list[dict[str, Any]]:
        return self._directory.history()

    @property
    def result(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        return self._directory.result()

    def best(self, generation: int | None = None) -> Any:
        """The run's best program, or that of one generation, in the form that `parse` gives."""
        program, settings = stored_program(self._directory, generation)
        return kind_of(self.config).for_deap(program, settings.run_language)


def open_run(path: str | Path) -> Run:
    """The run in a directory, finished or not."""
    return Run(path)


def evolve(
    config: ProblemLike = "paper",
    out: str | Path | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    resume: bool = False,
    threads: int | None = None,
    device: str = "cpu",
) -> Run:
    """Do what `gpmod run` does. `settings` is like `--set`: `{"task.dimension": 21}`."""
    chosen = load_settings(config, _with_seed(settings, seed))
    team = Team(threads, device=device)
    return Run(jobs.conduct_run(chosen, None if out is None else Path(out), team, resume)[0])


def parse(rule: str, *, define: Iterable[str] = (), problem: ProblemLike | None = None) -> Any:
    """The DEAP tree of a named rule, of LISP or infix, or of a run directory's best program.

    A problem's program is a dict from each rule's name to its tree. `define` is like the setting
    `language.define`.
    """
    if holds_run(rule):
        return Run(rule).best()
    kind, entry = _entry(rule, define, problem)
    return kind.for_deap(entry.program, entry.settings.run_language)


def render(
    rule: Rule,
    form: str = "lisp",
    *,
    define: Iterable[str] = (),
    problem: ProblemLike | None = None,
) -> str:
    """The rule as `gpmod show --format` prints it."""
    kind, entry = _entry(rule, define, problem)
    return kind.written(entry, form)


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
    """
    if problem is not None:
        from gp_modulation.experiments.problem.programs import primitives_of_rule

        changes = _definitions(define)
        if terminals is not PAPER_TERMINALS:
            changes["language.terminals"] = list(terminals)
        if operators is not PAPER_OPERATORS:
            changes["language.operators"] = list(operators)
        return primitives_of_rule(_query([], changes, problem), rule)
    if rule not in (None, *PERCEPTRON.rules):
        raise InputError(f"the perceptron has no rule {rule!r}; give problem= too")
    language = with_definitions(PERCEPTRON, _texts(define))
    defined = [atom for atom in language.definitions if not atom.built_in]
    if terminals is PAPER_TERMINALS:
        terminals = [*terminals, *(atom.name for atom in defined if not atom.arguments)]
    if operators is PAPER_OPERATORS:
        operators = [*operators, *(atom.name for atom in defined if atom.arguments)]
    return deap_set(language, terminals, operators)


def evaluate(
    rules: Rule | Iterable[Rule],
    *,
    problem: ProblemLike | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str = "cpu",
) -> Any:
    """The `Score` of a rule, or a list of scores for several; one call for many is the fast way.

    A rule is anything that `parse` takes or gives, "bayes-scalar" or "bayes-full". It is scored
    on the problem, or else on the perceptron. `settings` is like `--set`.
    """
    is_one = isinstance(rules, str | Path | gp.PrimitiveTree | Mapping)
    listed: Any = [rules] if is_one else rules
    query = _query(listed, _with_seed(settings, seed), problem)
    kind = _kind_with_rules(query)
    scores = kind.scores(kind.entries(query), Team(threads, device=device))
    return scores[0] if is_one else scores


def simulate(
    problem: ProblemLike,
    program: Rule,
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "Life":
    """One life by the problem's own code, under real NumPy, so `print` and `pdb` work.

    It gives `states` and `losses`, and meets the random numbers of `evaluate`'s first replica.
    """
    from gp_modulation.experiments.problem import simulation

    (rule,) = _query([program], {}, problem).rules
    return simulation.simulate(problem, rule, _with_seed(settings, seed))


def predict(
    rule: Rule, t: Sequence[float] | None = None, *, settings: Mapping[str, Any] | None = None
) -> Any:
    """Do what `gpmod theory` does for a rule, or for "optimal", "bayes" or "gibbs".

    The result has `t`, `error`, `cost`, `exponent`, `coefficient` and `statement`.
    """
    from gp_modulation.experiments.modulation.rules import theoretical_entries
    from gp_modulation.experiments.modulation.theory import predictions

    return predictions(theoretical_entries(_query([rule], settings or {})), t, Team(1))[0]


def restricted_optima() -> list[Any]:
    """The rows of `gpmod theory --sights`: the best rule for each restricted sight."""
    from gp_modulation.perceptron.theory import sights

    return sights.restricted_optima()


def plot_curves(results: Mapping[str, Any], path: str | Path, *, dimension: int = 11) -> None:
    """Draw labelled results of `predict` and `evaluate`.

    `dimension` is the N of a score that does not name its own task.
    """
    from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME, labelled_curves
    from gp_modulation.report.curves import save_plot

    save_plot(Path(path), labelled_curves(results, dimension), ERROR_AGAINST_TIME, "")


def _texts(define: Iterable[str]) -> tuple[str, ...]:
    return (define,) if isinstance(define, str) else tuple(define)


def _definitions(define: Iterable[str]) -> dict[str, Any]:
    return {"language.define": texts} if (texts := _texts(define)) else {}


def _query(
    rules: Iterable[Rule], changes: Mapping[str, Any], problem: ProblemLike | None = None
) -> Query:
    given = [rule if isinstance(rule, gp.PrimitiveTree | Mapping) else str(rule) for rule in rules]
    if problem is None and any(isinstance(rule, Mapping) for rule in given):
        raise InputError("a dict of rules is a problem's program, so give problem= too")
    return Query(given, changes, problem)


def _kind_with_rules(query: Query) -> type[ProgramExperiment]:
    kind = kind_for(query)
    if not issubclass(kind, ProgramExperiment):
        raise InputError("this is not a run of programs, so it holds no rule")
    return kind


def _entry(
    rule: Rule, define: Iterable[str], problem: ProblemLike | None
) -> tuple[type[ProgramExperiment], Entry]:
    query = _query([rule], _definitions(define), problem)
    kind = _kind_with_rules(query)
    (entry,) = kind.entries(query)
    if not entry.program:
        raise InputError(f"'{entry.label}' is not a program, so it has no formula")
    return kind, entry


def _with_seed(settings: Mapping[str, Any] | None, seed: int | None) -> dict[str, Any]:
    return {**(settings or {}), **({} if seed is None else {"seed": seed})}
