"""What a run of the first paper's experiment found, in words."""

from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.answer import chosen, comparison, short_form, subject
from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.language.program import Program
from gp_modulation.perceptron.language import FIELD, UPDATE_TERMS
from gp_modulation.report.answer import Answer
from gp_modulation.report.terminal import brief, percent
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.objective import age_weights

_AVERAGES = {
    "integrated": "on average over a life, with later examples counting more",
    "mean": "on average over a life",
    "final": "at the end of a life",
}
_COMMITTEE_TERMS = (
    "the student is three perceptrons, or units, and answers by their majority",
    "F sets the size of each update of a unit, J ← J + F·σ_B·S / (N/3)",
    "J is the unit's weight vector, S its third of the example, and σ_B the label, +1 or −1",
)
_UNITS_FIELD = "h = J·S / |J| is the unit's field, whose sign is its vote"


def _has_committee(settings: ModulationSettings) -> bool:
    return any(part.task.units > 1 for part in settings.parts)


def task_in_words(settings: ModulationSettings) -> str:
    student = "committee of perceptrons" if _has_committee(settings) else "perceptron"
    return f"A {student} learns from a teacher, one example at a time: {settings.task_text}."


def answer(settings: ModulationSettings, result: Record, scorer: LearnerScorer) -> Answer:
    short, on_pruning = short_form(settings, result, scorer)
    language, holds = settings.run_language, verdict(result)
    return Answer(
        task_in_words(settings),
        _verdict(settings, result),
        formulas(short, language),
        _terms(settings, short),
        [*on_pruning, _error_rate(settings, result), *filter(None, [holds])],
        short,
    )


def _terms(settings: ModulationSettings, program: Program) -> list[str]:
    terms = terms_of(program, settings.run_language)
    if not _has_committee(settings):
        return [*UPDATE_TERMS, *terms]
    return [*_COMMITTEE_TERMS, *(_UNITS_FIELD if term == FIELD.meaning else term for term in terms)]


def _verdict(settings: ModulationSettings, result: Record) -> str:
    figures, bound = chosen(result), "the bound, the best rule that theory gives"
    if any(part.task.teacher_moves for part in settings.parts):
        bound = "the bound, which is told how close it is to the teacher, as no rule can be"
    text = f"{subject(result, 'rule')} {comparison(figures['gap'], figures['gap_error'], bound)}."
    if hebb := result.get("hebb"):
        side = "less" if hebb["gap"] < 0 else "more"
        text += f" Hebb's rule, F = 1, costs {percent(hebb['gap'])} {side} than the bound."
    return text


def _error_rate(settings: ModulationSettings, result: Record) -> str:
    """A cost is a weighted sum of error rates, so over the sum of the weights it is their mean."""
    figures, tasks = chosen(result), [part.task for part in settings.parts]
    rates = [
        -part["fitness"] / age_weights(task.objective, task.examples).sum()
        for task, part in zip(tasks, figures.get("parts", [figures]), strict=True)
    ]
    cost = f"Its cost of {brief(-figures['fitness'])}"
    if settings.mixture:
        return (
            f"{cost} is the geometric mean over the parts of the mixture. In those the student "
            f"gets from {percent(min(rates))} to {percent(max(rates))} of new examples wrong."
        )
    text = (
        f"{cost} means that the student gets {percent(rates[0])} of new examples wrong, "
        f"{_AVERAGES[tasks[0].objective]}."
    )
    if "validity" in result and tasks[0].objective != "final":
        late = result["validity"]["trained"]["late_loss"]
        text += f" Near the end of a life that is {percent(late)}."
    return text
