"""Figures of a run over its generations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gp_modulation.language.forest import Forest
from gp_modulation.report.figures import (
    DASHES,
    GREY,
    ReportFigure,
    columns_of,
    new_figure,
    plain,
    thinned,
)
from gp_modulation.runs.experiment import Record

MOST_GENERATIONS = 400
"""That a figure of whole populations shows."""
_LEGIBLE = (10, 25)  # columns and rows up to which the symbols are written out


def over_generations(axes: Any, **labels: Any) -> None:
    axes.set(xlabel="generation", **labels)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def progress_figure(history: Sequence[Record], rivals: Mapping[str, float]) -> ReportFigure:
    """`rivals` are the fitnesses that get a level line, by name."""
    records = thinned(history, 2000)
    keys = ("generation", "best_fitness", "median_fitness", "best_size", "mean_size")
    columns = {key: [record[key] for record in records] for key in keys}
    figure, panels = new_figure(2)
    for axes, names in zip(panels, (keys[1:3], keys[3:]), strict=True):
        for name, dashes in zip(names, DASHES, strict=False):
            style = {"linestyle": dashes, "linewidth": 1, "marker": "o" * (len(records) < 20)}
            axes.plot(columns["generation"], columns[name], label=name.split("_")[0], **style)
    for name, fitness in rivals.items():
        panels[0].axhline(fitness, color="black", lw=0.8, linestyle="dotted", label=plain(name))
    shown = [*columns["best_fitness"], *rivals.values()]
    lowest, highest = min(shown), max(shown)
    spread = highest - lowest or 1
    over_generations(panels[0], ylabel="fitness", ylim=(lowest - spread / 2, highest + spread / 10))
    over_generations(panels[1], ylabel="nodes", ylim=(0, None))
    for axes in panels:
        axes.legend(frameon=False, fontsize="small", loc="lower right")
    caption = (
        "Fitness as the search saw it. On few replicas that is partly luck, and so too "
        "high. An early median may lie below the axes."
    )
    return ReportFigure("progress", "Fitness and size", caption, figure, columns)


def symbols_figure(populations: Iterable[tuple[int, Forest, np.ndarray]]) -> ReportFigure:
    """From some generations, each with its programs and their fitness."""
    generations, rows = [], []
    for column, (generation, forest, fitness) in enumerate(populations):
        generations.append(generation)
        symbols = [*(atom.name for atom in forest.language.atoms), "number"]
        places, best = forest.places, int(np.argmax(fitness))
        own = places[forest.starts[best] : forest.starts[best + 1]]
        positions = np.arange(len(places)) - np.repeat(forest.starts[:-1], forest.sizes)
        alike = (positions < len(own)) & (places == own[np.minimum(positions, len(own) - 1)])
        shares = np.bincount(positions[alike]) / len(forest)
        rows += [(column, generation, i, symbols[own[i]], s) for i, s in enumerate(shares.tolist())]
    columns = columns_of(("column", "generation", "position", "symbol", "share"), rows)
    picture = np.full((max(columns["position"]) + 1, len(generations)), np.nan)
    picture[columns["position"], columns.pop("column")] = columns["share"]

    figure, (axes,) = new_figure()
    figure.set_size_inches(9.6, 4.4)
    half = (generations[-1] - generations[0]) / max(1, len(generations) - 1) / 2 or 0.5
    extent = generations[0] - half, generations[-1] + half, -0.5, len(picture) - 0.5
    options = {"origin": "lower", "aspect": "auto", "interpolation": "none", "extent": extent}
    image = axes.imshow(picture, colormaps["viridis"], vmin=0, vmax=1, **options)
    if len(generations) <= _LEGIBLE[0] and len(picture) <= _LEGIBLE[1]:
        for _, generation, position, symbol, share in rows:
            ink = "black" if share > 0.6 else "white"
            axes.text(generation, position, symbol, color=ink, ha="center", va="center", size=8)
    figure.colorbar(image, label="share of the population with that symbol there")
    over_generations(axes, ylabel="position in the best program, from the root")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    caption = (
        "The paper's Fig. 2, left. Each column is a generation's best program, written out in "
        "prefix order. All numbers count as one symbol."
    )
    return ReportFigure("symbols", "The best program's symbols", caption, figure, columns)


def front_figure(result: Record, baseline: str | None, within: float) -> ReportFigure:
    """It shows gaps to the baseline or, where there are none, costs."""
    keys = ("size", "gap", "gap_error", "fitness", "standard_error", "program")
    columns = {key: [row[key] for row in result["front"]] for key in keys}
    figure, (axes,) = new_figure()
    parts: dict[str, list[float]] = {}
    if baseline and None not in columns["gap"]:
        heights, errors = columns["gap"], columns["gap_error"]
        for part in zip(*(row.get("parts", ()) for row in result["front"]), strict=True):
            name = ", ".join(f"{key} = {value}" for key, value in part[0]["task"].items())
            parts[name] = [figures["gap"] or 0.0 for figures in part]
        gaps = np.array([heights, *parts.values()])
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.set_yscale("symlog", linthresh=0.01, subs=range(2, 10))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_ylabel(f"gap to {plain(baseline)} (linear within ±1%)")
        axes.set_ylim(min(-0.002, 1.5 * gaps.min()), max(0.012, 1.5 * gaps.max()))
    else:
        heights, errors = [-fitness for fitness in columns["fitness"]], columns["standard_error"]
        axes.set_ylabel("cost")
    bars = np.array(errors, float)
    axes.errorbar(columns["size"], heights, bars, marker="o", markersize=3, label="front")
    short = result["front"].index(result["recommended"])
    axes.plot(columns["size"][short], heights[short], "*", markersize=13, label="recommended")
    for name, own in parts.items():
        axes.plot(columns["size"], own, linewidth=0.9, linestyle="dashed", label=plain(name))
    axes.set_xlabel("nodes")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False)
    caption = (
        "The best rule of each size, on held-out replicas, with one standard error. The "
        f"recommended rule is the smallest within {100 * within:g}% of the best."
    )
    return ReportFigure("front", "Size against cost", caption, figure, columns | parts)
