"""The figures of a study of the first experiment."""

from collections import defaultdict
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.evolution.evidence import Outcome
from gp_modulation.language.program import Program
from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS
from gp_modulation.perceptron.analysis.statistics import Proportion
from gp_modulation.perceptron.pages.invasions import TRAITS_EXPLAINED
from gp_modulation.perceptron.pages.profiles import (
    EXPLANATION,
    FIELDS,
    HEADINGS,
    frame_steps,
    profiles_of,
)
from gp_modulation.perceptron.result import GOOD_GAP
from gp_modulation.perceptron.task import Task
from gp_modulation.report.dots import Group, dot_rows, mark_level, naming_note
from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    SMALL,
    ReportFigure,
    columns_of,
    looks,
    new_figure,
    paper_style,
)
from gp_modulation.report.labels import add_legend, legend_text, name_points
from gp_modulation.report.program_figures import outcome_columns
from gp_modulation.report.scales import scale_gaps

METHODS = {"lesion": THRESHOLD, "count": None}
_METHOD_TITLES = {"lesion": "By lesion", "count": "By the paper's count"}
_AGES = ("Young students, after N examples", "Old students, at the end of life")
_OUTCOMES = {
    True: {"label": "good run", "marker": "o", "color": COLOURS[0]},
    False: {"label": "stalled run", "marker": "s", "color": COLOURS[1]},
}
_MOST_THIN_LINES = 60


class Onsets(NamedTuple):
    """When the traits took hold in one finished run."""

    condition: str
    seed: int
    good: bool
    by_method: dict[str, dict[str, int | None]]
    """For each of `METHODS`, each trait's generation."""


def good_share(runs: Sequence[Outcome]) -> Proportion:
    return Proportion(sum(bool(run.result.good) for run in runs), len(runs))


@paper_style()
def modulations_figure(rules: dict[str, list[tuple[Program, Task]]]) -> ReportFigure:
    """F overlaid by condition, from each run's rule and task."""
    rules = {name: runs for name, runs in rules.items() if runs}
    shows_runs = sum(map(len, rules.values())) <= _MOST_THIN_LINES
    figure, panels = new_figure(1, 2, 3.8, sharex=True, sharey=True)
    entries, medians, rows = [], [], []
    for (name, runs), look in zip(rules.items(), looks(), strict=False):
        steps = []
        for number, (program, task) in enumerate(runs, 1):
            ages = [min(task.dimension, task.examples), task.examples]
            found = profiles_of(program, task, ages)
            steps.append(found.steps)
            for age, length, *curves in zip(ages, *found, found.steps, strict=True):
                points = zip(FIELDS, *curves, strict=True)
                rows += [(name, number, age, length, *point) for point in points]
        medians.append(np.ma.median(np.ma.masked_invalid(steps), axis=0).filled(np.nan))
        for axes, own, median in zip(panels, np.swapaxes(steps, 0, 1), medians[-1], strict=True):
            if shows_runs and len(runs) > 1:
                axes.plot(FIELDS, own.T, color=look["color"], linewidth=0.4, alpha=0.45)
            (line,) = axes.plot(FIELDS, median, linewidth=1.4, zorder=3, **look)
        entries.append((line, legend_text(name or "all runs")))
    for axes, title in zip(panels, _AGES, strict=True):
        axes.set_title(title)
    frame_steps(panels, np.reshape(medians, (-1, len(FIELDS))))
    add_legend(figure, entries)
    caption = (
        "A thick line is the median of one condition's rules"
        f"{', and a thin line is the rule of one run' if shows_runs else ''}. {EXPLANATION} "
        "N is the number of inputs. Old students are hardly ever confidently wrong, so evolution "
        "leaves the far left of their curves free."
    )
    columns = columns_of(("condition", "run", *HEADINGS), rows)
    return ReportFigure("modulations", "What the rules do", caption, figure, columns)


