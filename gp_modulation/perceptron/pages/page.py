"""What the page holds for a run, and for a study, of the first experiment."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product

from gp_modulation.analysis.lesions import Traits
from gp_modulation.common.callers import tell_progress
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.evidence import ALL_RUNS
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.onsets import ORDERS, Census, order
from gp_modulation.perceptron.analysis.statistics import surprise_leads
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.pages import rule_figures, study_figures
from gp_modulation.perceptron.pages.invasions import invasions_figure
from gp_modulation.perceptron.pages.study_figures import METHODS, Onsets, good_share
from gp_modulation.perceptron.settings import ModulationSettings
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.words import describe_task
from gp_modulation.report.contents import Contents, Table
from gp_modulation.report.figures import ReportFigure, thinned
from gp_modulation.report.history import MOST_GENERATIONS, symbols_figure
from gp_modulation.report.pages import Pages
from gp_modulation.report.run_page import curve_figures, full_page, search_figures, traits_in
from gp_modulation.report.study_page import StudyPage
from gp_modulation.report.tables import condition_title
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.search.history import restarts_in


def census_of(run: StoredRun) -> Census:
    return Census(
        run.generations, lambda g: run.population(g).forest, run.scorer, run.settings.seed
    )


def _run_contents(directory: RunDirectory, settings: ModulationSettings, team: Team) -> Contents:
    run, task = StoredRun(directory, settings, team), settings.longest_task
    if not run.history:
        return Contents()
    rule, key = run.answer, run.report_key
    curves = [rule_figures.learning_curves(rule, Evaluator(t, team), key) for t in settings.tasks]
    figures = [rule_figures.modulation_figure(rule, task), *curve_figures(settings, curves)]
    if task.units == 1:
        tell_progress("following the rule through a change of teacher")
        figures.append(rule_figures.recovery_figure(recovery(rule, task, key, team)))
    figures += search_figures(run)
    if run.generations:
        tell_progress("hiding inputs from the programs of each generation")
        shown = thinned(run.generations, MOST_GENERATIONS)
        figures.append(symbols_figure(((g, run.population(g)) for g in shown), run.history))
        figures.append(invasions_figure(census_of(run), run.history))
    portray = partial(rule_figures.modulation_portraits, task=task)
    contents = full_page(run, traits_in(run), figures, portray)
    notes = [contents.on_figures]
    if settings.mixture:
        notes.append(f"F and the recovery are drawn for one part: {describe_task(task)}.")
    if not run.generations:
        notes.append("The paper's Fig. 2 needs the populations, which this run did not store.")
    elif restarts_in(run.history):
        notes.append(
            "The search restarted, so an onset tells of the population at that time, and need not "
            "be that of the winner's own line."
        )
    return contents._replace(on_figures=" ".join(notes))


def _study_contents(
    runs: Iterable[tuple[str, RunDirectory, ModulationSettings]], team: Team
) -> Contents:
    study, onsets, rules = StudyPage(team), [], dict[str, list[tuple[Program, Task]]]()
    for condition, directory, settings in runs:
        run, name = StoredRun(directory, settings, team), condition or ALL_RUNS
        study.add(condition, run)
        if run.is_finished:
            rules.setdefault(name, []).append((run.answer, settings.longest_task))
        if run.is_finished and run.generations:
            census = census_of(run)
            found = {method: census.onsets(threshold) for method, threshold in METHODS.items()}
            onsets.append(Onsets(name, settings.seed, bool(run.result.good), found))
    contents = study.contents(lambda outcomes: str(good_share(outcomes)))
    if not study.finished:
        return contents
    figures = [
        *contents.figures,
        study_figures.modulations_figure(rules),
        study_figures.gaps_figure(study.finished),
        study_figures.onsets_figure(onsets),
    ]
    return contents._replace(tables=[*contents.tables, _order_table(onsets)], figures=figures)


def _order_table(runs: Sequence[Onsets]) -> Table:
    lines, conditions = [], dict.fromkeys(run.condition for run in runs)
    for name, method, good in product(conditions, METHODS, (True, False)):
        own = (run for run in runs if (run.condition, run.good) == (name, good))
        if orders := [order(run.by_method[method]) for run in own]:
            counts, leads = Counter(orders), surprise_leads(orders)
            found = ", ".join(f"{one}: {counts[one]}" for one in ORDERS if counts[one])
            test = f"{leads}, p = {leads.p_value:.2g}" if leads.total else ""
            lines.append(
                (condition_title(name), "good" if good else "stalled", method, found, test)
            )
    note = (
        "Which trait took hold of the population first. The test by lesion finds a trait however "
        "it is spelt, and the paper's count looks for the branches σ_B·h and J·J. The last column "
        "takes the runs that gained both at different times, with an exact test against a fair "
        "coin."
    )
    headings = "condition", "runs", "tested by", "order, and how many runs", "surprise came first"
    return Table("The order of onsets", headings, lines, note)


def _recovery(entry: Entry, traits: Traits, team: Team) -> ReportFigure:
    assert isinstance(entry.settings, ModulationSettings)
    task, key = entry.settings.longest_task, derive_key(entry.settings.seed, "recovery")
    return rule_figures.recovery_figure(recovery(entry.program, task, key, team))


PAGES = Pages(_run_contents, _study_contents, traits=_recovery)
