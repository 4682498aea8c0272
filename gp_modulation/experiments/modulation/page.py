"""What the page holds for a run, and for a study, of the first experiment."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from gp_modulation.common.callers import tell_progress
from gp_modulation.experiments.modulation import rule_figures
from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME
from gp_modulation.experiments.modulation.experiment import GOOD_GAP
from gp_modulation.experiments.modulation.invasions import invasions_figure
from gp_modulation.experiments.modulation.settings import describe_task
from gp_modulation.experiments.modulation.study_figures import (
    METHODS,
    gaps_figure,
    good_share,
    onsets_figure,
)
from gp_modulation.experiments.programs.entries import EVALUATION_REPLICAS
from gp_modulation.experiments.programs.parts import curve_figures, parts_tables
from gp_modulation.experiments.programs.slider import slider_data
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.printers import infix
from gp_modulation.language.program import rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.lesions import TRAITS, lesion
from gp_modulation.perceptron.analysis.onsets import ORDERS, Census, order
from gp_modulation.perceptron.analysis.statistics import surprise_leads
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.report import history
from gp_modulation.report.contents import Contents, Table
from gp_modulation.report.figures import (
    thinned,
)
from gp_modulation.report.terminal import gap_cell, with_error
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.search.simplify import simplify


def census_of(run: StoredRun) -> Census:
    return Census(run.generations, lambda g: run.load(g).forest, run.scorer, run.settings.seed)


def run_contents(directory: RunDirectory, team: Team) -> Contents:
    run = StoredRun(directory, team)
    if not run.history:
        return Contents()
    best, evaluator, task = run.best(), run.scorer, run.settings.longest_task
    settings, baseline = run.settings, run.settings.baseline_name
    key = derive_key(run.settings.seed, "report")
    (score,) = evaluator.scores([best], key, evaluator.affordable(EVALUATION_REPLICAS))
    held_out = run.result or score.figures()
    tell_progress("hiding inputs from the best rule")
    (lesions,), short = lesion([best], evaluator, key), simplify(best, evaluator).program
    facts = [
        ("task", settings.task_text),
        ("fitness, held out", with_error(held_out["fitness"], held_out["standard_error"])),
        (f"gap to {baseline}", gap_cell(held_out)),
        ("uses", " and ".join(filter(lesions.uses, TRAITS)) or "neither surprise nor performance"),
        (f"F, {len(best)} nodes", infix(rounded(best, 4))),
        (f"simplified, {len(short)} nodes", infix(short)),
    ]
    facts += [("caution", caveat) for caveat in settings.caveats([held_out])]
    if settings.mixture:
        facts.append(("pictures of F and recovery", describe_task(task)))
    figures = [rule_figures.modulation_figure(best, task)]
    if run.result and "front" in run.result:
        recommended = run.result["recommended"]
        facts.append((f"recommended, {recommended['size']} nodes", recommended["infix"]))
        figures.append(history.front_figure(run.result, baseline, settings.final.within))
    if line := verdict(run.result or {}):
        facts.append(("beyond its training", line))
    facts += [("where", text) for text in run.settings.language.define]
    if run.generations:
        tell_progress("hiding inputs from the programs of each generation")
        populations = run.populations(thinned(run.generations, history.MOST_GENERATIONS))
        figures += [history.symbols_figure(populations), invasions_figure(census_of(run))]
    else:
        facts.append(("not shown", "Fig. 2 needs the populations, which this run did not store"))
    bound = {baseline: held_out["fitness"] / (1 + held_out["gap"])}
    figures.append(history.progress_figure(run.history, bound))
    evaluators = (Evaluator(part.task, team) for part in settings.parts)
    curves = [rule_figures.learning_curves(best, one, key) for one in evaluators]
    figures += curve_figures(settings, curves, ERROR_AGAINST_TIME)
    if task.units == 1:
        tell_progress("following the best rule through a change of teacher")
        figures.append(rule_figures.recovery_figure(recovery(best, task, key, team)))
    title = "The best rule" if run.result else "The best rule so far"
    slider = slider_data(run, key, partial(rule_figures.modulation_portraits, task=task))
    return Contents(
        [Table(title, (), facts), *parts_tables(settings, held_out, run.result)], figures, slider
    )


def study_contents(
    conditions: dict[str, list[RunDirectory]], team: Team, watch: Callable[[int, int, str], None]
) -> Contents:
    members = [(name, run) for name, runs in conditions.items() for run in runs if run.result()]
    rows: dict[str, list[Record]] = {}
    for done, (name, directory) in enumerate(members, 1):
        run = StoredRun(directory, team)
        row = {"condition": name or "all runs", "seed": run.settings.seed, **(run.result or {})}
        census = census_of(run)
        for method, threshold in METHODS.items():
            row[method] = census.onsets(threshold) if run.generations else None
        rows.setdefault(row["condition"], []).append(row)
        watch(done, len(members), directory.path.name)
    if not rows:
        return Contents()
    good = [(name, str(good_share(runs))) for name, runs in rows.items()]
    tables = [Table(f"Good runs, within {GOOD_GAP:.0%}", (), good), _order_table(rows)]
    return Contents(tables, [gaps_figure(rows), onsets_figure(rows)])


def _order_table(rows: dict[str, list[Record]]) -> Table:
    lines = []
    for name, runs in rows.items():
        for method in METHODS:
            for outcome, good in (("good", True), ("stalled", False)):
                orders = [order(run[method]) for run in runs if run["good"] == good and run[method]]
                if not orders:
                    continue
                counts, leads = Counter(orders), surprise_leads(orders)
                test = f"{leads}, p = {leads.p_value:.2g}" if leads.total else ""
                lines.append((name, method, outcome, *(counts[o] for o in ORDERS), test))
    headings = ("condition", "by", "runs", *ORDERS, "surprise leads, exact test")
    return Table("The order of onsets", headings, lines)
