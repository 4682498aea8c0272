"""The figure of surprise and performance spreading through a population."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS
from gp_modulation.perceptron.analysis.onsets import RUNNING, SAMPLE, SHARE, Census
from gp_modulation.report.figures import (
    GREY,
    SMALL,
    ReportFigure,
    columns_of,
    draw_with_band,
    looks,
    new_figure,
    paper_style,
    thinned,
)
from gp_modulation.report.history import (
    MOST_GENERATIONS,
    mark_restarts,
    over_generations,
    restarts_note,
)
from gp_modulation.report.labels import add_legend
from gp_modulation.scoring.score import Measure
from gp_modulation.search.history import GenerationRecord, restarts_in

TRAITS_EXPLAINED = (
    "A rule senses surprise if it tells wrong answers from right ones, and performance if it "
    "reads how well the student is doing from the length of its weights J. A lesion tests for a "
    "trait by hiding its input from the rule, and seeing whether learning gets worse. The paper's "
    "count only looks for σ_B·h and J·J in the formula, and misses other spellings. A trait's "
    f"onset is the first of {RUNNING} stored generations in a row in which at least half of the "
    "population has it."
)
_LESIONED_EARLY, _LESIONED_LATER = 25, 45


@paper_style()
def invasions_figure(census: Census, history: Sequence[GenerationRecord] = ()) -> ReportFigure:
    """The history gives the restarts."""
    stored, restarts = list(census.generations), restarts_in(history)
    lesioned = stored[:_LESIONED_EARLY] + thinned(stored[_LESIONED_EARLY:], _LESIONED_LATER)
    methods = (
        ("by the paper's count", None, thinned(stored, MOST_GENERATIONS)),
        ("by lesion", THRESHOLD, lesioned),
    )
    figure, panels = new_figure(1, 2, 3.7, sharex=True, sharey=True)
    rows, findings = [], list[str]()
    for axes, (method, threshold, generations) in zip(panels, methods, strict=True):
        onsets = census.onsets(threshold)
        for trait, look in zip(TRAITS, looks(), strict=False):
            shares = np.array([census.share(one, trait, threshold) for one in generations])
            errors = np.sqrt(shares * (1 - shares) / SAMPLE) if threshold else 0 * shares
            look |= {"label": trait, "marker": "o" * (len(shares) < 20), "linewidth": 0.9}
            draw_with_band(axes, generations, Measure(shares, errors), **look)
            if (onset := onsets[trait]) is not None:
                style = {"color": look["color"], "markeredgecolor": "black", "markersize": 6}
                axes.plot(onset, SHARE, "D", markeredgewidth=0.5, zorder=4, **style)
            points = zip(generations, shares, errors, strict=True)
            rows += [(method, trait, onset, *point) for point in points]
        findings.insert(0, _onsets_sentence(method, onsets))
        axes.axhline(SHARE, color=GREY, linewidth=0.5, zorder=0)
        mark_restarts(axes, restarts)
        axes.set(ylim=(-0.03, 1.03), ylabel="rules with the trait")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(f"{method.capitalize()}\n{_onsets_text(onsets)}", size=SMALL, pad=6)
    if any(onset is not None for _, _, onset, *_ in rows):
        panels[0].plot([], "D", color="white", markeredgecolor="black", label="onset")
    over_generations(panels[-1])
    add_legend(figure)
    caption = (
        f"The paper's Fig. 2, right. {TRAITS_EXPLAINED} Lesions are made on samples of {SAMPLE} "
        "rules, and their bands reach one standard error to each side. This is a picture of the "
        "whole population: the best rule can have a trait that never spreads to half of it."
        f"{restarts_note(restarts)}"
    )
    columns = columns_of(
        ("method", "trait", "onset", "generation", "share", "standard error"), rows
    )
    finding = (
        f"A trait takes hold once half of the population has it for {RUNNING} stored generations "
        f"in a row. {' '.join(findings)}"
    )
    return ReportFigure("invasions", "Surprise and performance", caption, figure, columns, finding)


def _onsets_sentence(method: str, onsets: dict[str, int | None]) -> str:
    each = (
        f"{trait} never took hold" if at is None else f"{trait} took hold in generation {at:,}"
        for trait, at in onsets.items()
    )
    return f"{method.capitalize()}, {' and '.join(each)}."


def _onsets_text(onsets: dict[str, int | None]) -> str:
    each = (f"{trait} {'none' if at is None else f'at {at}'}" for trait, at in onsets.items())
    return f"onsets: {', '.join(each)}"
