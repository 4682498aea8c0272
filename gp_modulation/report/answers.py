"""What a search for programs found, in words."""

import math

from gp_modulation.analysis.validity import Finding
from gp_modulation.common.digits import brief, percent
from gp_modulation.evolution.learner import Words
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Answer, Ending
from gp_modulation.report.tables import result_tables
from gp_modulation.scoring.figures import Figures
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.task import age_weights
from gp_modulation.search.simplify import TOLERANCE, simplify, with_short_numbers

LEVEL_GAP = 0.01
"""A rule this close to a rival is called as good."""
_CLOSE_GAP = 0.02  # the recommended rule may give up 1% for its brevity
_WORTH_PRUNING = 25  # nodes
_MOST_PRUNED_EFFORT = 100_000  # that of a perceptron's life of 1,000 examples
_AVERAGES = {
    "integrated": "on average over a life, with later examples counting more",
    "mean": "on average over a life",
    "final": "at the end of a life",
}


def program_ending(settings: ProgramSettings, result: ProgramResult, team: Team) -> Ending:
    scorer = settings.scorer(team, held_out=True)
    return Ending(answer(settings, result, scorer), result_tables(settings, result))


def answer(settings: ProgramSettings, result: ProgramResult, scorer: LearnerScorer) -> Answer:
    words, language = settings.learner.words, settings.run_language
    evolved, remarks = parse_program(result.answer.program, language), []
    short = _short_form(evolved, settings, scorer)
    if len(short) < len(evolved):
        remarks.append(
            f"The formula is the evolved one, cut from {len(evolved):,} nodes to {len(short):,}, "
            f"which changes its cost by at most {TOLERANCE:.1%}."
        )
    remarks.append(_meaning_of_cost(settings, result))
    remarks += filter(None, [on_validity(result)])
    remarks += [f"Caution: {caveat}." for caveat in settings.caveats([result])]
    terms = [*words.symbols, *(words.reworded.get(t, t) for t in terms_of(short, language))]
    verdict = _verdict(words, result)
    return Answer(words.task, verdict, formulas(short, language), terms, remarks, short)


def _short_form(program: Program, settings: ProgramSettings, scorer: LearnerScorer) -> Program:
    """With few digits. The paper's scheme leaves long rules, which are pruned if that is quick."""
    is_long = settings.evolution.scheme == "paper" and len(program) > _WORTH_PRUNING
    if is_long and scorer.effort <= _MOST_PRUNED_EFFORT:
        program = simplify(program, scorer, seed=settings.seed).program
    return with_short_numbers(program, scorer, settings.seed)


def comparison(gap: float, error: float | None, rival: str, scale: float | None = None) -> str:
    """The end of a sentence that begins with a rule. A gap that has a scale is a difference."""
    share, noise = gap / (scale or 1), 2 * (error or 0) / (scale or 1)
    size = brief(abs(gap)) if scale else percent(gap)
    difference = f"its cost is {size} {'lower' if gap < 0 else 'higher'}"
    if abs(share) <= max(noise, 1e-5):
        if noise > LEVEL_GAP:
            return f"cannot be told from {rival} on so few replicas, or so little data"
        return f"is as good as {rival}: their costs are equal, within the error of the measurement"
    if abs(share) <= LEVEL_GAP:
        return f"is about as good as {rival}: {difference}"
    if gap < 0:
        return f"beats {rival}: {difference}"
    return f"{'comes close to' if share <= _CLOSE_GAP else 'falls short of'} {rival}: {difference}"


