"""Figures of one rule: its modulation, its learning curve and its recovery."""

from contextlib import suppress

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.programs.slider import Portraits
from gp_modulation.language.program import Program
from gp_modulation.perceptron.analysis.situations import profile, typical_lengths
from gp_modulation.perceptron.analysis.transfer import Recovery
from gp_modulation.perceptron.bayes import bayes_score, check_task
from gp_modulation.perceptron.bound import bound_name, optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import LEARNERS, perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.report.curves import Curve
from gp_modulation.report.figures import COLOURS, DASHES, GREY, ReportFigure, columns_of, new_figure

FIELDS = np.linspace(-3, 3, 120)
"""The values of σ_B·h that F is drawn at. None is 0, where many rules jump."""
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
    legend, x = [f"μ = {age}" for age in ages], fields.round(3).tolist()
    return Portraits(x, "σB·h (wrong ← 0 → right)", "modulation, F", legend, curves)


def modulation_figure(program: Program, task: Task) -> ReportFigure:
    plain = perceptron_rule("variational")
    optimum = plain if task.teacher_moves else optimal_rule(task)
    ages = shown_ages(task)
    rules = {"variational" if optimum == plain else "bound": optimum, "evolved": program}
    figure, panels = new_figure(2)
    rows = []
    lengths = typical_lengths(list(rules.values()), task, ages)
    for axes, (name, rule), row in zip(panels, rules.items(), lengths, strict=True):
        curves = profile(rule, task, FIELDS, ages, row)
        for age, length, curve, dashes in zip(ages, row, curves, DASHES, strict=False):
            axes.plot(FIELDS, curve, linestyle=dashes, label=f"μ = {age}, |J| = {length:.3g}")
            rows += [(name, age, length, *point) for point in zip(FIELDS, curve, strict=True)]
        axes.axvline(0, color=GREY, linewidth=0.5)
        axes.set(title=name, xlabel="$σ_B h$ (wrong ← 0 → right)", ylabel="modulation, $F$")
        axes.legend(frameon=False, fontsize="small")
    caption = (
        "The paper's Fig. 1. F at the median length of J at each age μ, averaged over the two "
        "labels. A slope is surprise, and a change with age is performance. The scales need not "
        "agree, since only the direction of J counts. Old students are hardly ever confidently "
        "wrong, so evolution leaves the far left of their curves free."
    )
    columns = columns_of(("rule", "age", "length", "sigma_B*h", "F"), rows)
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
    for name in LEARNERS if replicas >= 16 else ():
        with suppress(InputError):  # they are not defined in every environment
            check_task(name, task, replicas)
            scores[name] = bayes_score(name, task, replicas, int(key), evaluator.team)
    return [Curve.simulated(name, score, task.dimension) for name, score in scores.items()]


def recovery_figure(recovery: Recovery) -> ReportFigure:
    figure, (axes,) = new_figure()
    ages = np.unique(np.linspace(1, recovery.task.examples, 600).round().astype(int))
    curves = {name: score.curve[ages - 1] for name, score in recovery.scores.items()}
    for (name, curve), dashes, colour in zip(curves.items(), DASHES, COLOURS, strict=False):
        axes.plot(ages, curve, linestyle=dashes, color=colour, label=name)
    for age in recovery.task.switch_at:
        axes.axvline(age, color=GREY, linewidth=0.5)
    axes.set(xlabel="age, μ", ylabel="generalisation error, $e_g$", ylim=(0, 0.55))
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize="small")
    lesioned = (
        f"is shown J at the fixed length {recovery.length:.3g}, the best for this task"
        if recovery.length
        else "is the same, as it never reads J"
    )
    caption = (
        "A new teacher takes over at the vertical line, and a rule that recovers slowly "
        f"perseveres. Without performance the rule {lesioned}. The informed rule is told its "
        "true overlap."
    )
    return ReportFigure("recovery", "Perseveration", caption, figure, {"age": ages, **curves})
