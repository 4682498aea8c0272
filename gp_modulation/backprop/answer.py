"""What a backprop run found, in words."""

from gp_modulation.backprop.cross_entropy import on_cross_entropy
from gp_modulation.backprop.genes import GENES, OFFSETS
from gp_modulation.backprop.records import LAST_AGE, BackpropResult
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.digits import counted
from gp_modulation.language.exports import latex
from gp_modulation.language.mathematics import Formula
from gp_modulation.report.contents import Answer

_COSTS = {"sse": "squared error", "ce": "cross-entropy"}
_MEANINGS = {gene.name: gene.meaning for gene in GENES}


def age_text(age: float | None) -> str:
    return f"not by {LAST_AGE}" if age is None or age > LAST_AGE else f"{age:g}"


def task_in_words(settings: BackpropSettings) -> str:
    patterns, outputs = settings.patterns.targets.shape
    return (
        f"Networks learn the mapping {settings.task.title} by backpropagation of "
        f"{_COSTS[settings.learning.cost]}: {patterns:,} patterns, each of "
        f"{settings.patterns.inputs.shape[1]:,} binary inputs and {outputs:,} binary outputs. "
        "Evolution tunes their genes, such as the learning rates."
    )


def answer(settings: BackpropSettings, result: BackpropResult) -> Answer:
    genes = result.genes
    state = "" if result.year is None else f"Not finished: this is year {result.year:,}. "
    terms = ["δ is the error signal of an output o, whose target is t"]
    if genes["toff"]:
        terms.append(f"the targets are moved in from 0 and 1 by toff = {genes['toff']:.3g}")
    return Answer(
        task_in_words(settings),
        state + _verdict(settings, result),
        [error_signal(settings, genes)],
        terms,
        [
            on_cross_entropy(settings.learning, genes),
            *_on_offsets(result),
            _error_rate(settings, result),
        ],
    )


def _verdict(settings: BackpropSettings, result: BackpropResult) -> str:
    age, epochs = result.solving_age, settings.learning.epochs
    if age is None:
        return (
            f"Most of the evolved networks do not learn the mapping: after {LAST_AGE} years of "
            f"training, or {LAST_AGE * epochs:,} passes through the patterns, "
            f"{result.solved_by_age[-1]:.0%} of them have been free of errors."
        )
    years, passes = counted(age, "year"), counted(age * epochs, "pass", "passes")
    return (
        f"The evolved networks learn the mapping: half of them make no errors after {years} of "
        f"training, which is {passes} through the patterns."
    )


def error_signal(settings: BackpropSettings, genes: dict[str, float]) -> Formula:
    if settings.learning.cost == "ce":
        return Formula("δ = t − o", r"\delta = t - o")
    if not genes["spo2"]:
        return Formula("δ = (t − o)·o·(1 − o)", r"\delta = (t - o)\,o\,(1 - o)")
    offset = f"{genes['spo2']:.3g}"
    in_latex = latex((float(offset),))
    return Formula(
        f"δ = (t − o)·(o·(1 − o) + {offset})",
        rf"\delta = (t - o)\,\left(o\,(1 - o) + {in_latex}\right)",
    )


def _on_offsets(result: BackpropResult) -> list[str]:
    sentences = []
    for name in OFFSETS:
        if (is_unused := result.unused.get(name)) is not None:
            age = result.solving_age_without[name]
            outcome = f"half have learnt it by age {age}" if age else "most never learn it"
            use = "unused" if is_unused else "needed"
            sentences.append(f"The {_MEANINGS[name]}, {name}, is {use}: without it {outcome}.")
    return [" ".join(sentences)] if sentences else []


def _error_rate(settings: BackpropSettings, result: BackpropResult) -> str:
    first, last = result.errors_by_age[0], result.errors_by_age[-1]
    return (
        f"An error is an output that is more than 0.2 from its target. Of its "
        f"{settings.patterns.targets.size:,} outputs, the median network gets {first:g} wrong "
        f"after one year, and {last:g} after {LAST_AGE}."
    )
