"""Figures of the programs of any learner."""

import math
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from gp_modulation.analysis.lesions import Lesion, Traits
from gp_modulation.evolution.evidence import Outcome
from gp_modulation.language.memory import numbers_kept
from gp_modulation.language.printers import by_rule
from gp_modulation.language.program import Program, compute, expand
from gp_modulation.report.dots import Group, dot_rows, mark_level, naming_note
from gp_modulation.report.figures import (
    COLOURS,
    NORMAL,
    SMALL,
    ReportFigure,
    columns_of,
    new_figure,
    paper_style,
    thinned,
)
from gp_modulation.report.labels import (
    LINE,
    add_legend,
    legend_text,
    line_count,
    sample_text,
    wrapped,
)
from gp_modulation.report.scales import gap_text, label_linear, number_text, percent_text
from gp_modulation.report.slider import Portraits
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.mixture import Mixture

_POINTS, _MOST_PANELS, _MOST_STACKED = 250, 12, 2
_PORTRAIT_AGES, _PORTRAIT_REPLICAS = 40, 256
_CENTRAL = (0.01, 0.99)


@paper_style()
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
    abreast, height, width = (1, 1.8, 2.4) if len(pairs) <= _MOST_STACKED else (2, 1.35, 1.0)
    down = math.ceil(len(pairs) / abreast)
    figure, panels = new_figure(abreast, down, 0.1 + height * down)
    rows = []
    for axes, (rule, name) in zip(panels, pairs, strict=False):
        shown = situations[rule]
        points = thinned(range(shown[name].size), _POINTS)
        x, drawn = shown[name].ravel()[points], []
        for label, own, marker in zip(programs, trees, "o+", strict=False):
            y = (compute(own[rule], shown) + np.zeros_like(shown[name])).ravel()[points]
            axes.plot(x, y, marker, markersize=2.5, markeredgewidth=0.5, alpha=0.6)
            rows += [(rule, name, label, *point) for point in zip(x, y, strict=True)]
            drawn.append(y)
        axes.set(xlim=_central(x), ylim=_central(np.hstack(drawn)))
        axes.set_xlabel(wrapped(f"input {name}", width, 2, NORMAL))
        axes.set_ylabel(wrapped(f"rule {rule}", height - 0.5, 2, NORMAL))
        label_linear(axes.xaxis)
        label_linear(axes.yaxis)
    for axes in panels[len(pairs) :]:
        axes.remove()
    add_legend(figure, zip(panels[0].lines, map(legend_text, programs), strict=False))
    caption = (
        "Each panel shows the value of one rule against one of its inputs. A point is one use of "
        "the rule while the evolved program learns. Where the points lie on a curve, that input "
        "alone decides the rule's value. The axes leave out the most extreme 2% of the points."
    )
    if any(map(numbers_kept, programs.values())):
        caption += " A rule that remembers also depends on earlier steps, so its points scatter."
    columns = columns_of(("rule", "input", "program", "input's value", "rule's value"), rows)
    return ReportFigure("rules", "What the rules do", caption, figure, columns)


def _central(values: np.ndarray) -> tuple[float, float]:
    finite = values[abs(values) < 1e100]
    low, high = np.quantile(finite, _CENTRAL) if len(finite) else (0.0, 0.0)
    margin = 0.1 * (high - low) or 0.1 * abs(low) or 1.0
    return low - margin, high + margin


def _hidden(lesion: Lesion) -> str:
    name = f"memory {lesion.input}" if lesion.memory else lesion.input
    return f"{name} from {lesion.rule}"