def _verdict(words: Words, result: ProgramResult) -> str:
    """Against the baseline, and against the best known program if that is another."""
    own, known, opening = result.answer, result.known, f"The {result.answer_name} {words.noun}"
    if own.is_mostly_clipped:
        return (
            f"{opening} cannot be judged: {own.clipped_text} of its losses were too large, or no "
            "numbers, and counted as `worst`. Raise `worst`, or scale the loss down."
        )
    if not known:
        return (
            f"{opening} has a cost of {brief(own.cost)}. To see how good that is, give "
            "the problem a `known` program to compare it with."
        )
    (first, baseline), *others = known.items()
    rival = words.rivals.get(first, f"the known program '{first}'")
    if baseline.is_mostly_clipped:
        text = (
            f"{opening} has a cost of {brief(own.cost)}, and that of '{first}' is mostly clipped."
        )
    elif own.gap is None:
        text = f"{opening} has a cost of {brief(own.cost)}, and '{first}' one of 0."
    else:
        text = f"{opening} {comparison(own.gap, own.gap_error, rival, own.gap_scale)}."
    strongest = min(known, key=lambda name: known[name].cost)
    if strongest != first and not known[strongest].is_mostly_clipped:
        text += f" It {_against(own, known[strongest], f'the best known one, {strongest!r}')}."
    for name, other in others:
        if name in words.rivals and other.gap:
            side, briefly = "less" if other.gap < 0 else "more", rival.partition(",")[0]
            text += f" {words.rivals[name]} costs {percent(other.gap)} {side} than {briefly}."
    return text


def _against(own: Figures, other: Figures, rival: str) -> str:
    """The two were not paired with each other, so their errors are taken as independent."""
    difference = own.cost - other.cost
    error = math.hypot(own.standard_error or 0, other.standard_error or 0)
    if scale := own.gap_scale or other.gap_scale:
        return comparison(difference, error, rival, scale)
    if other.cost <= 0:
        return f"has a cost of {brief(own.cost)}, and {rival}, one of 0"
    return comparison(difference / other.cost, error / other.cost, rival)


def _meaning_of_cost(settings: ProgramSettings, result: ProgramResult) -> str:
    """A cost is a weighted sum of losses, so over the sum of the weights it is their mean."""
    own, words, tasks = result.answer, settings.learner.words, [p.task for p in settings.parts]
    means = [
        part.cost / age_weights(task.objective, task.examples).sum()
        for task, part in zip(tasks, own.by_part, strict=True)
    ]
    lowest, highest = words.loss_text(min(means)), words.loss_text(max(means))
    if settings.mixture:
        return (
            f"Its cost of {brief(own.cost)} is a mean over the parts of the mixture. "
            f"In those {words.loss_sentence.format(f'from {lowest} to {highest}')}."
        )
    text = (
        f"Its cost of {brief(own.cost)} means that {words.loss_sentence.format(lowest)}, "
        f"{_AVERAGES[tasks[0].objective]}."
    )
    if result.validity and tasks[0].objective != "final":
        late = words.loss_text(result.validity.trained.late_loss)
        text += f" Near the end of a life that is {late}."
    return text


def on_validity(result: ProgramResult) -> str | None:
    """One line on where the run's rule holds, if it was tried elsewhere."""
    if not (result.validity and result.validity.trials):
        return None
    trained, trials = result.validity.trained, result.validity.trials

    def measure(found: Finding) -> str:
        return f"{found.late_loss:.3g}" if trained.gap is None else _gap(found)

    # A gap to a weak baseline is too small, so it is worth quoting only if it is large even so.
    flattered = [one for one in trials if one.weak_baseline and not one.falls_behind]
    quoted = [trained, *(one for one in trials if one not in flattered)]
    course = ", ".join(f"{measure(one)} {_where(one)}" for one in quoted)
    facts = [f"{'its late loss' if trained.gap is None else 'its gap'} is {course}"]
    if flattered:
        losses = ", ".join(f"{one.late_loss:.2g} {_where(one)}" for one in flattered)
        facts.append(f"its error goes from {trained.late_loss:.2g} to {losses}")
    if worse := next((one for one in trials if one.unlearns), None):
        facts.append(f"its error has risen again {_where(worse)}")
    rule = f"{result.answer_name} rule"
    opening = f"The {rule} holds"
    if any(one.breaks_down for one in trials):
        opening = f"Caution: the {rule} breaks down"
    elif not result.validity.holds:
        opening = f"Caution: the advantage of the {rule} fades"
    return f"{opening} beyond its training: {'; '.join(facts)}."


def _gap(found: Finding) -> str:
    return f"{found.gap or 0:+.3g}" if found.gap_scale else f"{found.gap or 0:+.1%}"


def _where(found: Finding) -> str:
    size = f"N = {found.task['dimension']:,} with " if "dimension" in found.task else ""
    return f"at {size}{found.task['examples']:,} examples"
