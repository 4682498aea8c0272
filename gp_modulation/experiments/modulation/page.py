"""What the page holds for a run, and for a study, of the first experiment."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.ticker import PercentFormatter

from gp_modulation.common.callers import tell_progress
from gp_modulation.experiments.modulation import rule_figures
from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME
from gp_modulation.experiments.modulation.experiment import GOOD_GAP
from gp_modulation.experiments.modulation.invasions import invasions_figure
from gp_modulation.experiments.modulation.settings import describe_task
from gp_modulation.experiments.programs.entries import EVALUATION_REPLICAS
from gp_modulation.experiments.programs.parts import curve_figures, parts_tables
from gp_modulation.experiments.programs.slider import slider_data
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.printers import infix
from gp_modulation.language.program import rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS, lesion
from gp_modulation.perceptron.analysis.onsets import ORDERS, Census, order
from gp_modulation.perceptron.analysis.statistics import Proportion, surprise_leads
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.report import history
from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    Contents,
    ReportFigure,
    Table,
    new_figure,
    plain,
    thinned,
)
from gp_modulation.report.terminal import gap_cell, with_error
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.search.simplify import simplify

_METHODS = {"lesion": THRESHOLD, "count": None}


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
        for method, threshold in _METHODS.items():
            row[method] = census.onsets(threshold) if run.generations else None
        rows.setdefault(row["condition"], []).append(row)
        watch(done, len(members), directory.path.name)
    if not rows:
        return Contents()
    good = [(name, str(_good(runs))) for name, runs in rows.items()]
    tables = [Table(f"Good runs, within {GOOD_GAP:.0%}", (), good), _order_table(rows)]
    return Contents(tables, [_gaps_figure(rows), _onsets_figure(rows)])


def _good(runs: list[Record]) -> Proportion:
    return Proportion(sum(run["good"] for run in runs), len(runs))


def _order_table(rows: dict[str, list[Record]]) -> Table:
    lines = []
    for name, runs in rows.items():
        for method in _METHODS:
            for outcome, good in (("good", True), ("stalled", False)):
                orders = [order(run[method]) for run in runs if run["good"] == good and run[method]]
                if not orders:
                    continue
                counts, leads = Counter(orders), surprise_leads(orders)
                test = f"{leads}, p = {leads.p_value:.2g}" if leads.total else ""
                lines.append((name, method, outcome, *(counts[o] for o in ORDERS), test))
    headings = ("condition", "by", "runs", *ORDERS, "surprise leads, exact test")
    return Table("The order of onsets", headings, lines)


def _gaps_figure(rows: dict[str, list[Record]]) -> ReportFigure:
    figure, (gaps, shares) = new_figure(2, sharey=True, width_ratios=(2, 1))
    figure.set_figheight(min(40, 1.6 + 0.9 * len(rows)))
    for level, runs in enumerate(rows.values()):
        spread = level + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
        errors = np.array([run["gap_error"] for run in runs], float)
        gaps.errorbar(
            [r["gap"] for r in runs], spread, xerr=errors, fmt="o", ms=4, color=COLOURS[0]
        )
        good = _good(runs)
        shares.plot(good.interval, [level, level], color=COLOURS[0])
        shares.plot(good.count / good.total, level, "o", color=COLOURS[0])
    gaps.axvline(GOOD_GAP, color=GREY, linestyle="dashed", linewidth=0.8)
    gaps.set_yticks(range(len(rows)), [plain(name).replace(",", "\n") for name in rows])
    gaps.set(xlabel="gap to the bound", ylim=(len(rows) - 0.5, -0.5))
    shares.set(xlabel="good runs, with 95% interval", xlim=(-0.05, 1.05))
    for axes in (gaps, shares):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    keys = ("condition", "seed", "gap", "gap_error", "fitness", "size", "good")
    columns = {key: [run[key] for runs in rows.values() for run in runs] for key in keys}
    caption = "A dot is a run's best program, held out. Left of the dashed line a run is good."
    return ReportFigure("gaps", "Every run's gap", caption, figure, columns)


def _onsets_figure(rows: dict[str, list[Record]]) -> ReportFigure:
    runs = [run for group in rows.values() for run in group if run["lesion"]]
    columns = {key: [run[key] for run in runs] for key in ("condition", "seed", "good")}
    columns |= {f"{t} by {m}": [run[m][t] for run in runs] for m in _METHODS for t in TRAITS}
    last = max((run[m][t] or 0 for run in runs for m in _METHODS for t in TRAITS), default=0)
    never, ticks = 3 * last + 10, [t for t in (0, 1, 3, 10, 30, 100, 300, 1000) if t <= last + 2]
    figure, panels = new_figure(2)
    figure.set_figheight(4.6)
    for axes, method in zip(panels, _METHODS, strict=True):
        for label, good, marker, colour in (
            ("good", True, "o", COLOURS[0]),
            ("stalled", False, "s", COLOURS[1]),
        ):
            points = Counter(
                tuple(never if run[method][t] is None else run[method][t] for t in TRAITS)
                for run in runs
                if run["good"] == good
            )
            x, y = np.reshape(list(points), (-1, 2)).T
            areas = 25 * np.array(list(points.values()))
            axes.scatter(x, y, areas, colour, marker=marker, alpha=0.6, clip_on=False)
            axes.scatter([], [], 25, colour, marker=marker, alpha=0.6, label=label)
        axes.plot([0, never], [0, never], color=GREY, linewidth=0.5)
        axes.set_xscale("symlog", linthresh=2)
        axes.set_yscale("symlog", linthresh=2)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks([*ticks, never], [*map(str, ticks), "never"])
        axes.set(title=f"by {method}", xlim=(-0.3, 2 * never), ylim=(-0.3, 2 * never))
        axes.set(xlabel="onset of surprise, generation", ylabel="onset of performance, generation")
    panels[0].legend(frameon=False, loc="lower right")
    caption = "Above the diagonal, surprise came first. A marker's area counts the runs on it."
    return ReportFigure("onsets", "Which came first", caption, figure, columns)
