"""The second paper's figures, for one run and for the conditions of a study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_modulation.backprop.genes import LAYERS, OFFSETS
from gp_modulation.backprop.measures import LAST_AGE
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.experiments.backprop.genotypes import measure_run
from gp_modulation.experiments.registry import settings_from
from gp_modulation.parallel.team import Team
from gp_modulation.report.bands import Band, Panel, across, band_figures, wrapped
from gp_modulation.report.figures import COLOURS, GREY, ReportFigure, new_figure
from gp_modulation.runs.directory import CHECKPOINTS, RunDirectory
from gp_modulation.runs.experiment import Record

_AGES = list(range(1, LAST_AGE + 1))
_CONDITIONS_A_FIGURE = 32
_SEEDS = " Lines are medians over the seeds, and bands span them."
_GENES = (
    "The population's median initial weight ranges, learning rates and momentum. The layers are "
    "input to hidden (IH), hidden biases (HB), hidden to output (HO) and output biases (OB). "
    "Compare the paper's figures 1 and 2."
)
_OFFSETS = (
    "The population's median offsets. Nothing reads the neutral gene, so it shows how far drift "
    "alone moves one. Compare the paper's figures 4, 6 and 7."
)
_EFFECTIVE = (
    "With a large spo2, squared error takes the steps of cross-entropy with the rate η_HO·spo2. "
    "Selection acts on this product, so its factors can drift in opposite directions."
)
_LEARNING = (
    "The newest population's genotypes, trained from new weights. An error is an output more than "
    "0.2 from its target. Compare the paper's figures 3, 5 and 8."
)


@dataclass(frozen=True)
class _Condition:
    """The runs of one condition that have begun."""

    label: str
    settings: BackpropSettings
    seeds: list[int]
    histories: list[list[Record]]
    results: list[Record]

    def curve(self, label: str, value: Callable[[Record], float], **style: Any) -> Band:
        years = [record["year"] for record in max(self.histories, key=len)]
        return across(label, years, [list(map(value, h)) for h in self.histories], **style)

    def gene(self, label: str, name: str, **style: Any) -> Band:
        return self.curve(label, lambda record: record["genes"][name], **style)

    def has(self, offset: str) -> bool:
        return self.settings.learning.held.get(offset) != 0


def _read(label: str, runs: Sequence[RunDirectory]) -> _Condition:
    return _Condition(
        label,
        settings_from(runs[0].table()),
        [run.table()["seed"] for run in runs],
        [run.history() for run in runs],
        [run.result() or measure_run(run, Team(), {})[1] for run in runs],
    )


def _gene_panels(condition: _Condition) -> list[Panel]:
    ranges, rates = (
        [condition.gene(layer.upper(), f"{kind}_{layer}") for layer in LAYERS]
        for kind in ("iw", "eta")
    )
    rates.append(condition.gene("momentum α", "alpha", color=GREY, linestyle="--"))
    return [
        Panel(condition.label, "year", "initial weight range", ranges, logarithmic=True),
        Panel(condition.label, "year", "learning rate η", rates, logarithmic=True),
    ]


def _offset_panels(condition: _Condition) -> list[Panel]:
    bands = [
        condition.gene(name, name, color=colour)
        for name, colour in zip(OFFSETS, COLOURS, strict=False)
        if condition.has(name)
    ]
    neutral = condition.gene("neutral", "neutral", color=GREY, linestyle="--")
    return [Panel(condition.label, "year", "offset", [*bands, neutral], True)] if bands else []


def _product(record: Record) -> float:
    return record["genes"]["eta_ho"] * record["genes"]["spo2"]


def _effective_panels(conditions: list[_Condition]) -> list[Panel]:
    """For each condition with spo2: the product, its factors, and the plainest CE's rate."""
    crossed = [c for c in conditions if c.settings.learning.cost == "ce"]
    plainest = sorted(crossed, key=lambda c: sum(map(c.has, OFFSETS)))[:1]
    panels = []
    for c in (c for c in conditions if c.has("spo2")):
        bands = [c.gene("η_HO", "eta_ho"), c.gene("spo2", "spo2"), c.curve("η_HO·spo2", _product)]
        bands += [ce.gene("η_HO of CE", "eta_ho", color="black", linewidth=1) for ce in plainest]
        panels.append(Panel(c.label, "year", "rate or offset", bands, logarithmic=True))
    return panels


def _learning_panel(condition: _Condition) -> Panel:
    """The band holds the middle half of one run's networks, or else spans the seeds."""
    first, *others = condition.results
    if others:
        band = across("errors", _AGES, [result["errors_by_age"] for result in condition.results])
    else:
        band = Band("errors", _AGES, first["errors_by_age"], *first["error_quartiles_by_age"])
    return Panel(condition.label, "age", "median errors", [band])


def _solved_panel(title: str, conditions: list[_Condition]) -> Panel:
    bands = [across(c.label, _AGES, [r["solved_by_age"] for r in c.results]) for c in conditions]
    return Panel(title, "age", "share that has solved the mapping", bands)


