"""Figures of a problem's programs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields

import numpy as np
from matplotlib.ticker import PercentFormatter

from gp_modulation.experiments.problem.lesions import EXPLANATION, Lesion
from gp_modulation.experiments.programs.slider import Portraits
from gp_modulation.language.printers import by_rule
from gp_modulation.language.program import Program, compute, expand
from gp_modulation.report.curves import Quantities
from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    ReportFigure,
    columns_of,
    new_figure,
    plain,
    thinned,
)
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture

LOSS_AGAINST_AGE = Quantities(
    "age, in examples", "mean loss", "The loss at each age, averaged over many lives."
)
_POINTS, _MOST_PANELS, _PANELS_ABREAST = 250, 12, 3
_PORTRAIT_AGES, _PORTRAIT_REPLICAS = 40, 256
_CENTRAL = (0.01, 0.99)


def rules_figure(programs: Mapping[str, Program], scorer: LearnerScorer) -> ReportFigure | None:
    """Each rule against each input that it reads, in situations that the first program meets."""
    language, first = scorer.language, next(iter(programs.values()))
    situations = dict(zip(language.rules, scorer.situations(first), strict=True))
    trees = [by_rule(expand(program), language) for program in programs.values()]
    pairs = [
        (rule, atom.name)
        for rule, inputs in language.rules.items()
        for atom in inputs
        if any(atom in own[rule] for own in trees)
    ][:_MOST_PANELS]
    if not pairs:
        return None
    abreast = min(len(pairs), 2 if len(pairs) == 4 else _PANELS_ABREAST)
    figure, panels = new_figure(abreast, math.ceil(len(pairs) / abreast))
    figure.set_size_inches(max(5, 3.2 * abreast), 0.4 + 2.6 * len(panels) / abreast)
    rows = []
    for axes, (rule, name) in zip(panels, pairs, strict=False):
        shown = {key: np.array(thinned(list(v), _POINTS)) for key, v in situations[rule].items()}
        x, drawn = shown[name], []
        for label, own, marker in zip(programs, trees, "o+", strict=False):
            y = compute(own[rule], shown) + np.zeros_like(x)
            axes.plot(x, y, marker, markersize=3.5, alpha=0.6, label=plain(label))
            rows += [(rule, name, label, *point) for point in zip(x, y, strict=True)]
            drawn.append(y)
        axes.set(xlabel=name, ylabel=rule, xlim=_central(x), ylim=_central(np.hstack(drawn)))
    for axes in panels[len(pairs) :]:
        axes.remove()
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=2, frameon=False, markerscale=2)
    caption = (
        "Each point is one call of a rule in the evolved program's lives. Where the points lie on "
        "a curve, that input alone decides the rule's value. The axes leave out the extreme 2%."
    )
    columns = columns_of(("rule", "input", "program", "x", "value"), rows)
    return ReportFigure("rules", "What the rules do", caption, figure, columns)


def _central(values: np.ndarray) -> tuple[float, float]:
    finite = values[abs(values) < 1e100]
    low, high = np.quantile(finite, _CENTRAL) if len(finite) else (0.0, 0.0)
    margin = 0.1 * (high - low) or 0.1 * abs(low) or 1.0
    return low - margin, high + margin


def lesions_figure(found: Sequence[Lesion]) -> ReportFigure:
    figure, (axes,) = new_figure()
    figure.set_figheight(1.2 + 0.35 * len(found))
    rises = [lesion.rise or 0.0 for lesion in found]
    bars = axes.barh([f"{lesion.input} from {lesion.rule}" for lesion in found], rises)
    labels = ["not read" if one.constant is None else f"{one.rise or 0:+.1%}" for one in found]
    axes.bar_label(bars, labels, padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="rise in cost", ylabel="hidden input")
    columns = columns_of([field.name for field in fields(Lesion)], list(map(astuple, found)))
    return ReportFigure("lesions", "Which inputs matter", EXPLANATION, figure, columns)


def loss_portraits(programs: list[Program], scorer: LearnerScorer, key: np.uint64) -> Portraits:
    """For the slider: each program's mean loss by age, in a mixture's longest life."""
    if isinstance(scorer, Mixture):
        scorer = max(scorer.parts, key=lambda part: part.examples)
    ages = np.array(thinned(range(1, scorer.examples + 1), _PORTRAIT_AGES))
    replicas = scorer.affordable(_PORTRAIT_REPLICAS)
    curves = scorer.curves(scorer.forest(programs), key, replicas)[1][:, None, ages - 1]
    return Portraits(ages.tolist(), "age", "mean loss", ["this one"], list(curves))


def costs_figure(rows: Mapping[str, list[Record]]) -> ReportFigure:
    """From the results of a study's runs, by condition."""
    figure, (axes,) = new_figure()
    figure.set_size_inches(8, min(40, 1.6 + 0.9 * len(rows)))
    for level, runs in enumerate(rows.values()):
        heights = level + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
        costs = [-run["fitness"] for run in runs]
        errors = np.array([run["standard_error"] for run in runs], float)
        axes.errorbar(costs, heights, xerr=errors, fmt="o", markersize=4, color=COLOURS[0])
        for name, known in list(runs[0]["known"].items())[:1]:
            label = None if level else plain(name)
            axes.vlines(-known["fitness"], level - 0.4, level + 0.4, GREY, "dashed", label=label)
    axes.set_yticks(range(len(rows)), [plain(name).replace(",", "\n") for name in rows])
    axes.set(xlabel="cost", ylim=(len(rows) - 0.5, -0.5))
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper", frameon=False)
    keys = ("condition", "seed", "fitness", "standard_error", "gap", "size")
    columns = {key: [run[key] for runs in rows.values() for run in runs] for key in keys}
    caption = "A dot is a run's best program, on held-out replicas, with one standard error."
    return ReportFigure("costs", "Every run's cost", caption, figure, columns)
