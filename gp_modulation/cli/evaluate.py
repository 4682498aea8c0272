"""`gpmod evaluate`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gp_modulation import comparisons, jobs
from gp_modulation.cli import common
from gp_modulation.errors import InputError
from gp_modulation.experiments import is_backprop_run
from gp_modulation.language.program import Program
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.score import Score
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.yardstick import yardstick_name
from gp_modulation.runs.team import Team
from gp_modulation.subjects import Subject
from gp_modulation.text import shortened


def command(arguments: Namespace, team: Team) -> None:
    if any(map(is_backprop_run, arguments.rules)):
        from gp_modulation.cli import backprop

        backprop.evaluate(arguments, team)
        return
    subjects = common.subjects(arguments, comparisons.simulated)
    common.check_plot(arguments, len(subjects), team)
    groups = jobs.group_by_task(subjects, arguments.config, common.changes(arguments))
    if arguments.transfer:
        _transfer(arguments, subjects, groups, team)
        return
    scores: dict[int, Score] = {}
    for task, seed, places in groups:
        found = _score([subjects[place] for place in places], task, seed, team, arguments.reference)
        scores |= zip(places, found, strict=True)
    if arguments.plot:
        team.lead(lambda: _plot(arguments.plot, subjects, groups, scores))
    if arguments.json:
        common.print_json(
            [_as_json(subject, scores[place]) for place, subject in enumerate(subjects)]
        )
        return
    for task, _, places in groups:
        _print_group(task, [(subjects[place].label, scores[place]) for place in places])


def _as_json(subject: Subject, score: Score) -> dict[str, Any]:
    return {"rule": subject.label, **asdict(score), "curve": score.curve.tolist()}


def _transfer(
    arguments: Namespace,
    subjects: list[Subject],
    groups: list[tuple[Task, int, list[int]]],
    team: Team,
) -> None:
    from gp_modulation.analysis.transfer import neighbours

    if arguments.plot or arguments.reference or not all(s.program for s in subjects):
        raise InputError("--transfer takes programs only, and neither --plot nor --reference")
    objects = {}
    for own, seed, places in groups:
        tasks, programs = list(neighbours(own)), [subjects[place].program for place in places]
        jobs.warn_of_long_life(max(tasks, key=lambda task: task.examples / task.dimension))
        table = [jobs.assess(programs, task, seed, team) for task in tasks]
        for place, column in zip(places, zip(*table, strict=True), strict=True):
            objects[place] = _as_json(subjects[place], column[0]) | {
                "transfer": [
                    task.model_dump(include={"dimension", "examples", "label_noise"})
                    | score.figures()
                    for task, score in zip(tasks, column, strict=True)
                ]
            }
        if not arguments.json:
            print(f"Each task's gap to {yardstick_name(own)}")
            common.print_table(
                ["task", *(shortened(subjects[place].label) for place in places)],
                (
                    [common.describe_task(task), *(common.fitness_cells(vars(s))[1] for s in row)]
                    for task, row in zip(tasks, table, strict=True)
                ),
            )
    if arguments.json:
        common.print_json([objects[place] for place in range(len(subjects))])


def _score(
    subjects: list[Subject], task: Task, seed: int, team: Team, reference: bool
) -> list[Score]:
    if reference:
        comparisons.refuse_card(team, "--reference")
    else:
        jobs.warn_of_long_life(task)
    return comparisons.scores(subjects, task, seed, team, _slowly if reference else jobs.assess)


def _slowly(programs: Sequence[Program], task: Task, seed: int, team: Team) -> list[Score]:
    return team.map(lambda p: reference_score(p, task, task.replicas, seed, team.halt), programs)


def _plot(
    path: Path,
    subjects: list[Subject],
    groups: list[tuple[Task, int, list[int]]],
    scores: dict[int, Score],
) -> None:
    from gp_modulation.report.curves import Curve, save_plot

    curves = (
        Curve.simulated(subjects[place].label, scores[place], task.dimension)
        for task, _, places in groups
        for place in places
    )
    save_plot(path, curves, common.describe_task(groups[0][0]) if len(groups) == 1 else "")


def _print_group(task: Task, scores: list[tuple[str, Score]]) -> None:
    ages = [age for age in (task.dimension, 5 * task.dimension) if age < task.examples]
    ages.append(task.examples)
    print(f"{common.describe_task(task)}, {task.replicas:,} replicas")
    common.print_table(
        ["rule", "fitness", f"gap to {yardstick_name(task)}", *(f"e_g({age})" for age in ages)],
        (
            [shortened(label), *common.fitness_cells(vars(score))]
            + [f"{score.curve[age - 1]:.4f}" for age in ages]
            for label, score in scores
        ),
    )
