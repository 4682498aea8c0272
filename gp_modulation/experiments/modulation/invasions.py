"""The figure of surprise and performance spreading through a population."""

from gp_modulation.perceptron.analysis.lesions import THRESHOLD, TRAITS
from gp_modulation.perceptron.analysis.onsets import SAMPLE, SHARE, Census
from gp_modulation.report.figures import (
    COLOURS,
    DASHES,
    GREY,
    ReportFigure,
    columns_of,
    new_figure,
    thinned,
)
from gp_modulation.report.history import MOST_GENERATIONS, over_generations

_LESIONED_EARLY, _LESIONED_LATER = 25, 45


def invasions_figure(census: Census) -> ReportFigure:
    stored = list(census.generations)
    lesioned = stored[:_LESIONED_EARLY] + thinned(stored[_LESIONED_EARLY:], _LESIONED_LATER)
    methods = (
        ("by the paper's count", None, thinned(stored, MOST_GENERATIONS), ("$σ_B h$", "$J·J$")),
        ("by lesion", THRESHOLD, lesioned, TRAITS),
    )
    figure, panels = new_figure(2, sharey=True)
    rows = []
    for axes, (method, threshold, generations, labels) in zip(panels, methods, strict=True):
        onsets = census.onsets(threshold)
        for trait, label, colour, dashes in zip(TRAITS, labels, COLOURS, DASHES, strict=False):
            shares = [census.share(generation, trait, threshold) for generation in generations]
            label += ": no onset" if onsets[trait] is None else f": onset at {onsets[trait]}"
            style = {"color": colour, "linestyle": dashes}
            marker = "o" if len(shares) < 20 else ""
            axes.plot(generations, shares, label=label, marker=marker, **style)
            if onsets[trait] is not None:
                axes.axvline(onsets[trait], linewidth=0.7, **style)
            for point in zip(generations, shares, strict=True):
                rows.append((method, trait, onsets[trait], *point))
        axes.axhline(SHARE, color=GREY, linewidth=0.5)
        over_generations(axes, ylim=(-0.03, 1.03))
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}
        axes.legend(title=method, ncols=2, frameon=False, fontsize="small", **above)
    panels[0].set(ylabel="share of the population")
    caption = (
        "The paper's Fig. 2, right. The count finds two spellings only; lesions, on samples of "
        f"{SAMPLE}, find a trait however it is spelt. An onset is the first of five stored "
        "generations running with a share of at least a half."
    )
    columns = columns_of(("method", "trait", "onset", "generation", "share"), rows)
    return ReportFigure("invasions", "Surprise and performance", caption, figure, columns)
