"""Figures for a reader who studies behaviour."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    NORMAL,
    SMALL,
    ReportFigure,
    columns_of,
    new_figure,
    paper_style,
)
from gp_modulation.report.labels import add_legend, name_points, plain, wrapped
from gp_modulation.report.scales import label_linear, label_whole_numbers
from gp_modulation.scoring.score import Measure

_MOST_NAMED = 60
_PANEL = 0.62  # inches


@paper_style()
def subjects_figure(
    rows: Sequence[Mapping[str, Any]], rival: str, has_likelihood: bool, shows_names: bool
) -> ReportFigure:
    """The data is sorted by the figures, so that not even its order tells who is who."""
    rows = sorted((row for row in rows if row["held_out"]), key=lambda row: row["cost"]) or rows
    what = "score" if has_likelihood else "cost"
    theirs, ours = (np.array([row[key] for row in rows]) for key in (f"{rival} cost", "cost"))
    wins = int((ours < theirs).sum())
    if has_likelihood:
        theirs, ours = np.exp(-theirs), np.exp(-ours)
    figure, (axes,) = new_figure(height=3.1)
    low, high = min(theirs.min(), ours.min()), max(theirs.max(), ours.max())
    margin = 0.06 * (high - low) or 0.01
    span = low - margin, high + margin
    axes.plot(span, span, color=GREY, linestyle="dashed", linewidth=0.7)
    axes.plot(theirs, ours, "o", alpha=0.75, markeredgewidth=0)
    axes.set(xlim=span, ylim=span, ylabel=f"{what} under the evolved rule")
    axes.set_xlabel(wrapped(f"{what} under tuned {rival}", 2.8, 2, NORMAL))
    label_linear(axes.xaxis)
    label_linear(axes.yaxis)
    columns = {f"{what} under tuned {rival}": theirs, f"{what} under the evolved rule": ours}
    columns["trials"] = np.array([row["trials"] for row in rows])
    if shows_names:
        names = np.array([row["subject"] for row in rows])
        farthest = np.argsort(-abs(ours - theirs))[:_MOST_NAMED]
        name_points(axes, [(theirs[i], ours[i], 2, wrapped(names[i], 1, 1)) for i in farthest])
        columns = {"subject": names} | columns
    caption = (
        f"A dot is one subject. {'Above' if has_likelihood else 'Below'} the line, the evolved "
        f"rule does better than the best known program, as it does for {wins} of {len(rows)}."
    )
    return ReportFigure("subjects", "Each subject", caption, figure, columns)


@paper_style()
def predictions_figure(bins: Mapping[str, tuple[np.ndarray, Measure]]) -> ReportFigure:
    """For each program, the mean prediction in each bin of trials, and what was observed there."""
    figure, (axes,) = new_figure(height=3.0)
    rows = list[tuple]()
    for (label, (predicted, (observed, errors))), marker in zip(bins.items(), "os", strict=False):
        style = {"fmt": marker, "linewidth": 0.7, "markerfacecolor": "none" if rows else None}
        axes.errorbar(predicted, observed, errors, label=wrapped(label, 2.9, 2), **style)
        rows += [(label, *cells) for cells in zip(predicted, observed, errors, strict=True)]
    span = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
    axes.plot(span, span, color=GREY, linestyle="dashed", linewidth=0.7, zorder=0)
    axes.set(xlim=span, ylim=span, xlabel="predicted", ylabel="observed")
    label_linear(axes.xaxis)
    label_linear(axes.yaxis)
    add_legend(figure)
    caption = (
        "The scored trials are sorted by the prediction, and cut into bins of equal size. A point "
        "is the mean prediction in a bin against the mean of what was observed, with one standard "
        "error. True predictions lie on the line, and telling ones lie far apart."
    )
    columns = columns_of(("program", "predicted", "observed", "standard error"), rows)
    return ReportFigure("predictions", "Predicted against observed", caption, figure, columns)


@paper_style()
def session_figure(
    outcomes: Mapping[str, np.ndarray], panels: Mapping[str, np.ndarray], whose: str
) -> ReportFigure:
    """The outcomes share a panel. Each of the others has a column for each use of its rule."""
    figure, (top, *others) = new_figure(
        1,
        1 + len(panels),
        0.9 + _PANEL * len(panels) + 0.35,
        sharex=True,
        height_ratios=[1.5] + [1] * len(panels),
    )
    trials = np.arange(1, len(next(iter(outcomes.values()))) + 1)
    columns: dict[str, Any] = {"trial": trials, **outcomes}
    for name, values in outcomes.items():
        look = {"marker": ".", "linestyle": "none", "color": "black", "markersize": 2}
        top.plot(
            trials, values, label=name, **(look if name == "observed" else {"color": COLOURS[2]})
        )
    for axes, (name, values) in zip(others, panels.items(), strict=True):
        is_common = (values == values[:, :1]).all()
        for use, own in enumerate(values.T[: 1 if is_common else len(COLOURS)], 1):
            label = None if is_common else f"element {use}"
            look = {"color": GREY, "drawstyle": "steps-mid"} if is_common else {}
            axes.plot(trials, own, label=label, linewidth=0.8, **look)
            columns[name if is_common else f"{name}, {label}"] = own
        axes.set_ylabel(wrapped(name, _PANEL, 2), size=SMALL)
    top.set_ylabel("outcome" if len(outcomes) > 1 else next(iter(outcomes)), size=SMALL)
    for axes in (top, *others):
        label_linear(axes.yaxis)
    figure.axes[-1].set_xlabel("trial")
    label_whole_numbers(figure.axes[-1].xaxis)
    add_legend(figure)
    caption = (
        f"This is the scored session of middling cost{whose}. Below the first panel are the inputs "
        "that all elements share, each memory of the equations, and the rule's value, after each "
        "trial. An element is one of the things that the rule is applied to, such as an option."
    )
    return ReportFigure("session", "One session", caption, figure, columns)


@paper_style()
def personal_figure(
    rows: Sequence[Mapping[str, Any]], numbers: Sequence[str], shows_names: bool
) -> ReportFigure:
    abreast = min(3, len(numbers))
    down = -(-len(numbers) // abreast)
    figure, panels = new_figure(abreast, down, 0.15 + 0.95 * down, sharey=True)
    columns = {"subject": [row["subject"] for row in rows]} if shows_names else {}
    for place, (axes, name) in enumerate(zip(panels, numbers, strict=False), 1):
        values = [row[name] for row in rows]
        axes.hist(values, bins=min(15, 2 + len(values) // 3))
        axes.set_xlabel(plain(name))
        axes.set_ylabel("subjects" if place % abreast == 1 or abreast == 1 else "")
        axes.locator_params(axis="x", nbins=2)
        label_whole_numbers(axes.yaxis)
        columns[name] = values if shows_names else sorted(values)
    for axes in panels[len(numbers) :]:
        axes.remove()
    caption = (
        "How each number of the evolved rule spreads over the subjects. Each is drawn towards the "
        "group's, so the true spread is somewhat wider. Where two numbers can stand in for each "
        "other, only their joint effect is well known."
    )
    return ReportFigure("personal", "The personal numbers", caption, figure, columns)
