"""What a search for programs found, in words."""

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


def comparison(gap: float, error: float | None, rival: str) -> str:
    """The end of a sentence that begins with a rule, given its gap to a rival."""
    noise = 2 * (error or 0)
    difference = f"its cost is {percent(gap)} {'lower' if gap < 0 else 'higher'}"
    if abs(gap) <= max(noise, 1e-5):
        if noise > LEVEL_GAP:
            return f"cannot be told from {rival} on so few replicas"
        return f"is as good as {rival}: their costs are equal, within the error of the measurement"
    if abs(gap) <= LEVEL_GAP:
        return f"is about as good as {rival}: {difference}"
    if gap < 0:
        return f"beats {rival}: {difference}"
    return f"{'comes close to' if gap <= _CLOSE_GAP else 'falls short of'} {rival}: {difference}"


def _verdict(words: Words, result: ProgramResult) -> str:
    """Against the baseline, and against the best known program if that is another."""
    own, known, opening = result.answer, result.known, f"The {result.answer_name} {words.noun}"
    if not known:
        return (
            f"{opening} has a cost of {brief(own.cost)}. To see how good that is, give "
            "the problem a `known` program to compare it with."
        )
    first, *others = known
    if own.gap is None:
        return f"{opening} has a cost of {brief(own.cost)}, and '{first}' one of 0."
    baseline = words.rivals.get(first, f"the known program '{first}'")
    text = f"{opening} {comparison(own.gap, own.gap_error, baseline)}."
    strongest = min(known, key=lambda name: known[name].cost)
    if strongest != first and known[strongest].cost:
        gap = own.cost / known[strongest].cost - 1
        text += f" It {comparison(gap, own.gap_error, f'the best known one, {strongest!r}')}."
    for name in others:
        if name in words.rivals and (gap := known[name].gap or 0):
            side, briefly = "less" if gap < 0 else "more", baseline.partition(",")[0]
            text += f" {words.rivals[name]} costs {percent(gap)} {side} than {briefly}."
    return text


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
            f"Its cost of {brief(own.cost)} is the geometric mean over the parts of the mixture. "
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
        return f"{found.late_loss:.3g}" if trained.gap is None else f"{found.gap or 0:+.1%}"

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
    opening = f"The {rule} holds" if result.validity.holds else f"Caution: the {rule} breaks down"
    return f"{opening} beyond its training: {'; '.join(facts)}."


def _where(found: Finding) -> str:
    size = f"N = {found.task['dimension']:,} with " if "dimension" in found.task else ""
    return f"at {size}{found.task['examples']:,} examples"
