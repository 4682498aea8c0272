"""What the page holds for a run, and for a study, of the second experiment."""

from pathlib import Path
from statistics import median
from typing import Any

from gp_modulation.backprop.genes import GENES, OFFSETS
from gp_modulation.backprop.measures import LAST_AGE
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.experiments.backprop.answer import age_text, answer, on_cross_entropy
from gp_modulation.experiments.backprop.figures import run_figures, study_figures
from gp_modulation.experiments.backprop.genotypes import measure_run
from gp_modulation.experiments.conditions import condition_title
from gp_modulation.experiments.kind import ShowProgress
from gp_modulation.experiments.registry import run_settings
from gp_modulation.parallel.team import Team
from gp_modulation.report.answer import Answer
from gp_modulation.report.contents import Contents, Equations, Member, Table
from gp_modulation.runs.directory import CHECKPOINTS, RunDirectory
from gp_modulation.runs.experiment import Record

_SOURCE = (
    "The experiment follows John A. Bullinaria, “Evolving Efficient Learning Algorithms for Binary "
    "Mappings”. That is “the paper” on this page."
)
_TERMS = {
    "mapping": "A table of binary input patterns, each with the binary outputs to be learnt.",
    "SSE, CE": (
        "The two costs that backpropagation can descend. With squared error (SSE) the error signal "
        "of an output o with the target t is (t − o)·o·(1 − o). With cross-entropy (CE) it is "
        "t − o."
    ),
    "year, age": (
        "In a year each network trains for a fixed number of passes through the patterns. Then "
        "some die, and children of the others take their place. A network's age is its years of "
        "training. A child inherits genes, and no weights."
    ),
    "gene": (
        "A number that a network inherits and that sets how it learns, such as a learning rate η. "
        "A gene that is held does not evolve."
    ),
    "spo1": (
        "The sigmoid prime offset of the hidden units. It is added to their slope h·(1 − h), so "
        "that a saturated unit still learns."
    ),
    "spo2": (
        "The same for the outputs, added to o·(1 − o). If it grows far beyond 0.25, the slope no "
        "longer matters, and squared error takes the steps of cross-entropy."
    ),
    "toff": (
        "The target offset. The targets 0 and 1 become toff and 1 − toff, which keeps the outputs "
        "from saturating."
    ),
    "neutral": "A gene that nothing reads. It shows how far chance alone moves a gene.",
    "error": "An output that is more than 0.2 from its target.",
    "solving age": (
        "The age by which half of the networks have been free of errors, when the evolved genes "
        f"are trained from new weights. Lower is better, and training stops at {LAST_AGE}."
    ),
    "stuck share": (
        f"Of the outputs that are still wrong at age {LAST_AGE}, the share that is wrong by over "
        "0.99. There squared error has almost no slope left to learn from."
    ),
}
_SHOWN_AGES = (1, 2, 5, 10, 20, LAST_AGE)


def _stuck(result: Record) -> str:
    return "no errors" if result["stuck_share"] is None else f"{result['stuck_share']:.0%}"


def _measures(run: RunDirectory, team: Team) -> Record | None:
    """The result or, until there is one, the measures of the newest checkpoint with its `year`."""
    return run.result() or (measure_run(run, team, {})[1] if run.steps_in(CHECKPOINTS) else None)


def _answer(settings: BackpropSettings, result: Record) -> Answer:
    found = answer(settings, result)
    if "year" not in result:
        return found
    return found._replace(verdict=f"Not finished: this is year {result['year']:,}. {found.verdict}")


def _summary(settings: BackpropSettings, result: Record) -> Contents:
    tables = [_measures_table(result), _ages_table(result), _genes_table(settings, result)]
    return Contents(_answer(settings, result), tables=tables, terms=_TERMS, source=_SOURCE)


def _measures_table(result: Record) -> Table:
    rows = [["solving age", age_text(result["solving_age"])]]
    for name, age in result["solving_age_without"].items():
        use = {True: ", so it is unused", False: ", so it is needed", None: ""}
        rows.append([f"solving age without {name}", age_text(age) + use[result["unused"][name]]])
    note = (
        "The population's genes are trained from new weights. The solving age is when half of the "
        "networks have been free of errors. An offset is unused if setting it to 0 costs at most "
        "a year."
    )
    return Table("How fast they learn", (), [*rows, ["stuck share", _stuck(result)]], note)


