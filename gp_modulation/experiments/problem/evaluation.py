"""`gpmod evaluate` for a problem's programs."""

from collections.abc import Sequence
from pathlib import Path

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import EvaluateOptions, Query
from gp_modulation.experiments.problem.output import describe_task, score_cells, score_headings
from gp_modulation.experiments.problem.programs import problem_entries
from gp_modulation.experiments.problem.scorer import ProblemScorer
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.experiments.programs.output import check_plot_first, score_as_json
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import print_json, print_table
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.score import Score


def score_entries(entries: Sequence[Entry], team: Team, reference: bool = False) -> list[Score]:
    """Each entry's score on its own problem."""
    scores: dict[int, Score] = {}
    for places in by_task(entries):
        settings = entries[places[0]].settings
        scorer, task = ProblemScorer(settings, team, held_out=True), settings.task
        require_memory(32 * len(places) * task.examples, f"the curves of {len(places):,} programs")
        programs = [entries[place].program for place in places]
        replicas = derive_key(settings.seed, "evaluate"), task.replicas
        if reference:
            found = [scorer.reference_score(program, *replicas) for program in programs]
        else:
            found = scorer.scores(programs, *replicas)
        scores |= zip(places, found, strict=True)
    return [scores[place] for place in range(len(entries))]


def evaluate(query: Query, options: EvaluateOptions, team: Team) -> None:
    if options.transfer:
        raise InputError("--transfer is for the perceptron; for a problem, use --set task.KEY=…")
    entries = problem_entries(query)
    check_plot_first(options.plot, len(entries), team)
    scores = score_entries(entries, team, options.reference)
    if plot := options.plot:
        team.lead(lambda: _plot(plot, entries, scores))
    if options.as_json:
        print_json([score_as_json(e.label, s) for e, s in zip(entries, scores, strict=True)])
        return
    for places in by_task(entries):
        _print_group([entries[place] for place in places], [scores[place] for place in places])


def _plot(path: Path, entries: list[Entry], scores: list[Score]) -> None:
    from gp_modulation.experiments.problem.figures import LOSS_AGAINST_AGE
    from gp_modulation.report.curves import Curve, save_plot

    curves = map(Curve.simulated, (entry.label for entry in entries), scores)
    title = shortened(describe_task(entries[0].settings), 70) if len(by_task(entries)) == 1 else ""
    save_plot(path, curves, LOSS_AGAINST_AGE, title)


def _print_group(entries: list[Entry], scores: list[Score]) -> None:
    settings = entries[0].settings
    examples = settings.task.examples
    ages = sorted({max(1, examples // 10), max(1, examples // 2), examples})
    print(f"{describe_task(settings)}, {settings.task.replicas:,} replicas")
    print_table(
        ["program", *score_headings(settings), *(f"loss({age})" for age in ages)],
        (
            [shortened(entry.label), *score_cells(settings, score.figures())]
            + [f"{score.curve[age - 1]:#.4g}" for age in ages]
            for entry, score in zip(entries, scores, strict=True)
        ),
    )
