"""`gpmod evaluate` for the perceptron's rules."""

from collections.abc import Sequence
from pathlib import Path

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.kind import EvaluateOptions
from gp_modulation.experiments.modulation.output import describe_task, warn_of_long_life
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.experiments.programs.output import check_plot_first, score_as_json
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.transfer import neighbours
from gp_modulation.perceptron.bayes import bayes_score, check_task
from gp_modulation.perceptron.bound import bound_name
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task
from gp_modulation.report.terminal import fitness_cells, gap_cell, print_json, print_table
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.score import Score


def refuse_gpu(team: Team, work: str) -> None:
    if team.device != "cpu":
        raise InputError(f"{work} has no kernel for the device {team.device!r}; use the CPU")


def fast_scores(programs: Sequence[Program], task: Task, seed: int, team: Team) -> list[Score]:
    """Each program's score, all on the same replicas."""
    require_memory(32 * len(programs) * task.examples, f"the curves of {len(programs):,} rules")
    return Evaluator(task, team).scores(programs, derive_key(seed, "evaluate"), task.replicas)


def _reference_scores(
    programs: Sequence[Program], task: Task, seed: int, team: Team
) -> list[Score]:
    return team.map(lambda p: reference_score(p, task, task.replicas, seed, team.halt), programs)


def score_entries(entries: Sequence[Entry], team: Team, reference: bool = False) -> list[Score]:
    """Each entry's score on its own task."""
    score_programs = _reference_scores if reference else fast_scores
    scores: dict[int, Score] = {}
    for places in by_task(entries):
        task, seed = entries[places[0]].settings.task_identity
        learners = {place: entries[place].label for place in places if not entries[place].program}
        for name in learners.values():
            refuse_gpu(team, name)
            check_task(name, task, task.replicas)
        if programs := {place: entries[place].program for place in places if place not in learners}:
            found = score_programs(list(programs.values()), task, seed, team)
            scores |= zip(programs, found, strict=True)
        for place, name in learners.items():
            scores[place] = bayes_score(name, task, task.replicas, seed, team)
    return [scores[place] for place in range(len(entries))]


def evaluate(entries: list[Entry], options: EvaluateOptions, team: Team) -> None:
    check_plot_first(options.plot, len(entries), team)
    if options.transfer:
        _transfer(entries, options, team)
        return
    groups = {entries[places[0]].settings.task_identity: places for places in by_task(entries)}
    for task, _ in groups:
        if options.reference:
            refuse_gpu(team, "--reference")
        else:
            warn_of_long_life(task)
    scores = score_entries(entries, team, options.reference)
    if plot := options.plot:
        team.lead(lambda: _plot(plot, entries, scores))
    if options.as_json:
        print_json([score_as_json(e.label, s) for e, s in zip(entries, scores, strict=True)])
        return
    for (task, _), places in groups.items():
        _print_group(task, [(entries[place].label, scores[place]) for place in places])


def _transfer(entries: list[Entry], options: EvaluateOptions, team: Team) -> None:
    if options.plot or options.reference or not all(entry.program for entry in entries):
        raise InputError("--transfer takes programs only, and neither --plot nor --reference")
    objects = {}
    for places in by_task(entries):
        own, seed = entries[places[0]].settings.task_identity
        tasks = list(neighbours(own))
        warn_of_long_life(max(tasks, key=lambda task: task.examples / task.dimension))
        programs = [entries[place].program for place in places]
        table = [fast_scores(programs, task, seed, team) for task in tasks]
        for place, column in zip(places, zip(*table, strict=True), strict=True):
            rows = [
                task.model_dump(include={"dimension", "examples", "label_noise"}) | score.figures()
                for task, score in zip(tasks, column, strict=True)
            ]
            objects[place] = score_as_json(entries[place].label, column[0]) | {"transfer": rows}
        if not options.as_json:
            print(f"Each task's gap to {bound_name(own)}")
            print_table(
                ["task", *(shortened(entries[place].label) for place in places)],
                (
                    [describe_task(task), *(gap_cell(score.figures()) for score in row)]
                    for task, row in zip(tasks, table, strict=True)
                ),
            )
    if options.as_json:
        print_json([objects[place] for place in range(len(entries))])


def _plot(path: Path, entries: list[Entry], scores: list[Score]) -> None:
    from gp_modulation.experiments.modulation.curves import ERROR_AGAINST_TIME
    from gp_modulation.report.curves import Curve, save_plot

    curves = (
        Curve.simulated(entry.label, score, entry.settings.task.dimension)
        for entry, score in zip(entries, scores, strict=True)
    )
    title = describe_task(entries[0].settings.task) if len(by_task(entries)) == 1 else ""
    save_plot(path, curves, ERROR_AGAINST_TIME, title)


def _print_group(task: Task, scores: list[tuple[str, Score]]) -> None:
    ages = [age for age in (task.dimension, 5 * task.dimension) if age < task.examples]
    ages.append(task.examples)
    print(f"{describe_task(task)}, {task.replicas:,} replicas")
    print_table(
        ["rule", "fitness", f"gap to {bound_name(task)}", *(f"e_g({age})" for age in ages)],
        (
            [shortened(label), *fitness_cells(score.figures())]
            + [f"{score.curve[age - 1]:.4f}" for age in ages]
            for label, score in scores
        ),
    )
