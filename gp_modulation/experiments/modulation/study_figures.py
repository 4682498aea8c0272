"""The figures of a study of the first experiment."""

from collections import Counter

import numpy as np
from matplotlib.ticker import PercentFormatter

from gp_modulation.experiments.modulation.experiment import GOOD_GAP
from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS
from gp_modulation.perceptron.analysis.statistics import Proportion
from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    ReportFigure,
    new_figure,
    plain,
)
from gp_modulation.runs.experiment import Record

METHODS = {"lesion": THRESHOLD, "count": None}


def good_share(runs: list[Record]) -> Proportion:
    return Proportion(sum(run["good"] for run in runs), len(runs))


def gaps_figure(rows: dict[str, list[Record]]) -> ReportFigure:
    figure, (gaps, shares) = new_figure(2, sharey=True, width_ratios=(2, 1))
    figure.set_figheight(min(40, 1.6 + 0.9 * len(rows)))
    for level, runs in enumerate(rows.values()):
        spread = level + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
        errors = np.array([run["gap_error"] for run in runs], float)
        gaps.errorbar(
            [r["gap"] for r in runs], spread, xerr=errors, fmt="o", ms=4, color=COLOURS[0]
        )
        good = good_share(runs)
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


def onsets_figure(rows: dict[str, list[Record]]) -> ReportFigure:
    runs = [run for group in rows.values() for run in group if run["lesion"]]
    columns = {key: [run[key] for run in runs] for key in ("condition", "seed", "good")}
    columns |= {f"{t} by {m}": [run[m][t] for run in runs] for m in METHODS for t in TRAITS}
    last = max((run[m][t] or 0 for run in runs for m in METHODS for t in TRAITS), default=0)
    never, ticks = 3 * last + 10, [t for t in (0, 1, 3, 10, 30, 100, 300, 1000) if t <= last + 2]
    figure, panels = new_figure(2)
    figure.set_figheight(4.6)
    for axes, method in zip(panels, METHODS, strict=True):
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
