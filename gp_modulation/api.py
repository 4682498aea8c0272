"""The functions and classes that `gp_modulation` exports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from deap import gp

from gp_modulation import comparisons, jobs
from gp_modulation.experiments import load_settings
from gp_modulation.language.primitives import from_tree, to_tree
from gp_modulation.perceptron.score import Score
from gp_modulation.report.formats import written
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.team import Team
from gp_modulation.subjects import Subject, best_program, resolve

Rule: TypeAlias = str | Path | gp.PrimitiveTree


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

    def best(self, generation: int | None = None) -> gp.PrimitiveTree:
        """The run's best program, or that of one generation."""
        return to_tree(best_program(self._directory, generation))


def open_run(path: str | Path) -> Run:
    """The run in a directory, finished or not."""
    return Run(path)


def evolve(
    config: str | Path = "paper",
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


def parse(rule: str) -> gp.PrimitiveTree:
    """The DEAP tree of a named rule, of LISP or infix, or of a run directory's best program."""
    return to_tree(resolve(rule).program)


def render(rule: Rule, form: str = "lisp") -> str:
    """The rule as `gpmod show --format` prints it."""
    return written(_subject(rule).program, form)


def evaluate(
    rules: Rule | Iterable[Rule],
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str = "cpu",
) -> Any:
    """The `Score` of a rule, or a list of scores for several; one call for many is the fast way.

    A rule is a DEAP tree, anything that `parse` takes, "bayes-scalar" or "bayes-full".
    `settings` is like `--set`.
    """
    if isinstance(rules, str | Path | gp.PrimitiveTree):
        return evaluate([rules], settings=settings, seed=seed, threads=threads, device=device)[0]
    subjects = [_subject(rule, comparisons.simulated) for rule in rules]
    team = Team(threads, device=device)
    scores: dict[int, Score] = {}
    for task, chosen_seed, places in jobs.group_by_task(subjects, None, _with_seed(settings, seed)):
        found = comparisons.scores([subjects[place] for place in places], task, chosen_seed, team)
        scores |= zip(places, found, strict=True)
    return [scores[place] for place in range(len(subjects))]


def predict(
    rule: Rule, t: Sequence[float] | None = None, *, settings: Mapping[str, Any] | None = None
) -> Any:
    """Do what `gpmod theory` does for a rule, or for "optimal", "bayes" or "gibbs".

    The result has `t`, `error`, `cost`, `exponent`, `coefficient` and `statement`.
    """
    subjects = [_subject(rule, comparisons.theoretical)]
    return comparisons.predictions(subjects, None, settings or {}, t, Team(1))[0]


def restricted_optima() -> list[Any]:
    """The rows of `gpmod theory --sights`: the best rule for each restricted sight."""
    from gp_modulation.theory import sights

    return sights.restricted_optima()


def plot_curves(results: Mapping[str, Any], path: str | Path, *, dimension: int = 11) -> None:
    """Draw labelled results of `predict` and `evaluate`. `dimension` is the N of the latter."""
    from gp_modulation.report.curves import Curve, save_plot

    curves = (
        Curve.simulated(label, result, dimension)
        if isinstance(result, Score)
        else Curve.predicted(label, result)
        for label, result in results.items()
    )
    save_plot(Path(path), curves, "")


def _subject(rule: Rule, read: Callable[[str], Subject] = resolve) -> Subject:
    return Subject("", from_tree(rule)) if isinstance(rule, gp.PrimitiveTree) else read(str(rule))


def _with_seed(settings: Mapping[str, Any] | None, seed: int | None) -> dict[str, Any]:
    return {**(settings or {}), **({} if seed is None else {"seed": seed})}