def _progress_panel(condition: _Condition) -> Panel:
    median = condition.curve("median", lambda record: record["median_errors"])
    fewest = condition.curve("fewest", lambda record: record["fewest_errors"])
    return Panel(condition.label, "year", "errors", [median, fewest])


def run_figures(run: RunDirectory) -> list[ReportFigure]:
    if not run.steps_in(CHECKPOINTS):
        return []
    c = _read(settings_from(run.table()).condition, [run])
    learning = [_learning_panel(c), _solved_panel(c.label, [c])]
    band = " The band holds the middle half of the networks."
    living = "The errors of the living networks, most of which are still young."
    return [
        *band_figures("learning", "Learning by age", _LEARNING + band, learning),
        *band_figures("offsets", "Offsets", _OFFSETS, _offset_panels(c)),
        *band_figures("effective-rate", "Effective rate", _EFFECTIVE, _effective_panels([c])),
        *band_figures("genes", "Weight ranges and rates", _GENES, _gene_panels(c)),
        *band_figures("errors", "Errors by year", living, [_progress_panel(c)]),
    ]


def _comparison(name: str, conditions: list[_Condition]) -> ReportFigure:
    figure, (ages, stuck) = new_figure(2, sharey=True, width_ratios=(2, 1))
    figure.set_figheight(1.2 + 0.36 * len(conditions))
    never, rows = LAST_AGE + 3, []
    for place, c in enumerate(conditions):
        heights = place + np.linspace(-0.35, 0.35, len(c.results) + 2)[1:-1]
        colour = COLOURS[c.settings.learning.cost == "ce"]
        ages.plot([r["solving_age"] or never for r in c.results], heights, "o", color=colour, ms=4)
        shares = np.array([r["stuck_share"] for r in c.results], float)
        stuck.plot(shares, heights, "o", color=colour, ms=4)
        for seed, r in zip(c.seeds, c.results, strict=True):
            rows.append((c.label, seed, r["solving_age"], r["stuck_share"]))
    ticks = range(0, LAST_AGE + 1, 5)
    ages.set_xticks([*ticks, never], [*map(str, ticks), "  never"])
    ages.set_yticks(range(len(conditions)), [wrapped(c.label) for c in conditions], size="small")
    ages.set(xlabel="solving age", xlim=(0, never + 1), ylim=(len(conditions) - 0.5, -0.5))
    stuck.set(xlabel="stuck share", xlim=(-0.05, 1.05))
    for axes in (ages, stuck):
        axes.grid(axis="y", alpha=0.3)
    caption = (
        "A dot is a seed. The solving age is the median first age without errors; 'never' means "
        f"that over half of the networks are not there by {LAST_AGE}. The stuck share is the part "
        "of the outputs still wrong then that is wrong by over 0.99."
    )
    headings = "condition", "seed", "solving_age", "stuck_share"
    columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
    return ReportFigure(name, "The conditions compared", caption, figure, columns)


def _mapping_figures(stem: str, title: str, conditions: list[_Condition]) -> list[ReportFigure]:
    genes = [panel for c in conditions for panel in _gene_panels(c)]
    offsets = [panel for c in conditions for panel in _offset_panels(c)]
    learning = list(map(_learning_panel, conditions))
    one_seed = " With a single seed, the band holds the middle half of the networks."
    kinds = {
        "learning": ("Learning by age", _LEARNING + one_seed, learning),
        "offsets": ("Offsets", _OFFSETS, offsets),
        "effective-rate": ("Effective rate", _EFFECTIVE, _effective_panels(conditions)),
        "genes": ("Weight ranges and rates", _GENES, genes),
    }
    return [
        figure
        for name, (heading, caption, panels) in kinds.items()
        for figure in band_figures(
            f"{name}-{stem}",
            f"{heading} on {title}",
            caption + _SEEDS,
            panels,
            shared=name == "learning",
        )
    ]


def study_figures(conditions: dict[str, list[RunDirectory]]) -> list[ReportFigure]:
    begun = {n: [r for r in runs if r.steps_in(CHECKPOINTS)] for n, runs in conditions.items()}
    described = {
        name: settings_from(runs[0].table()).condition for name, runs in begun.items() if runs
    }
    distinct = len(set(described.values())) == len(described)
    read = [_read(text if distinct else name, begun[name]) for name, text in described.items()]
    by_mapping: dict[tuple[str, str], list[_Condition]] = {}
    for c in read:
        task = c.settings.task
        by_mapping.setdefault((task.mapping.removesuffix(".csv"), task.title), []).append(c)
    read = [c for group in by_mapping.values() for c in group]
    figures = [
        _comparison(f"conditions-{page}", read[start : start + _CONDITIONS_A_FIGURE])
        for page, start in enumerate(range(0, len(read), _CONDITIONS_A_FIGURE), 1)
    ]
    for (stem, title), group in by_mapping.items():
        figures += _mapping_figures(stem, title, group)
    return figures
