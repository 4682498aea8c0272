"""Figures of one rule: its modulation, its learning curve and its recovery."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gp_modulation.common.digits import counted, percent
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.curves import Curve
from gp_modulation.language.program import Program
from gp_modulation.perceptron.analysis.situations import profile, typical_lengths
from gp_modulation.perceptron.analysis.transfer import Recovery
from gp_modulation.perceptron.bayes import bayes_score, check_task
from gp_modulation.perceptron.bound import bound_name, optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import BAYES_LEARNERS, perceptron_rule
from gp_modulation.perceptron.pages.profiles import (
    EXPLANATION,
    FIELDS,
    HEADINGS,
    frame_steps,
    profiles_of,
)
from gp_modulation.perceptron.task import Task
from gp_modulation.report.figures import (
    GREY,
    ReportFigure,
    columns_of,
    draw_with_band,
    looks,
    new_figure,
    paper_style,
)
from gp_modulation.report.labels import add_legend
from gp_modulation.report.scales import label_whole_numbers
from gp_modulation.report.slider import Portraits

_IN_WORDS = {
    "evolved": "evolved rule",
    "intact": "the rule",
    "without performance": "without performance",
    "hebb": "Hebb's rule",
    "bound": "the bound",
    "informed": "the bound",
    "bayes-scalar": "Bayes, one variance",
    "bayes-full": "Bayes, full covariance",
}
_REPLICAS = 8192
_BAYES_WORK = 2 * 10**8


def shown_ages(task: Task) -> list[int]:
    ages = (task.dimension // 4, task.dimension, 3 * task.dimension, task.examples)
    return sorted({min(max(1, age), task.examples) for age in ages})


def modulation_portraits(programs: list[Program], task: Task) -> Portraits:
    """For the page's slider: each rule's F at a few ages."""
    ages, fields = shown_ages(task), FIELDS[::2]
    lengths = typical_lengths(programs, task, ages)
    curves = [profile(p, task, fields, ages, row) for p, row in zip(programs, lengths, strict=True)]
    legend, x = [f"after {age:,} examples" for age in ages], fields.round(3).tolist()
    return Portraits(x, "σB·h (wrong ← 0 → right)", "modulation, F", legend, curves)


def draw_beside_bound(panels: Sequence[Any], program: Program, task: Task) -> list[tuple]:
    """The bound in one panel and the rule in another. It returns the rows of what it drew."""
    bound, ages = optimal_rule(task), shown_ages(task)
    named = {"the bound": bound, "the evolved rule": program}
    rules = {name: profiles_of(rule, task, ages) for name, rule in named.items()}
    rows = []
    for axes, (name, found) in zip(panels, rules.items(), strict=True):
        for age, length, F, steps, look in zip(ages, *found, found.steps, looks(), strict=False):
            axes.plot(FIELDS, steps, label=f"after {age:,} example{'s' * (age > 1)}", **look)
            rows += [(name, age, length, *point) for point in zip(FIELDS, F, steps, strict=True)]
        axes.set_title(name.capitalize())
    frame_steps(panels, np.array([found.steps for found in rules.values()]))
    return rows


@paper_style()
def modulation_figure(program: Program, task: Task) -> ReportFigure:
    figure, panels = new_figure(1, 2, 3.8, sharex=True, sharey=True)
    rows = draw_beside_bound(panels, program, task)
    add_legend(figure)
    caption = (
        "The paper's Fig. 1, with both panels on one scale. The bound is theory's optimum. "
        f"{EXPLANATION} A slope shows that the rule senses surprise. Old students are hardly "
        "ever confidently wrong, so evolution leaves the far left of their curves free."
    )
    if task.units > 1:
        caption += " This is one unit's rule when the other two disagree, so that its vote decides."
    columns = columns_of(("rule", *HEADINGS), rows)
    return ReportFigure("modulation", "What the rule does", caption, figure, columns)


def learning_curves(program: Program, evaluator: Evaluator, key: np.uint64) -> list[Curve]:
    task = evaluator.task
    rules = {
        "evolved": program,
        "hebb": perceptron_rule("hebb"),
        bound_name(task): optimal_rule(task),
    }
    found = evaluator.scores(list(rules.values()), key, evaluator.affordable(_REPLICAS))
    scores = dict(zip(rules, found, strict=True))
    replicas = min(_REPLICAS, _BAYES_WORK // (task.examples * task.dimension**2))
    for name in BAYES_LEARNERS if replicas >= 16 else ():
        with suppress(InputError):  # they are not defined in every environment
            check_task(name, task, replicas)
            scores[name] = bayes_score(name, task, replicas, int(key), evaluator.team)
    return [Curve.simulated(_IN_WORDS[name], one, task.dimension) for name, one in scores.items()]


@paper_style()
def recovery_figure(recovery: Recovery) -> ReportFigure:
    figure, (axes,) = new_figure()
    ages = np.unique(np.linspace(1, recovery.task.examples, 600).round().astype(int))
    columns: dict[str, Any] = {"examples seen": ages}
    as_in_learning_curves = ("intact", "hebb", "informed", "without performance")
    for name, look in zip(as_in_learning_curves, looks(), strict=False):
        score, label = recovery.scores[name], _IN_WORDS[name]
        measure = score.loss.at(ages - 1)
        draw_with_band(axes, ages, measure, label=label, **look)
        columns[label], columns[f"standard error of {label}"] = measure
    style = {"transform": axes.get_xaxis_transform(), "linewidth": 0.5, "zorder": 0}
    axes.vlines(recovery.task.switch_at, 0, 1, GREY, label="new teacher", **style)
    top = max(0.55, 1.03 * max(score.curve.max() for score in recovery.scores.values()))
    axes.set(xlabel="examples seen", ylabel="error rate on new examples, $e_g$", ylim=(0, top))
    label_whole_numbers(axes.xaxis)
    add_legend(figure)
    lesioned = (
        f"is always shown the same length, {recovery.length:.3g}, which is the best for this task"
        if recovery.length
        else "is unchanged, since it never reads J"
    )
    caption = (
        "A new teacher takes over at the upright line, and the student is back to guessing. To "
        "recover slowly is to persevere. A rule senses its performance through the length of "
        f"the student's weights J. Without performance, this rule {lesioned}. Hebb's rule is "
        "F = 1. The bound is theory's optimum, which here is told how close the student truly is "
        "to the teacher. A band reaches one standard error to each side."
    )
    intact, hebb, _, blind = (percent(recovery.scores[n].curve[-1]) for n in as_in_learning_curves)
    later = counted(recovery.task.examples + 1 - max(recovery.task.switch_at), "example")
    finding = (
        f"After {later} from a new teacher, the student gets {intact} of new examples wrong. "
        f"Without performance that is {blind}, and under Hebb's rule {hebb}."
    )
    return ReportFigure("recovery", "Perseveration", caption, figure, columns, finding)
