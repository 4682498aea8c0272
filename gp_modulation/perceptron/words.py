"""How results speak of the perceptron."""

from collections.abc import Mapping, Sequence
from typing import Any

from gp_modulation.common.digits import percent
from gp_modulation.evolution.learner import Axes, Words
from gp_modulation.perceptron.analysis.lesions import THRESHOLD
from gp_modulation.perceptron.language import FIELD, UPDATE_TERMS
from gp_modulation.perceptron.task import Task
from gp_modulation.search.mixture import value_texts

ERROR_AGAINST_TIME = Axes(
    "examples seen per input, $t$",
    "error rate on new examples, $e_g$",
    "How often a student of each age is wrong on a new example, which is its generalisation "
    "error. Guessing gives 0.5. Time t is the number of examples seen over the number of inputs, "
    "and is often called α. The bound is theory's optimum for a rule of this kind, and Hebb's "
    "rule is F = 1. A Bayesian learner also keeps track of how unsure it is, so it can beat the "
    "bound.",
    is_logarithmic=True,
)
_SOURCE = (
    "The experiment follows Nestor Caticha and Juan Pablo Neirotti, “The evolution of learning "
    "systems: to Bayes or not to be”. That is “the paper” on this page."
)
_COMMITTEE_TERMS = (
    "the student is three perceptrons, or units, and answers by their majority",
    "F sets the size of each update of a unit, J ← J + F·σ_B·S / (N/3)",
    "J is the unit's weight vector, S its third of the example, and σ_B the label, +1 or −1",
)
_UNITS_FIELD = "h = J·S / |J| is the unit's field, whose sign is its vote"
_TERMS = {
    "teacher, student": (
        "The teacher is a hidden network that labels random examples of N inputs. The student "
        "sees each labelled example once, and tries to become like the teacher."
    ),
    "rule, F": (
        "The formula that evolves, also called the modulation. It says how strongly the "
        "student learns from each example. Hebb's rule, F = 1, treats all examples alike."
    ),
    "age μ, time t": "μ counts the examples so far, and t = μ/N is the usual α.",
    "e_g": "The generalisation error: the share of new examples that the student gets wrong.",
    "surprise": (
        "A rule senses surprise if it treats an example that the student got wrong unlike one "
        "that it got right. σ_B·h is positive for a right answer, and negative for a wrong one."
    ),
    "performance": (
        "A rule senses performance if it changes its ways as the student improves, which it "
        "can tell from the length of J."
    ),
    "lesion": (
        "The test for those two traits. We hide the label σ_B, or the length of J, from the "
        f"rule. It has the trait if its cost then rises by more than {THRESHOLD:.0%}."
    ),
    "onset": "The generation from which at least half of the population has a trait.",
}
_BOUND = (
    "The best rule that theory gives for this task. It is exactly optimal only as N grows, so an "
    "evolved rule can beat it a little."
)
_INFORMED = (
    " Where the teacher moves it is called informed, as it is told how close the student is to the "
    "teacher, which no rule can know."
)


def describe_task(task: Task, mixture: Mapping[str, list[Any]] | None = None) -> str:
    """The dimension, the life, and whatever else is not the paper's."""
    always = task.model_dump(include={"dimension", "examples"})
    values = always | task.model_dump(exclude_defaults=True, exclude={"replicas"})
    texts = value_texts(values, mixture or {})
    size, life = texts.pop("dimension"), texts.pop("examples")
    return ", ".join([f"N = {size}", f"{life} examples", *map(" = ".join, texts.items())])


def words_for(in_short: str, tasks: Sequence[Task], baseline: str) -> Words:
    """For the tasks of a mixture, which `describe_task` has put in short."""
    is_committee = any(task.units > 1 for task in tasks)
    student = "committee of perceptrons" if is_committee else "perceptron"
    bound, defined = "the bound, the best rule that theory gives", _BOUND
    if any(task.teacher_moves for task in tasks):
        bound = "the bound, which is told how close it is to the teacher, as no rule can be"
        defined += _INFORMED
    return Words(
        task=f"A {student} learns from a teacher, one example at a time: {in_short}.",
        task_in_short=in_short,
        noun="rule",
        symbols=_COMMITTEE_TERMS if is_committee else UPDATE_TERMS,
        reworded={FIELD.meaning: _UNITS_FIELD} if is_committee else {},
        rivals={baseline: bound, "hebb": "Hebb's rule, F = 1,"},
        loss="e_g",
        loss_sentence="the student gets {} of new examples wrong",
        loss_text=percent,
        axes=ERROR_AGAINST_TIME,
        terms=_TERMS | {"the bound": defined},
        source=_SOURCE,
    )
