"""The second paper's figures, for one run and for the conditions of a study."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import PercentFormatter

from gp_modulation.backprop.export import STEEPEST
from gp_modulation.backprop.genes import LAYERS, OFFSETS
from gp_modulation.backprop.records import LAST_AGE, BackpropResult, YearRecord
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.report.bands import Band, Level, Name, Panel, across, band_figures
from gp_modulation.report.dots import Group, dot_rows, naming_note
from gp_modulation.report.figures import COLOURS, DASHES, GREY, ReportFigure, looks, paper_style
from gp_modulation.report.labels import add_legend

_AGES = list(range(1, LAST_AGE + 1))
_CONDITIONS_A_FIGURE = 32

_YEAR, _AGE = Name("year", "year of evolution"), Name("age", "years of training")
_LAYERS = {
    "ih": "input to hidden",
    "hb": "hidden biases",
    "ho": "hidden to output",
    "ob": "output biases",
}
_OFFSET_NAMES = {
    "spo1": "spo1, hidden slope",
    "spo2": "spo2, output slope",
    "toff": "toff, targets",
}
_RATE = "$η_{HO}$"
_STEEPEST = Level(STEEPEST, f"steepest slope, {STEEPEST:g}")

_SEEDS = " A line is the median over the seeds, and its band spans them."
_COSTS = " SSE is the sum of squared errors, and CE is cross-entropy."
_ERROR = "An error is an output that is more than 0.2 from its target."
_OFFSETS_DEFINED = (
    " An offset helps a unit that is stuck where its sigmoid is flat: spo1 is added to the slope "
    "of the hidden units' sigmoid, spo2 is added to that of the output units, and toff moves the "
    "targets in from 0 and 1."
)
_GENES = (
    "The population's median genes. A network's weights start at random within their layer's "
    "range, and change at their layer's learning rate. Momentum is the share of its last change "
    "that a weight repeats. Compare the paper's figures 1 and 2."
)
_OFFSETS = (
    "The population's median offsets. Nothing reads the neutral gene, so it shows how far chance "
    "alone moves one. An offset above the sigmoid's own steepest slope outweighs it. Compare the "
    "paper's figures 4, 6 and 7."
)
_EFFECTIVE = (
    "η_HO is the learning rate of the weights from hidden to output units. Once spo2 is well above "
    "the sigmoid's own steepest slope, squared error takes the steps of cross-entropy with the "
    "rate η_HO·spo2. Selection acts on this product, so its factors can drift in opposite "
    "directions."
)
_LEARNING = (
    f"How networks with the newest population's genes learn, from new random weights. {_ERROR} A "
    "network has learnt the mapping once it makes none. Compare the paper's figures 3, 5 and 8."
)
_LIVING = f"The errors of the living networks, most of which are still young. {_ERROR}"


class MeasuredRun(NamedTuple):
    """A run with its result, or with the measures of its newest population."""

    settings: BackpropSettings
    history: list[YearRecord]
    result: BackpropResult

    @property
    def is_finished(self) -> bool:
        return self.result.year is None


class _Condition(NamedTuple):
    """The runs of one condition that have begun."""

    name: str
    runs: list[MeasuredRun]

    @property
    def settings(self) -> BackpropSettings:
        return self.runs[0].settings

    @property
    def results(self) -> list[BackpropResult]:
        return [run.result for run in self.runs]

    @property
    def label(self) -> str:
        """Its name, which says so if any run is unfinished."""
        if not (unfinished := sum(not run.is_finished for run in self.runs)):
            return self.name
        if len(self.runs) > 1:
            return f"{self.name} ({unfinished} of {len(self.runs)} unfinished)"
        year, years = self.results[0].year, self.settings.evolution.years
        return f"{self.name} (unfinished: year {year:,} of {years:,})"

    def curve(self, name: Name, value: Callable[[YearRecord], float], **style: Any) -> Band:
        histories = [run.history for run in self.runs]
        years = [record.year for record in max(histories, key=len)]
        return across(name, years, [list(map(value, history)) for history in histories], **style)

    def gene(self, name: Name, gene: str, **style: Any) -> Band:
        return self.curve(name, lambda record: record.genes[gene], **style)

    def has(self, offset: str) -> bool:
        return self.settings.learning.held.get(offset) != 0


def _without_hash(text: str) -> str:
    """A run's copy of a user's mapping has a hash in its name, which tells a reader nothing."""
    return re.sub(r"-[0-9a-f]{12}(?=\.csv$)", "", text)


def _terms(conditions: list[_Condition]) -> str:
    """For a caption: the words that the names of these conditions use."""
    has_offsets = any(c.has(offset) for c in conditions for offset in OFFSETS)
    return _COSTS + (_OFFSETS_DEFINED if has_offsets else "")


def _gene_panels(condition: _Condition) -> list[Panel]:
    ranges, rates = (
        [
            condition.gene(Name(layer.upper(), _LAYERS[layer]), f"{kind}_{layer}", **look)
            for layer, look in zip(LAYERS, looks(), strict=False)
        ]
        for kind in ("iw", "eta")
    )
    rates.append(condition.gene(Name("momentum α", "momentum"), "alpha", color=GREY))
    return [
        Panel(condition.label, _YEAR, Name("initial weight range", "starting range"), ranges, True),
        Panel(condition.label, _YEAR, Name("learning rate η", "learning rate"), rates, True),
    ]


def _offset_panels(condition: _Condition) -> list[Panel]:
    bands = [
        condition.gene(Name(name, _OFFSET_NAMES[name]), name, color=colour)
        for name, colour in zip(OFFSETS, COLOURS, strict=False)
        if condition.has(name)
    ]
    if not bands:
        return []
    bands.append(condition.gene(Name("neutral", "neutral gene"), "neutral", color=GREY, ls="--"))
    level = _STEEPEST if condition.has("spo1") or condition.has("spo2") else None
    return [Panel(condition.label, _YEAR, Name("offset", "offset"), bands, True, level)]


def _product(record: YearRecord) -> float:
    return record.genes["eta_ho"] * record.genes["spo2"]


def _effective_panels(conditions: list[_Condition]) -> list[Panel]:
    """For each condition with spo2: the product, its factors, and the plainest CE's rate."""
    crossed = [c for c in conditions if c.settings.learning.cost == "ce"]
    plainest = sorted(crossed, key=lambda c: sum(map(c.has, OFFSETS)))[:1]
    reference, y = Name("η_HO of CE", f"{_RATE} of CE"), Name("rate or offset", "rate or offset")
    panels = []
    for c in (c for c in conditions if c.has("spo2")):
        bands = [
            c.gene(Name("η_HO", f"learning rate, {_RATE}"), "eta_ho", linestyle=DASHES[1]),
            c.gene(Name("spo2", _OFFSET_NAMES["spo2"]), "spo2", linestyle=DASHES[2]),
            c.curve(Name("η_HO·spo2", "their product"), _product, linewidth=1.4),
            *(ce.gene(reference, "eta_ho", color="black") for ce in plainest),
        ]
        panels.append(Panel(c.label, _YEAR, y, bands, True, _STEEPEST))
    return panels


