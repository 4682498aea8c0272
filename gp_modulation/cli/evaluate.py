"""`gpmod evaluate`."""

from argparse import Namespace
from dataclasses import asdict

from gp_modulation import jobs
from gp_modulation.cli import common
from gp_modulation.perceptron.score import Score
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.yardstick import yardstick_name
from gp_modulation.runs.team import Team
from gp_modulation.subjects import Subject


def command(arguments: Namespace, team: Team) -> None:
    subjects = common.subjects(arguments)
    groups = jobs.group_by_task(subjects, arguments.config, common.changes(arguments))
    scores: dict[int, Score] = {}
    for task, seed, places in groups:
        found = _score([subjects[place] for place in places], task, seed, team, arguments.reference)
        scores |= zip(places, found, strict=True)
    if arguments.json:
        common.print_json(
            [
                {"rule": subject.label, **asdict(scores[place])}
                | {"curve": scores[place].curve.tolist()}
                for place, subject in enumerate(subjects)
            ]
        )
        return
    for task, _, places in groups:
        _print_group(task, [(subjects[place].label, scores[place]) for place in places])


def _score(
    subjects: list[Subject], task: Task, seed: int, team: Team, reference: bool
) -> list[Score]:
    programs = [subject.program for subject in subjects]
    if reference:
        from gp_modulation.perceptron.reference import reference_score

        return team.map(
            lambda p: reference_score(p, task, task.replicas, seed, team.halt), programs
        )
    jobs.warn_of_long_life(task)
    return jobs.assess(programs, task, seed, team)


def _print_group(task: Task, scores: list[tuple[str, Score]]) -> None:
    ages = [age for age in (task.dimension, 5 * task.dimension) if age < task.examples]
    ages.append(task.examples)
    print(f"{common.describe_task(task)}, {task.replicas:,} replicas")
    common.print_table(
        ["rule", "fitness", f"gap to {yardstick_name(task)}", *(f"e_g({age})" for age in ages)],
        (
            [common.short(label), *common.fitness_cells(vars(score))]
            + [f"{score.curve[age - 1]:.4f}" for age in ages]
            for label, score in scores
        ),
    )
