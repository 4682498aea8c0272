"""What `gpmod evaluate` does that is a problem's own."""

from collections.abc import Sequence

from gp_modulation.experiments.problem.scorer import ProblemScorer
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.mixture import part_key
from gp_modulation.scoring.score import Score


def task_scores(entries: Sequence[Entry], team: Team, part: int, reference: bool) -> list[Score]:
    settings, programs = entries[0].settings, [entry.program for entry in entries]
    scorer = ProblemScorer(settings, team, held_out=True)
    replicas = part_key(derive_key(settings.seed, "evaluate"), part), settings.task.replicas
    if reference:
        return [scorer.reference_score(program, *replicas) for program in programs]
    return scorer.scores(programs, *replicas)