def _learning_panel(condition: _Condition) -> Panel:
    """The band holds the middle half of one run's networks, or else spans the seeds."""
    (first, *others), name = condition.results, Name("errors", "")
    if others:
        band = across(name, _AGES, [result.errors_by_age for result in condition.results])
    else:
        low, high = first.error_quartiles_by_age
        band = Band(name, _AGES, first.errors_by_age, low, high)
    return Panel(condition.label, _AGE, Name("median errors", "median errors"), [band])


def _solved_panel(condition: _Condition) -> Panel:
    """Of one run, with the standard error of a share of its networks."""
    shares = np.array(condition.results[0].solved_by_age)
    errors = np.sqrt(shares * (1 - shares) / condition.settings.evolution.population)
    middle, low, high = np.array([shares, shares - errors, shares + errors]).tolist()
    band = Band(Name(condition.name, ""), _AGES, middle, low, high)
    y = Name("share that has solved the mapping", "share that has learnt it")
    return Panel(condition.label, _AGE, y, [band], level=Level(0.5, "half of the networks"))


def _progress_panel(condition: _Condition) -> Panel:
    median = condition.curve(Name("median", "median network"), lambda r: r.median_errors)
    fewest = condition.curve(Name("fewest", "best network"), lambda r: r.fewest_errors, ls="--")
    return Panel(condition.label, _YEAR, Name("errors", "errors"), [median, fewest])


