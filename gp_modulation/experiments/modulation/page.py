"""What the page holds for a run, and for a study, of the first experiment."""

from collections import Counter
from functools import partial

from gp_modulation.common.callers import tell_progress
from gp_modulation.experiments.conditions import condition_title
from gp_modulation.experiments.kind import ShowProgress
from gp_modulation.experiments.modulation import rule_figures, study_figures
from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME
from gp_modulation.experiments.modulation.experiment import GOOD_GAP
from gp_modulation.experiments.modulation.invasions import invasions_figure
from gp_modulation.experiments.modulation.settings import describe_task
from gp_modulation.experiments.modulation.study_figures import METHODS, good_share
from gp_modulation.experiments.modulation.terms import SOURCE, terms
from gp_modulation.experiments.programs.page import (
    ProgramPage,
    held_out,
    held_out_replicas,
    result_so_far,
)
from gp_modulation.experiments.programs.parts import curve_figures
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.study_page import StudyPage, begun_runs
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS, lesion
from gp_modulation.perceptron.analysis.onsets import ORDERS, Census, order
from gp_modulation.perceptron.analysis.statistics import surprise_leads
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.report import history
from gp_modulation.report.contents import Contents, Table
from gp_modulation.report.figures import ReportFigure, thinned
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record

_HIDDEN = {"surprise": "the label σ_B", "performance": "the length of J"}


def census_of(run: StoredRun) -> Census:
    return Census(run.generations, lambda g: run.load(g).forest, run.scorer, run.settings.seed)


def _page_of(run: StoredRun) -> ProgramPage:
    if run.result:
        return ProgramPage(run, run.result, {})
    (hebb,) = held_out(run, [perceptron_rule("hebb")])
    bound = run.scorer.baseline_score(run.report_key, held_out_replicas(run)).figures()
    rivals = {"hebb": hebb, "bound": {"name": run.settings.baseline_name, **bound}}
    return ProgramPage(run, result_so_far(run) | rivals, {})


def run_contents(directory: RunDirectory, team: Team) -> Contents:
    run = StoredRun(directory, team)
    if not run.history:
        return Contents()
    page, task = _page_of(run), run.settings.longest_task
    contents = page.with_slider(partial(rule_figures.modulation_portraits, task=task))
    notes = [f"Where a figure shows one evolved rule, it is the {page.name} one."]
    if run.settings.mixture:
        notes.append(f"F and the recovery are drawn for one part: {describe_task(task)}.")
    if not run.generations:
        notes.append("The paper's Fig. 2 needs the populations, which this run did not store.")
    elif history.restarts_in(run.history):
        notes.append(
            "The search restarted, and each start loses the traits and finds them anew. So an "
            "onset tells of the population at that time, and need not be that of the winner."
        )
    return contents._replace(
        tables=[*contents.tables, _traits_table(page)],
        figures=[*_figures_of_rule(page, team), *_figures_of_search(page)],
        on_figures=" ".join(notes),
        terms=terms(run.settings),
        source=SOURCE,
    )


def _traits_table(page: ProgramPage) -> Table:
    tell_progress(f"hiding inputs from the {page.name} rule")
    (found,) = lesion([page.program], page.run.scorer, page.run.report_key)
    ratios = found.surprise_ratio, found.performance_ratio
    rows = [
        [trait, "yes" if found.uses(trait) else "no", f"{ratio - 1:+.1%} without {_HIDDEN[trait]}"]
        for trait, ratio in zip(TRAITS, ratios, strict=True)
    ]
    note = (
        "Surprise is knowing whether the student was wrong, and performance is knowing how well it "
        f"is doing. The {page.name} rule uses one if its cost rises by more than {THRESHOLD:.0%} "
        "when that is hidden from it."
    )
    return Table("What the rule senses", ["trait", "used", "change in cost"], rows, note)


def _figures_of_rule(page: ProgramPage, team: Team) -> list[ReportFigure]:
    settings, rule, key = page.run.settings, page.program, page.run.report_key
    task, evaluators = settings.longest_task, (Evaluator(p.task, team) for p in settings.parts)
    curves = [rule_figures.learning_curves(rule, evaluator, key) for evaluator in evaluators]
    figures = [rule_figures.modulation_figure(rule, task)]
    figures += curve_figures(settings, curves, ERROR_AGAINST_TIME)
    if task.units == 1:
        tell_progress(f"following the {page.name} rule through a change of teacher")
        figures.append(rule_figures.recovery_figure(recovery(rule, task, key, team)))
    return figures


def _figures_of_search(page: ProgramPage) -> list[ReportFigure]:
    run, bound = page.run, page.result["bound"]
    figures = page.search_figures({bound["name"]: bound["fitness"]})
    if run.generations:
        tell_progress("hiding inputs from the programs of each generation")
        populations = run.populations(thinned(run.generations, history.MOST_GENERATIONS))
        figures.append(history.symbols_figure(populations, run.history))
        figures.append(invasions_figure(census_of(run), run.history))
    return figures


def study_contents(
    conditions: dict[str, list[RunDirectory]], team: Team, progress: ShowProgress
) -> Contents:
    study = StudyPage()
    for condition, run in begun_runs(conditions, team, progress):
        page, census = _page_of(run), census_of(run) if run.result else None
        onsets = {
            method: census.onsets(threshold) if census and run.generations else None
            for method, threshold in METHODS.items()
        }
        summary = page.summary._replace(terms=terms(run.settings), source=SOURCE)
        study.add(
            condition, page, summary, rule=(page.program, run.settings.longest_task), **onsets
        )
    contents, rows = study.contents, study.finished
    if not rows:
        return contents
    good = f"a gap to the bound of at most {GOOD_GAP:.0%}"
    share = good_share(study.results)
    note = f"A run is good if its best rule has {good}. Only finished runs count."
    rules = {name: [row["rule"] for row in own] for name, own in rows.items()}
    return contents._replace(
        answer=study.answer(f"Of the finished runs, {share.count} of {share.total} reach {good}."),
        tables=[study.conditions_table(lambda own: str(good_share(own)), note), _order_table(rows)],
        figures=[
            study_figures.modulations_figure(rules),
            study_figures.gaps_figure(rows),
            study_figures.onsets_figure(rows),
        ],
    )


def _order_table(rows: dict[str, list[Record]]) -> Table:
    lines = []
    for name, runs in rows.items():
        for method in METHODS:
            for outcome, good in (("good", True), ("stalled", False)):
                orders = [order(run[method]) for run in runs if run["good"] == good and run[method]]
                if not orders:
                    continue
                counts, leads = Counter(orders), surprise_leads(orders)
                found = ", ".join(f"{one}: {counts[one]}" for one in ORDERS if counts[one])
                test = f"{leads}, p = {leads.p_value:.2g}" if leads.total else ""
                lines.append((condition_title(name), outcome, method, found, test))
    note = (
        "Which trait took hold of the population first. The test by lesion finds a trait however "
        "it is spelt, and the paper's count looks for the branches σ_B·h and J·J. The last column "
        "takes the runs that gained both at different times, with an exact test against a fair "
        "coin."
    )
    headings = "condition", "runs", "tested by", "order, and how many runs", "surprise came first"
    return Table("The order of onsets", headings, lines, note)
