"""What the page holds for a run, and for a study, of a problem."""

from functools import partial
from itertools import islice

from gp_modulation.experiments.kind import ShowProgress
from gp_modulation.experiments.problem import figures
from gp_modulation.experiments.problem.experiment import GOOD_GAP
from gp_modulation.experiments.problem.lesions import lesions
from gp_modulation.experiments.problem.settings import ProblemSettings
from gp_modulation.experiments.programs.page import (
    ProgramPage,
    held_out,
    held_out_replicas,
    result_so_far,
)
from gp_modulation.experiments.programs.parts import curve_figures
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.study_page import StudyPage, begun_runs
from gp_modulation.experiments.programs.terms import search_terms
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Contents
from gp_modulation.report.curves import Curve
from gp_modulation.report.figures import ReportFigure
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record

_MOST_KNOWN_CURVES = 6
_SOURCE = (
    "The idea is that of Nestor Caticha and Juan Pablo Neirotti, “The evolution of learning "
    "systems: to Bayes or not to be”, with this problem's learner in the place of their perceptron."
)
_COSTS = {
    "integrated": "the sum of age × loss over a life, so that late losses weigh most",
    "mean": "the mean loss over a life",
    "final": "the loss at the end of a life",
}
_GOOD = f"a gap of at most {GOOD_GAP:.0%}, or of at most its own standard error"


def _terms(settings: ProblemSettings) -> dict[str, str]:
    cost = ", or ".join(dict.fromkeys(_COSTS[part.task.objective] for part in settings.parts))
    inputs = (
        f"{rule} may read {', '.join(names) or 'nothing'}."
        for rule, names in settings.traced.description.rules.items()
    )
    terms = {
        "rule, program": (
            "A rule is a hole in the learner, which evolution fills with a formula. A program is "
            "one formula for each rule."
        ),
        "inputs": f"What a rule's formula may read. {' '.join(inputs)}",
        "loss": "What the problem's `step` returns for an example. The age counts the examples.",
        "cost": f"Here {cost}. Lower is better. Files hold the fitness, which is minus the cost.",
    }
    if settings.baseline_name:
        terms["gap"] = (
            f"How much a cost exceeds that of the known program '{settings.baseline_name}' on the "
            f"same replicas. A run is good if its best program has {_GOOD}."
        )
    return terms | search_terms(settings)


def _page_of(run: StoredRun) -> ProgramPage:
    known = run.settings.known
    if run.result:
        return ProgramPage(run, run.result, known)
    rivals = dict(zip(known, held_out(run, known.values()), strict=True)) if known else {}
    return ProgramPage(run, result_so_far(run) | {"known": rivals}, known)


def run_contents(directory: RunDirectory, team: Team) -> Contents:
    run = StoredRun(directory, team)
    if not run.history:
        return Contents()
    page = _page_of(run)
    portray = partial(figures.loss_portraits, scorer=run.scorer, key=run.report_key)
    return page.with_slider(portray)._replace(
        figures=_figures(page),
        on_figures=f"Where a figure shows one evolved program, it is the {page.name} one.",
        terms=_terms(run.settings),
        source=_SOURCE,
    )


def _figures(page: ProgramPage) -> list[ReportFigure]:
    run, settings, scorer = page.run, page.run.settings, page.run.scorer
    baseline = dict(islice(settings.known.items(), 1))
    shown = {"evolved": page.program} | dict(islice(settings.known.items(), _MOST_KNOWN_CURVES))
    scores = scorer.scores(list(shown.values()), run.report_key, held_out_replicas(run))
    by_part = zip(*(score.parts or [score] for score in scores), strict=True)
    curves = [list(map(Curve.simulated, shown, part)) for part in by_part]
    drawn = [
        figures.rules_figure({page.name: page.program} | baseline, scorer),
        *curve_figures(settings, curves, figures.LOSS_AGAINST_AGE),
        figures.lesions_figure(lesions(page.program, scorer, settings.seed)),
        *page.search_figures({name: page.result["known"][name]["fitness"] for name in baseline}),
    ]
    return list(filter(None, drawn))


def _good_runs(results: list[Record]) -> str:
    verdicts = [result["good"] for result in results if result["good"] is not None]
    return f"{sum(verdicts)} of {len(verdicts)}" if verdicts else ""


def study_contents(
    conditions: dict[str, list[RunDirectory]], team: Team, progress: ShowProgress
) -> Contents:
    study = StudyPage()
    for condition, run in begun_runs(conditions, team, progress):
        page = _page_of(run)
        study.add(
            condition, page, page.summary._replace(terms=_terms(run.settings), source=_SOURCE)
        )
    if not study.finished:
        return study.contents
    opening = "The problem has no known program to compare with."
    note = "Each figure is of a finished run's best program."
    if good := _good_runs(study.results):
        opening = f"Of the finished runs, {good} match or beat the problem's first known program."
        note += f" The run is good if that has {_GOOD}."
    return study.contents._replace(
        answer=study.answer(opening),
        tables=[study.conditions_table(_good_runs, note)],
        figures=[figures.costs_figure(study.finished)],
    )
