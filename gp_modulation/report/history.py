"""Figures of a run over its generations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gp_modulation.analysis.lesions import THRESHOLD, TRAITS
from gp_modulation.analysis.onsets import SAMPLE, SHARE
from gp_modulation.analysis.stored import StoredRun
from gp_modulation.language.forest import NAMES
from gp_modulation.report.plates import COLOURS, DASHES, GREY, Plate, columns_of, new_figure
from gp_modulation.runs.experiment import Record

_SYMBOLS = (*NAMES, "number")
_MOST_COLUMNS, _LESIONED_EARLY, _LESIONED_LATER = 400, 25, 45
_LEGIBLE = (10, 25)  # columns and rows up to which the symbols are written out


def thinned(items: Sequence, most: int) -> list:
    """Evenly spaced items, with the first and the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def _over_generations(axes: Any, **labels: Any) -> None:
    axes.set(xlabel="generation", **labels)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def progress_plate(run: StoredRun, bound: float) -> Plate:
    records = thinned(run.history, 2000)
    keys = ("generation", "best_fitness", "median_fitness", "best_size", "mean_size")
    columns = {key: [record[key] for record in records] for key in keys}
    figure, panels = new_figure(2)
    for axes, names in zip(panels, (keys[1:3], keys[3:]), strict=True):
        for name, dashes in zip(names, DASHES, strict=False):
            style = {"linestyle": dashes, "linewidth": 1, "marker": "o" * (len(records) < 20)}
            axes.plot(columns["generation"], columns[name], label=name.split("_")[0], **style)
    panels[0].axhline(bound, color="black", linewidth=0.8, linestyle="dotted", label="yardstick")
    lowest, highest = min(columns["best_fitness"]), max(*columns["best_fitness"], bound)
    spread = highest - lowest or 1
    _over_generations(
        panels[0], ylabel="fitness", ylim=(lowest - spread / 2, highest + spread / 10)
    )
    _over_generations(panels[1], ylabel="nodes", ylim=(0, None))
    for axes in panels:
        axes.legend(frameon=False, fontsize="small", loc="lower right")
    caption = (
        "Fitness as the search saw it. On few replicas that is partly luck, and can pass the "
        "yardstick. An early median may lie below the axes."
    )
    return Plate("progress", "Fitness and size", caption, figure, columns)


def symbols_plate(run: StoredRun) -> Plate:
    generations, rows = thinned(run.generations, _MOST_COLUMNS), []
    for column, generation in enumerate(generations):
        forest, fitness, _ = run.load(generation)
        places, best = forest.places, int(np.argmax(fitness))
        own = places[forest.starts[best] : forest.starts[best + 1]]
        positions = np.arange(len(places)) - np.repeat(forest.starts[:-1], forest.sizes)
        alike = (positions < len(own)) & (places == own[np.minimum(positions, len(own) - 1)])
        shares = np.bincount(positions[alike]) / len(forest)
        rows += [
            (column, generation, i, _SYMBOLS[own[i]], s) for i, s in enumerate(shares.tolist())
        ]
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
    _over_generations(axes, ylabel="position in the best program, from the root")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    caption = (
        "The paper's Fig. 2, left. Each column is a generation's best program, written out in "
        "prefix order. All numbers count as one symbol."
    )
    return Plate("symbols", "The best program's symbols", caption, figure, columns)


def invasions_plate(run: StoredRun) -> Plate:
    early, later = run.generations[:_LESIONED_EARLY], run.generations[_LESIONED_EARLY:]
    methods = (
        (
            "by the paper's count",
            None,
            thinned(run.generations, _MOST_COLUMNS),
            ("$σ_B h$", "$J·J$"),
        ),
        ("by lesion", THRESHOLD, early + thinned(later, _LESIONED_LATER), TRAITS),
    )
    figure, panels = new_figure(2, sharey=True)
    rows = []
    for axes, (method, threshold, generations, labels) in zip(panels, methods, strict=True):
        onsets = run.census.onsets(threshold)
        for trait, label, colour, dashes in zip(TRAITS, labels, COLOURS, DASHES, strict=False):
            shares = [run.census.share(g, trait, threshold) for g in generations]
            label += ": no onset" if onsets[trait] is None else f": onset at {onsets[trait]}"
            style = {"color": colour, "linestyle": dashes}
            axes.plot(generations, shares, label=label, marker="o" * (len(shares) < 20), **style)
            if onsets[trait] is not None:
                axes.axvline(onsets[trait], linewidth=0.7, **style)
            rows += [
                (method, trait, onsets[trait], *p) for p in zip(generations, shares, strict=True)
            ]
        axes.axhline(SHARE, color=GREY, linewidth=0.5)
        _over_generations(axes, ylim=(-0.03, 1.03))
        axes.legend(
            title=method,
            ncols=2,
            frameon=False,
            fontsize="small",
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
        )
    panels[0].set(ylabel="share of the population")
    caption = (
        "The paper's Fig. 2, right. The count finds two spellings only; lesions, on samples of "
        f"{SAMPLE}, find a trait however it is spelt. An onset is the first of five stored "
        "generations running with a share of at least a half."
    )
    columns = columns_of(("method", "trait", "onset", "generation", "share"), rows)
    return Plate("invasions", "Surprise and performance", caption, figure, columns)


def front_plate(result: Record) -> Plate:
    keys = ("size", "gap", "gap_error", "fitness", "standard_error", "program")
    columns = {key: [row[key] for row in result["front"]] for key in keys}
    figure, (axes,) = new_figure()
    axes.errorbar(*(columns[key] for key in keys[:3]), marker="o", markersize=3, label="front")
    short = result["recommended"]
    axes.plot(short["size"], short["gap"], "*", markersize=13, label="recommended")
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.set_yscale("symlog", linthresh=0.01, subs=range(2, 10))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="nodes", ylabel=f"gap to {result['bound']['name']} (linear within ±1%)")
    axes.set_ylim(min(-0.002, 1.5 * min(columns["gap"])), max(0.012, 1.5 * max(columns["gap"])))
    axes.legend(frameon=False)
    caption = (
        "The best rule of each size, on held-out replicas, with one standard error. The "
        "recommended rule is the smallest within 1% of the best."
    )
    return Plate("front", "Size against cost", caption, figure, columns)
