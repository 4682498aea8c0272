"""What a problem's run found, in words."""

from gp_modulation.experiments.problem.settings import ProblemSettings
from gp_modulation.experiments.programs.answer import chosen, comparison, short_form, subject
from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.report.answer import Answer
from gp_modulation.report.terminal import brief
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.objective import age_weights


def task_in_words(settings: ProblemSettings) -> str:
    about = settings.traced.description.paragraphs[0]
    return f"The problem is {settings.task_text}. {about}".strip()


def answer(settings: ProblemSettings, result: Record, scorer: LearnerScorer) -> Answer:
    short, on_pruning = short_form(settings, result, scorer)
    language, holds = settings.run_language, verdict(result)
    return Answer(
        task_in_words(settings),
        _verdict(settings, result),
        formulas(short, language),
        [*settings.traced.description.paragraphs[1:], *terms_of(short, language)],
        [*on_pruning, _meaning_of_cost(settings, result), *filter(None, [holds])],
        short,
    )


def _verdict(settings: ProblemSettings, result: Record) -> str:
    """Against the first known program, and against the best of them if that is another."""
    figures, first, opening = chosen(result), settings.baseline_name, subject(result, "program")
    if first is None:
        return (
            f"{opening} has a cost of {brief(-figures['fitness'])}. To see how good that is, give "
            "the problem a `known` program to compare it with."
        )
    if figures["gap"] is None:
        return f"{opening} has a cost of {brief(-figures['fitness'])}, and '{first}' one of 0."
    rival = f"the known program '{first}'"
    text = f"{opening} {comparison(figures['gap'], figures['gap_error'], rival)}."
    known = result.get("known", {})
    strongest = max(known, key=lambda name: known[name]["fitness"], default=first)
    if strongest != first and known[strongest]["fitness"]:
        gap = figures["fitness"] / known[strongest]["fitness"] - 1
        rival = f"the best known one, '{strongest}'"
        text += f" It {comparison(gap, figures['gap_error'], rival)}."
    return text


def _meaning_of_cost(settings: ProblemSettings, result: Record) -> str:
    cost, task = -chosen(result)["fitness"], settings.task
    opening = f"Its cost of {brief(cost)}"
    if settings.mixture:
        return f"{opening} is the geometric mean of its costs in the parts of the mixture."
    if task.objective == "final":
        return f"{opening} is the loss that `step` returns at the end of a life, on average."
    text = f"{opening} is the loss that `step` returns, on average over a life."
    if task.objective == "integrated":
        mean = cost / age_weights(task.objective, task.examples).sum()
        text = (
            f"{opening} means that the loss which `step` returns is {brief(mean)} on average over "
            "a life, with later examples counting more."
        )
    if "validity" in result:
        late = result["validity"]["trained"]["late_loss"]
        text += f" Near the end of a life the loss is {late:.3g}."
    return text
