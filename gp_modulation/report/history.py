"""Figures of a run over its generations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import PercentFormatter

from gp_modulation.evolution.results import Candidate, ProgramResult
from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    NORMAL,
    SMALL,
    ReportFigure,
    columns_of,
    looks,
    new_figure,
    paper_style,
    thinned,
)
from gp_modulation.report.labels import (
    add_legend,
    baseline_text,
    legend_text,
    plain,
    sample_text,
    text_width,
    wrapped,
)
from gp_modulation.report.scales import label_logarithmic, label_whole_numbers, scale_gaps
from gp_modulation.search.history import GenerationRecord, restarts_in
from gp_modulation.search.population import Population

MOST_GENERATIONS = 400
"""That a figure of whole populations shows."""
_MOST_RESTART_LINES = 30
_PICTURE_WIDTH, _LEGIBLE_ROWS = 2.8, 16  # in inches, and in symbols that can be written out
_SIZE = "size of the rule, in nodes"
_NODE = "A node is one symbol of a formula: an input, a number or an operator."


def over_generations(axes: Any, **labels: Any) -> None:
    axes.set(xlabel="generation", **labels)
    label_whole_numbers(axes.xaxis)


def mark_restarts(axes: Any, restarts: Sequence[int], across: bool = True) -> None:
    """With lines across the panel or, where they would hide it, with ticks along its top."""
    if restarts:
        is_across = across and len(restarts) <= _MOST_RESTART_LINES
        ends, colour = ((0, 1), "#BBBBBB") if is_across else ((1, 1.035), GREY)
        style = {"linewidth": 0.6, "zorder": 0, "clip_on": False, "label": "restart"}
        axes.vlines(restarts, *ends, colour, transform=axes.get_xaxis_transform(), **style)


def restarts_note(restarts: Sequence[int]) -> str:
    """For a caption."""
    if not restarts:
        return ""
    return (
        " A grey upright mark is a restart: the search had stalled, so it began again with other "
        "rules. It keeps its best rule so far."
    )


@paper_style()
def progress_figure(
    history: Sequence[GenerationRecord], rivals: Mapping[str, float]
) -> ReportFigure:
    """`rivals` are the costs that get a level line, by name."""
    records, restarts = thinned(history, 2000), restarts_in(history)
    keys = ("generation", "best_cost", "median_cost", "best_size", "mean_size")
    columns = {key: [getattr(record, key) for record in records] for key in keys}
    best, median = columns["best_cost"], columns["median_cost"]
    figure, (costs, sizes) = new_figure(1, 2, 3.5, sharex=True, height_ratios=(4, 3))
    for axes, values, label, colour in (
        (costs, best, "best rule", COLOURS[0]),
        (costs, median, "median cost", COLOURS[1]),
        (sizes, columns["best_size"], "best rule", COLOURS[0]),
        (sizes, columns["mean_size"], "mean size", COLOURS[2]),
    ):
        style = {"linewidth": 1.2, "zorder": 3} if label == "best rule" else {"linewidth": 0.7}
        marker = "o" * (len(records) < 20)
        axes.plot(columns["generation"], values, color=colour, marker=marker, label=label, **style)
    entries = list(zip(*costs.get_legend_handles_labels(), strict=True))
    entries.append((sizes.lines[1], "mean size"))
    for name, cost in rivals.items():
        level = costs.axhline(cost, color="black", linewidth=0.8, linestyle="dotted")
        entries.append((level, legend_text(baseline_text(name))))
    for axes in (costs, sizes):
        mark_restarts(axes, restarts)
    entries += [(marks, "restart") for marks in costs.collections]

    shown = [*best, *rivals.values()]
    lowest, highest = min(shown), max(shown)
    spread = highest - lowest or abs(lowest) / 10 or 1
    costs.set(ylabel="cost (lower is better)", ylim=(lowest - spread / 10, highest + spread / 2))
    over_generations(sizes, ylabel="size, in nodes", ylim=(0, None))
    label_whole_numbers(sizes.yaxis)
    add_legend(figure, entries)
    caption = (
        "Cost is what the search tries to lower. It is shown as the search saw it, on the sample "
        "by which the best rule was picked. So that rule was partly lucky, and tends to look "
        "better here than it is. The median may lie above the panel. "
        f"{_NODE}{restarts_note(restarts)}"
    )
    if records[0].starts:
        columns["starts"] = [record.starts for record in records]
    return ReportFigure("progress", "Cost and size", caption, figure, columns)


@paper_style()
def symbols_figure(
    populations: Iterable[tuple[int, Population]], history: Sequence[GenerationRecord] = ()
) -> ReportFigure:
    """From some generations, each with its population. The history gives the restarts."""
    generations, rows = [], []
    for column, (generation, population) in enumerate(populations):
        forest = population.forest
        generations.append(generation)
        symbols = [*(atom.name for atom in forest.language.atoms), "number"]
        places, best = forest.places, int(np.argmin(population.costs))
        own = places[forest.starts[best] : forest.starts[best + 1]]
        positions = np.arange(len(places)) - np.repeat(forest.starts[:-1], forest.sizes)
        alike = (positions < len(own)) & (places == own[np.minimum(positions, len(own) - 1)])
        shares = np.bincount(positions[alike]) / len(forest)
        rows += [(column, generation, i, symbols[own[i]], s) for i, s in enumerate(shares.tolist())]
    columns = columns_of(("column", "generation", "position", "symbol", "share"), rows)
    picture = np.full((max(columns["position"]) + 1, len(generations)), np.nan)
    picture[columns["position"], columns.pop("column")] = columns["share"]

    figure, (axes,) = new_figure(height=3.2)
    half = (generations[-1] - generations[0]) / max(1, len(generations) - 1) / 2 or 0.5
    extent = generations[0] - half, generations[-1] + half, -0.5, len(picture) - 0.5
    options = {"origin": "lower", "aspect": "auto", "interpolation": "none", "extent": extent}
    image = axes.imshow(picture, colormaps["viridis"], vmin=0, vmax=1, **options)
    widest = max(map(text_width, set(columns["symbol"]))) + 0.04
    if widest * len(generations) <= _PICTURE_WIDTH and len(picture) <= _LEGIBLE_ROWS:
        for column, _, position, symbol, share in rows:
            x, ink = generations[0] + 2 * half * column, "black" if share > 0.6 else "white"
            axes.text(x, position, plain(symbol), color=ink, ha="center", va="center", size=SMALL)
    restarts = [at for at in restarts_in(history) if extent[0] <= at <= extent[1]]
    mark_restarts(axes, restarts, across=False)
    bar = figure.colorbar(image, location="bottom", aspect=35, pad=0.03, format=PercentFormatter(1))
    bar.set_label("share of rules with the same symbol there")
    over_generations(axes, ylabel="place in the best rule's formula")
    label_whole_numbers(axes.yaxis)
    caption = (
        "The paper's Fig. 2, left. Each column is the best rule of one generation, written from "
        "the bottom up with each operator before its arguments, so its height is the rule's size. "
        "A yellow symbol is one that nearly the whole population has in that place. All numbers "
        f"count as one symbol.{restarts_note(restarts)}"
    )
    return ReportFigure("symbols", "The best rule's symbols", caption, figure, columns)


@paper_style()
def front_figure(result: ProgramResult, baseline: str | None) -> ReportFigure:
    """It shows gaps to the baseline or, where there are none, costs."""
    front = result.shown_front
    keys = ("size", "gap", "gap_error", "cost", "standard_error", "program")
    columns = {key: [getattr(row, key) for row in front] for key in keys}
    sizes, costs = columns["size"], columns["cost"]
    are_shares = all(row.gap is not None and not row.gap_scale for row in [*front, result.answer])
    against = baseline_text(baseline) if baseline and are_shares else None
    heights, errors = (
        (columns["gap"], columns["gap_error"]) if against else (costs, columns["standard_error"])
    )
    parts = _gaps_by_part(front) if against else {}

    figure, (axes,) = new_figure(height=2.5)
    styles, short = looks(), result.answer
    dots = axes.errorbar(sizes, heights, np.array(errors, float), marker="o", **next(styles))
    star = {"color": next(styles)["color"], "markersize": 10, "markeredgewidth": 0, "zorder": 4}
    entries = [
        (dots, "best of its size"),
        (
            axes.plot(short.size, short.gap if against else short.cost, "*", **star)[0],
            "recommended",
        ),
    ]
    for (name, gaps), style in zip(parts.items(), styles, strict=False):
        marker = "." * (len(sizes) == 1)
        (line,) = axes.plot(sizes, gaps, linewidth=0.8, marker=marker, **style)
        entries.append((line, legend_text(name)))
    if result.rival:
        rival = result.tuned[result.rival]
        line = axes.axhline(
            (rival.gap or 0) if against else rival.cost, linewidth=0.8, **next(styles)
        )
        entries.append((line, legend_text(f"{result.rival}, tuned")))
    if against:
        entries.append((axes.axhline(0, color="black", linewidth=0.6), legend_text(against)))
        label = wrapped(f"cost above {against}", 1.9, 2, NORMAL)
        scale_gaps(axes, "y", np.ravel([heights, *parts.values()]), label)
    else:
        axes.set_ylabel("cost (lower is better)")
        if min(costs) > 0 and max(costs) > 10 * min(costs):
            axes.set_yscale("log")
            label_logarithmic(axes.yaxis)
    axes.set_xlabel(_SIZE)
    label_whole_numbers(axes.xaxis)
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    add_legend(figure, entries)
    caption = (
        f"A dot is the best rule of its size, scored {sample_text(result)}, with a bar of one "
        f"standard error. {_NODE}"
    )
    caption += " Each thin line is one part of the mixture of tasks." if parts else ""
    columns |= parts
    return ReportFigure("front", "Size against cost", caption, figure, columns)


def _gaps_by_part(front: Sequence[Candidate]) -> dict[str, list[float]]:
    parts = {}
    for part in zip(*(row.parts for row in front), strict=True):
        name = ", ".join(f"{key} = {value}" for key, value in part[0].task.items())
        parts[name] = [figures.gap or 0.0 for figures in part]
    return parts