@paper_style()
def gaps_figure(rows: dict[str, list[Outcome]]) -> ReportFigure:
    groups = [
        Group(name, [f"seed {run.seed}" for run in runs], f"good: {good_share(runs)}")
        for name, runs in rows.items()
    ]
    figure, (axes,), heights = dot_rows(groups)
    runs, places = [run for own in rows.values() for run in own], np.concatenate(heights)
    columns = outcome_columns(runs)
    gaps, errors = np.array(columns["gap"], float), np.array(columns["gap_error"], float)
    for good, style in _OUTCOMES.items():
        if (own := np.array(columns["good"]) == good).any():
            axes.errorbar(gaps[own], places[own], xerr=errors[own], linestyle="", **style)
    for levels in heights:
        mark_level(axes, 0, levels, color="black", label="the bound")
        mark_level(
            axes, GOOD_GAP, levels, color=GREY, ls="dashed", label=f"{GOOD_GAP:.0%} above it"
        )
    scale_gaps(axes, "x", [GOOD_GAP, *gaps], "cost above the bound")
    add_legend(figure)
    caption = (
        "A dot is the best rule of one run. Its gap is how much more it costs than the bound, "
        "which is theory's optimum, in lives that the search never saw. A bar is one standard "
        f"error. A run is good if its gap is within {GOOD_GAP:.0%}, and has stalled otherwise."
    )
    return ReportFigure("gaps", "Every run's gap", caption + naming_note(groups), figure, columns)


@paper_style()
def onsets_figure(runs: Sequence[Onsets]) -> ReportFigure:
    conditions = list(dict.fromkeys(run.condition for run in runs))
    columns = {key: [getattr(run, key) for run in runs] for key in ("condition", "seed", "good")}
    columns |= {
        f"{t} by {m}": [run.by_method[m][t] for run in runs] for m in METHODS for t in TRAITS
    }
    last = max(
        (run.by_method[m][t] or 0 for run in runs for m in METHODS for t in TRAITS), default=0
    )
    figure, panels = new_figure(1, 2, 5.2)
    never = 4 * last + 10
    for axes, method in zip(panels, METHODS, strict=True):
        _frame_onsets(axes, last, never)
        axes.set_title(_METHOD_TITLES[method])
    entries = [(panels[0].plot([], ls="", **s)[0], s["label"]) for s in _OUTCOMES.values()]
    letters = dict(zip(conditions, ascii_uppercase, strict=False))
    if not 1 < len(conditions) <= len(ascii_uppercase):
        letters = {}
    for name, letter in letters.items():
        entries.append((panels[0].plot([], ls="")[0], legend_text(f"{letter}: {name}")))
    add_legend(figure, entries)
    for axes, method in zip(panels, METHODS, strict=True):
        points = defaultdict(list)
        for run in runs:
            x, y = (never if at is None else at for at in run.by_method[method].values())
            points[x, y].append(run)
        _draw_onsets(axes, points, letters)
    caption = (
        f"{TRAITS_EXPLAINED} Above the diagonal, surprise came first. A run is good if it ends "
        f"within {GOOD_GAP:.0%} of the bound. Where there is room, a marker is named by its seed"
        f"{', after the letter of its condition' if letters else ''}. A larger one holds more runs."
    )
    return ReportFigure("onsets", "Which came first", caption, figure, columns)


def _frame_onsets(axes: Any, last: int, never: int) -> None:
    rounds = (1, 3, 10, 30, 100, 300) if last < 1000 else [10**power for power in range(10)]
    ticks = [0, *(tick for tick in rounds if tick <= last + 2)]
    axes.plot([0, never], [0, never], color=GREY, linewidth=0.5, zorder=0)
    axes.set_xscale("symlog", linthresh=2)
    axes.set_yscale("symlog", linthresh=2)
    axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([*ticks, never], [*map(str, ticks), "never"], size=SMALL)
    axes.set(xlim=(-0.4, 2.5 * never), xlabel="generation in which surprise takes hold")
    axes.set(ylim=(-0.4, 2.5 * never), ylabel="generation in which\nperformance takes hold")


def _draw_onsets(
    axes: Any, points: dict[tuple[int, int], list[Onsets]], letters: dict[str, str]
) -> None:
    names = []
    for (x, y), runs in points.items():
        for good, style in _OUTCOMES.items():
            if count := sum(run.good == good for run in runs):
                size = _marker_size(count)
                axes.plot(x, y, markersize=size, alpha=0.6, markeredgewidth=0, **style)
        seeds = [f"{letters.get(run.condition, '')}{run.seed}" for run in runs]
        name = ", ".join(seeds) if len(seeds) <= 3 else f"{len(runs)} runs"
        names.append((x, y, _marker_size(len(runs)) / 2, name))
    name_points(axes, names)


def _marker_size(count: int) -> float:
    return min(16, 4 * count**0.5)