def run_figures(run: MeasuredRun) -> list[ReportFigure]:
    c = _Condition(_without_hash(run.settings.condition), [run])
    band = " The upper band holds the middle half of the networks. The lower is a standard error."
    kinds = {
        "learning": ("Learning by age", _LEARNING + band, [_learning_panel(c), _solved_panel(c)]),
        "offsets": ("Offsets", _OFFSETS, _offset_panels(c)),
        "effective-rate": ("Effective rate", _EFFECTIVE, _effective_panels([c])),
        "genes": ("Weight ranges and rates", _GENES, _gene_panels(c)),
        "errors": ("Errors by year", _LIVING, [_progress_panel(c)]),
    }
    return [
        figure
        for name, (title, caption, panels) in kinds.items()
        for figure in band_figures(name, title, caption + _terms([c]), panels)
    ]


@paper_style()
def _comparison(name: str, conditions: list[_Condition]) -> ReportFigure:
    groups = [Group(c.label, [f"seed {r.settings.seed}" for r in c.runs]) for c in conditions]
    figure, (ages, stuck), heights = dot_rows(groups, (5, 3))
    never, rows = LAST_AGE + 9, []
    for c, levels in zip(conditions, heights, strict=True):
        is_crossed = c.settings.learning.cost == "ce"
        style: dict[str, Any] = {"color": COLOURS[is_crossed], "marker": "os"[is_crossed], "ls": ""}
        ages.plot([], label="cross-entropy" if is_crossed else "squared error", **style)
        for run, y in zip(c.runs, levels, strict=True):
            age, share = run.result.solving_age, run.result.stuck_share
            face = style["color"] if run.is_finished else "white"
            ages.plot(age or never, y, markerfacecolor=face, markersize=4, **style)
            stuck.plot(np.nan if share is None else share, y, mfc=face, markersize=4, **style)
            rows.append((c.name, run.settings.seed, age, share, run.is_finished))
    if not all(run.is_finished for c in conditions for run in c.runs):
        ages.plot([], "o", color=GREY, markerfacecolor="white", label="unfinished run")
    ticks = range(0, LAST_AGE + 1, 10)
    ages.set_xticks([*ticks, never], [*map(str, ticks), "never"])
    ages.set(xlabel="years of training\nto learn the mapping", xlim=(0, never + 3))
    stuck.set(xlabel="errors that\nare stuck", xlim=(-0.08, 1.08), xticks=(0, 0.5, 1))
    stuck.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure)
    caption = (
        "A dot is one run. On the left is the age by which half of its networks have been free of "
        f"errors; 'never' means not by {LAST_AGE}. {_ERROR} On the right, of the errors that are "
        "left at that last age, is the share that is wrong by more than 0.99. A run with none "
        f"left has no dot there.{_terms(conditions)}{naming_note(groups)}"
    )
    headings = "condition", "seed", "solving_age", "stuck_share", "finished"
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
            caption + _SEEDS + _terms(conditions),
            panels,
            shared=name == "learning",
        )
    ]


def study_figures(conditions: dict[str, list[MeasuredRun]]) -> list[ReportFigure]:
    """A condition is called by its description if those differ, and otherwise by its name."""
    described = {
        name: _without_hash(runs[0].settings.condition) for name, runs in conditions.items()
    }
    if len(set(described.values())) < len(described):
        described = {name: _without_hash(name) for name in conditions}
    read = [_Condition(described[name], runs) for name, runs in conditions.items()]
    by_mapping: dict[tuple[str, str], list[_Condition]] = {}
    for c in read:
        task = c.settings.task
        mapping = task.mapping.removesuffix(".csv"), _without_hash(task.title)
        by_mapping.setdefault(mapping, []).append(c)
    read = [c for group in by_mapping.values() for c in group]
    figures = [
        _comparison(f"conditions-{page}", read[start : start + _CONDITIONS_A_FIGURE])
        for page, start in enumerate(range(0, len(read), _CONDITIONS_A_FIGURE), 1)
    ]
    for (stem, title), group in by_mapping.items():
        figures += _mapping_figures(stem, title, group)
    return figures
