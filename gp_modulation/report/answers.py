"""What a search for programs found, in words."""

from collections.abc import Sequence

from gp_modulation.analysis.validity import Finding
from gp_modulation.common.digits import brief, counted
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.mathematics import (
    formulas,
    has_marked_quotient,
    terms_of,
    with_plain_division,
)
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Answer, Ending
from gp_modulation.report.formats import on_poles
from gp_modulation.report.tables import result_tables
from gp_modulation.report.verdicts import against_rival, on_learning_nothing, verdict
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.task import age_weights
from gp_modulation.search.honesty import honest, poles_within_reach
from gp_modulation.search.simplify import TOLERANCE, simplify, with_short_numbers

_HONESTY_REPLICAS = 1024
_WORTH_PRUNING = 25  # nodes
_MOST_PRUNED_EFFORT = 100_000  # that of a perceptron's life of 1,000 examples
_AVERAGES = {
    "integrated": "on average over a life, with later examples counting more",
    "mean": "on average over a life",
    "final": "at the end of a life",
}


def program_ending(settings: ProgramSettings, result: ProgramResult, team: Team) -> Ending:
    return Ending(answer(settings, result, settings.scorer(team)), result_tables(settings, result))


def answer(settings: ProgramSettings, result: ProgramResult, scorer: LearnerScorer) -> Answer:
    words, language = settings.learner.words, settings.run_language
    evolved, remarks = parse_program(result.answer.program, language), []
    short = short_form(evolved, settings, scorer)
    if len(short) < len(evolved):
        remarks.append(
            f"The formula is the evolved one, cut from {len(evolved):,} nodes to {len(short):,}, "
            f"which changes its cost by at most {TOLERANCE:.1%}."
        )
    remarks.append(_meaning_of_cost(settings, result))
    remarks += filter(None, [on_validity(result)])
    if inputs := poles_within_reach(short, language, lambda: scorer.situations(short)):
        remarks.append(f"Caution: {on_poles(short, language, inputs)}.")
    remarks += [f"Caution: {caveat}." for caveat in settings.caveats([result])]
    others = _others(settings, result)
    own, *rest = _as_shown([short, *others.values()], settings, scorer)
    terms = symbols_explained([own, *rest], settings)
    judged = verdict(words, result)
    if words.verdict:
        judged = words.verdict(result, judged)
    elif result.learnt is False:
        judged = f"{on_learning_nothing(result)} {judged}"
    written = [(line, formulas(one, language)) for line, one in zip(others, rest, strict=True)]
    return Answer(words.task, judged, formulas(own, language), terms, remarks, short, written)


def symbols_explained(programs: Sequence[Program], settings: ProgramSettings) -> list[str]:
    """A line on each of the learner's own symbols, and on those that these formulas show."""
    words, lines = settings.learner.words, terms_of(sum(programs, ()), settings.run_language)
    return [*words.symbols, *(words.reworded.get(line, line) for line in lines)]


def _as_shown(
    programs: list[Program], settings: ProgramSettings, scorer: LearnerScorer
) -> list[Program]:
    """A quotient is marked only in a program whose cost rests on a protection."""
    key, replicas = derive_key(settings.seed, "report"), scorer.affordable(_HONESTY_REPLICAS)
    plain = honest(programs, scorer, settings.run_language, key, replicas)
    return [with_plain_division(one) if one in plain else one for one in programs]


def with_honest_quotients(
    programs: Sequence[Program], settings: ProgramSettings, team: Team
) -> list[Program]:
    """The same, but it scores only those programs in which a quotient would be marked."""
    marked = list(filter(has_marked_quotient, programs))
    shown = _as_shown(marked, settings, settings.scorer(team)) if marked else []
    forms = dict(zip(marked, shown, strict=True))
    return [forms.get(program, program) for program in programs]


def on_recommending(result: ProgramResult, noun: str) -> str:
    """What the word means, and how the best program differs."""
    if not (own := result.recommended):
        return ""
    text = f"“Recommended” is the smallest {noun} found that is nearly as good as the best one."
    if own.program == result.best_program:
        return f"{text} Here the two are the same."
    best = (
        f"the best has {counted(result.size, 'node')} and a cost of {brief(result.cost)}, where "
        f"this one has {own.size:,} and {brief(own.cost)}"
    )
    if result.cost < own.cost:
        return f"{text} So a better {noun} exists, and follows below: {best}."
    return f"{text} In the final measurement it is no worse: {best}."


def _others(settings: ProgramSettings, result: ProgramResult) -> dict[str, Program]:
    """The rest of the ladder, and the rival, each by the sentence that leads to it."""
    words, baseline, texts = settings.learner.words, str(settings.learner.baseline), {}
    rival = words.rivals.get(baseline, f"'{baseline}'").partition(",")[0]
    if result.rival:
        rival = f"tuned '{result.rival}'"
    for name, one in result.candidates.items():
        if one.program != result.answer.program:
            opening = f"The {name} {words.noun} has {counted(one.size, 'node')}"
            ending = f", and {against_rival(one, result, rival)}" if result.known else ""
            texts[f"{opening}{ending}."] = one.program
    if result.rival:
        texts[f"With its numbers tuned, '{result.rival}' is:"] = result.tuned[result.rival].rule
    return {line: parse_program(text, settings.run_language) for line, text in texts.items()}


def short_form(program: Program, settings: ProgramSettings, scorer: LearnerScorer) -> Program:
    """With few digits. The paper's scheme leaves long rules, which are pruned if that is quick."""
    is_long = settings.evolution.scheme == "paper" and len(program) > _WORTH_PRUNING
    if is_long and scorer.effort <= _MOST_PRUNED_EFFORT:
        program = simplify(program, scorer, seed=settings.seed).program
    return with_short_numbers(program, scorer, settings.seed)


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
    average = f"on average over {result.sample}" if result.sample else _AVERAGES[tasks[0].objective]
    text = (
        f"Its cost of {brief(own.cost)} means that {words.loss_sentence.format(lowest)}, {average}."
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
    elif result.validity.holds is None:
        opening = f"Caution: the replicas are too few to tell whether the {rule} holds"
    elif not result.validity.holds:
        opening = f"Caution: the advantage of the {rule} fades"
    return f"{opening} beyond its training: {'; '.join(facts)}."


def _gap(found: Finding) -> str:
    return f"{found.gap or 0:+.3g}" if found.gap_scale else f"{found.gap or 0:+.1%}"


def _where(found: Finding) -> str:
    size = f"N = {found.task['dimension']:,} with " if "dimension" in found.task else ""
    return f"at {size}{found.task['examples']:,} examples"