@paper_style()
def lesions_figure(found: Sequence[Lesion]) -> ReportFigure:
    names = [wrapped(_hidden(lesion), 1.1) for lesion in found]
    row_height = 0.08 + LINE * max(map(line_count, names), default=1)
    figure, (axes,) = new_figure(height=0.5 + max(0.8, row_height * len(found)))
    rises, errors = ([getattr(one, key) or 0.0 for one in found] for key in ("rise", "rise_error"))
    axes.barh(range(len(found)), rises, 0.7, xerr=errors, error_kw={"linewidth": 0.8})
    axes.set_yticks(range(len(found)), names)
    axes.invert_yaxis()
    axes.set(xlabel="rise in cost", ylabel="hidden input")
    are_shares = not any(lesion.rise_scale for lesion in found)
    label_linear(axes.xaxis, percent_text if are_shares else number_text)
    for row, lesion in enumerate(found):  # in a column of their own, where no bar can reach
        rise = gap_text(lesion.rise or 0.0) if are_shares else number_text(lesion.rise or 0.0, 3)
        text = rise if lesion.is_read else "not read"
        axes.text(1.03, row, text, transform=axes.get_yaxis_transform(), va="center", size=SMALL)
    caption = (
        "An input is hidden from a rule by putting a constant in its place: the one with which "
        "the program does best. A bar is how much the cost then rises, so a long bar is an input "
        "that the rule needs. The line at its end reaches one standard error to each side."
    )
    if any(lesion.memory for lesion in found):
        caption += f" {Traits.method_for_memories}"
    columns = {key: [getattr(lesion, key) for lesion in found] for key in Lesion.model_fields}
    return ReportFigure("lesions", "Which inputs matter", caption, figure, columns)


def loss_portraits(programs: list[Program], scorer: LearnerScorer, key: np.uint64) -> Portraits:
    """For the slider: each program's mean loss by age, in a mixture's longest life."""
    if isinstance(scorer, Mixture):
        scorer = max(scorer.parts, key=lambda part: part.examples)
    ages = np.array(thinned(range(1, scorer.examples + 1), _PORTRAIT_AGES))
    replicas = scorer.affordable(_PORTRAIT_REPLICAS)
    scores = scorer.scores(programs, key, replicas)
    curves = [score.curve[None, ages - 1] for score in scores]
    errors = [score.curve_error[None, ages - 1] for score in scores]
    return Portraits(ages.tolist(), "age", "mean loss", ["this one"], curves, errors)


def outcome_columns(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    keys = ("cost", "standard_error", "gap", "gap_error", "size", "good")
    rows = [(one.condition, one.seed, *attrgetter(*keys)(one.result)) for one in outcomes]
    return columns_of(("condition", "seed", *keys), rows)


@paper_style()
def costs_figure(rows: Mapping[str, Sequence[Outcome]]) -> ReportFigure:
    """From a study's runs, by condition."""
    groups = [Group(name, [f"seed {run.seed}" for run in runs]) for name, runs in rows.items()]
    figure, (axes,), heights = dot_rows(groups)
    entries = {}
    for runs, levels in zip(rows.values(), heights, strict=True):
        costs = [run.result.cost for run in runs]
        errors = np.array([run.result.standard_error for run in runs], float)
        dots = axes.errorbar(costs, levels, xerr=errors, fmt="o", color=COLOURS[0])
        entries["evolved program"] = dots
        rivals = [run.result.yardstick for run in runs]
        if rival_costs := [rival.cost for rival in rivals if rival]:
            mark_level(axes, float(np.mean(rival_costs)), levels, color="black", linestyle="dashed")
            entries["rival"] = axes.lines[-1]
    axes.set_xlabel("cost (lower is better)")
    label_linear(axes.xaxis)
    add_legend(figure, zip(entries.values(), entries, strict=True))
    columns = outcome_columns([run for runs in rows.values() for run in runs])
    caption = (
        f"A dot is the best program of one run, scored {sample_text(runs[0].result)}, with a bar "
        "of one standard error."
    )
    if "rival" in entries:
        caption += " The rival is the best known program, tuned where the runs tuned it."
    return ReportFigure("costs", "Every run's cost", caption + naming_note(groups), figure, columns)