def _ages_table(result: Record) -> Table:
    errors, solved = result["errors_by_age"], result["solved_by_age"]
    rows = [[age, f"{errors[age - 1]:g}", f"{solved[age - 1]:.0%}"] for age in _SHOWN_AGES]
    return Table("Errors by age", ["age", "median errors", "networks that have solved it"], rows)


def _genes_table(settings: BackpropSettings, result: Record) -> Table:
    held, genes = settings.learning.held, result["genes"]
    rows = [
        [gene.name, f"{genes[gene.name]:.3g}" + " (held)" * (gene.name in held), gene.meaning]
        for gene in GENES
    ]
    note = "Each is the median over the population."
    return Table("The evolved genes", ["gene", "value", "meaning"], rows, note)


def run_contents(run: RunDirectory, team: Team) -> Contents:
    result = _measures(run, team)
    if result is None:
        return Contents()
    return _summary(run_settings(run), result)._replace(figures=run_figures(run))


def study_contents(
    conditions: dict[str, list[RunDirectory]], team: Team, progress: ShowProgress
) -> Contents:
    runs = [(name, run) for name, own in conditions.items() for run in own]
    members: dict[Path, Member] = {}
    finished: dict[str, list[Record]] = {}
    for done, (name, run) in enumerate(runs, 1):
        if result := _measures(run, team):
            settings = run_settings(run)
            members[run.path] = Member(_cells(settings, result), _summary(settings, result))
            if "year" not in result:
                finished.setdefault(name, []).append(result | {"settings": settings})
        progress(done, len(runs), run.path.name)
    unfinished = len(members) - sum(map(len, finished.values()))
    note = f"The figures include the newest population of each unfinished run, {unfinished} in all."
    return Contents(
        _study_answer(finished) if finished else None,
        members=members,
        tables=[_conditions_table(finished)],
        figures=study_figures(conditions),
        on_figures=note if unfinished else "",
        terms=_TERMS,
        source=_SOURCE,
    )


def _cells(settings: BackpropSettings, result: Record) -> dict[str, Any]:
    evolved = [name for name in OFFSETS if name not in settings.learning.held]
    return {
        "solving age": age_text(result["solving_age"]),
        "stuck share": _stuck(result),
        **{name: f"{result['genes'][name]:.3g}" for name in evolved},
        "error signal": Equations(answer(settings, result).formulas),
    }


def _median_age(results: list[Record]) -> float:
    """Infinite if half of the runs or more have no solving age."""
    return median(result["solving_age"] or float("inf") for result in results)


def _solved(results: list[Record]) -> str:
    return f"{sum(result['solving_age'] is not None for result in results)} of {len(results)}"


def _conditions_table(finished: dict[str, list[Record]]) -> Table:
    rows = [
        [
            condition_title(name),
            own[0]["settings"].condition,
            _solved(own),
            age_text(_median_age(own)),
        ]
        for name, own in finished.items()
    ]
    headings = "condition", "in words", "runs that learn the mapping", "median solving age"
    return Table("The conditions", headings, rows, "Only finished runs count.")


def _study_answer(finished: dict[str, list[Record]]) -> Answer:
    results = [result for own in finished.values() for result in own]
    verdict = (
        f"In {_solved(results)} finished runs, half of the evolved networks learn the mapping "
        f"within {LAST_AGE} years of training."
    )
    lowest = min(map(_median_age, finished.values()))
    if lowest <= LAST_AGE:
        fastest = [condition_title(n) for n, own in finished.items() if _median_age(own) == lowest]
        verdict += (
            f" The lowest median solving age is {lowest:g}, with {' and with '.join(fastest)}."
            if len(finished) > 1
            else f" The median solving age is {lowest:g}."
        )
    learners = [(result["settings"], result["genes"]) for result in results]
    free = [
        (s, g) for s, g in learners if s.learning.cost == "sse" and "spo2" not in s.learning.held
    ]
    turned = sum(bool(on_cross_entropy(*learner)) for learner in free)
    remark = (
        f"Squared error has turned into cross-entropy in {turned} of the {len(free)} runs in which "
        "it could, by evolving a large offset spo2."
    )
    return Answer("", verdict, (), (), [remark] if free else [])
