"""A run's result: its chosen programs and the known ones, on replicas that no choice has seen."""

from collections.abc import Sequence
from dataclasses import replace

from gp_modulation.evolution.results import Candidate, ProgramResult, Tuned
from gp_modulation.evolution.selection import Chosen
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import Program, depth
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.figures import Estimate, Figures
from gp_modulation.scoring.learner import LearnerScorer

_NEXT_TO_NOTHING = 0.1
"""Of what the best known program gains over doing nothing."""


def measured(
    chosen: Chosen, settings: ProgramSettings, held_out: LearnerScorer, replicas: int
) -> ProgramResult:
    learner, language = settings.learner, settings.run_language
    key, others = derive_key(settings.seed, "report"), list(learner.known.values())[1:]
    programs = list(dict.fromkeys([chosen.best, *chosen.front, *others, *chosen.tuned.values()]))
    scores = dict(zip(programs, held_out.scores(programs, key, replicas), strict=True))
    known = [held_out.baseline_score(key, replicas).figures()] if learner.known else []
    known += [scores[program].figures() for program in others]
    rivals = list(chosen.tuned.values())
    for program, own in zip(rivals, held_out.measures(rivals, key, replicas), strict=True):
        scores[program] = replace(scores[program], measures=own)
    tuned = {
        name: Tuned(
            **dict(scores[program].figures()),
            rule=program_text(program, language, infix),
            size=len(program),
            **scores[program].curves_as_json(),
            replicas=replicas,
            task=settings.task_table,
        )
        for name, program in chosen.tuned.items()
    }

    rival = min(tuned, key=lambda name: tuned[name].cost, default=None)
    to_rival: dict[Program, Estimate] = {}
    if rival:
        rungs = list(
            dict.fromkeys(filter(None, (chosen.best, chosen.recommended, chosen.shortest)))
        )
        paired = held_out.scores(rungs, key, replicas, baseline=chosen.tuned[rival])
        to_rival = {rung: s.figures().whole for rung, s in zip(rungs, paired, strict=True)}

    def candidate(program: Program) -> Candidate:
        evolved = chosen.evolved.get(program, program)
        return Candidate(
            **dict(scores[program].figures()),
            size=len(program),
            program=program_text(program, language),
            infix=program_text(program, language, infix),
            evolved=None if evolved == program else program_text(evolved, language),
            to_rival=to_rival.get(program),
        )

    best, yardsticks = candidate(chosen.best), [tuned[rival]] if rival else known[:1]
    return settings.result_record(
        **dict(best),
        best_program=best.program,
        depth=depth(chosen.best),
        confirmed=chosen.confirmed,
        replicas=replicas,
        front=list(map(candidate, chosen.front)),
        recommended=candidate(chosen.recommended) if chosen.recommended else None,
        shortest=candidate(chosen.shortest) if chosen.shortest else None,
        good=is_good(best.to_rival or best, yardsticks[0], learner.good_gap) if known else None,
        known=dict(zip(learner.known, known, strict=True)),
        tuned=tuned,
        rival=rival,
        sample=learner.words.sample,
        learnt=_has_learnt(chosen.best, yardsticks, settings, held_out),
    )


def is_good(best: Estimate, rival: Figures, good_gap: float) -> bool | None:
    if best.is_mostly_clipped or rival.is_mostly_clipped:
        return None
    return best.cost <= rival.cost if best.share is None else best.share <= good_gap


def _has_learnt(
    best: Program, rivals: Sequence[Figures], settings: ProgramSettings, held_out: LearnerScorer
) -> bool:
    """Whether it clearly beats the program whose rules are all 0, and not by next to nothing."""
    idle, key = (0.0,) * len(settings.run_language.rules), derive_key(settings.seed, "report")
    (score,) = held_out.scores([best], key, settings.final.choose_replicas, baseline=idle)
    idle_cost = score.cost + score.gain
    least_gain = _NEXT_TO_NOTHING * max((idle_cost - rival.cost for rival in rivals), default=0)
    return score.figures().is_clearly_lower and score.gain >= least_gain
