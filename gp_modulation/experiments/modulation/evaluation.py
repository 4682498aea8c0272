"""What `gpmod evaluate` does that is the perceptron's own."""

import logging
from collections.abc import Sequence

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.experiments.modulation.settings import describe_task
from gp_modulation.experiments.programs.entries import Entry, by_task
from gp_modulation.experiments.programs.output import score_as_json
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.transfer import neighbours
from gp_modulation.perceptron.bayes import bayes_score, check_task
from gp_modulation.perceptron.bound import bound_caveat, means_bound, optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task
from gp_modulation.report.terminal import gap_cell, print_json, print_table
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.settings import require_memory
from gp_modulation.scoring.mixture import part_key
from gp_modulation.scoring.score import Score


def refuse_gpu(team: Team, work: str) -> None:
    if team.device != "cpu":
        raise InputError(f"{work} has no kernel for the device {team.device!r}; use the CPU")


def _fast_scores(
    programs: Sequence[Program], task: Task, seed: int, team: Team, part: int = 0
) -> list[Score]:
    require_memory(32 * len(programs) * task.examples, f"the curves of {len(programs):,} rules")
    key = part_key(derive_key(seed, "evaluate"), part)
    return Evaluator(task, team).scores(programs, key, task.replicas)


def task_scores(entries: Sequence[Entry], team: Team, part: int, reference: bool) -> list[Score]:
    """`bound` is the optimum of this task, whatever it is in a mixture's other parts."""
    task, seed = entries[0].settings.task, entries[0].settings.seed
    numpy_seed = int(derive_key(seed, "part", part)) if part else seed
    programs = [optimal_rule(task) if means_bound(e.label) else e.program for e in entries]
    learners = {place: entries[place].label for place, one in enumerate(programs) if not one}
    for name in learners.values():
        refuse_gpu(team, name)
        check_task(name, task, task.replicas)
    programs, scores = list(filter(None, programs)), []
    if reference:
        refuse_gpu(team, "--reference")
        lives = task, task.replicas, numpy_seed, team.halt
        scores = team.map(lambda program: reference_score(program, *lives), programs)
    elif programs:
        scores = _fast_scores(programs, task, seed, team, part)
    for place, name in learners.items():
        scores.insert(place, bayes_score(name, task, task.replicas, numpy_seed, team))
    return scores


def _transfer_tasks(entry: Entry) -> list[Task]:
    """A mixture's neighbours are those of its first part."""
    trained = [part.task for part in entry.settings.parts]
    return list(dict.fromkeys([*trained, *neighbours(trained[0])]))


def transfer_records(entries: Sequence[Entry], own: list[Score], team: Team) -> list[Record]:
    """Each entry's `own` score, and its figures on the neighbouring tasks."""
    records = {}
    for places in by_task(entries):
        tasks, seed = _transfer_tasks(entries[places[0]]), entries[places[0]].settings.seed
        if caveat := bound_caveat(max(tasks, key=lambda task: task.examples / task.dimension)):
            logging.getLogger(__name__).warning(caveat)
        programs = [entries[place].program for place in places]
        table = [_fast_scores(programs, task, seed, team) for task in tasks]
        for place, column in zip(places, zip(*table, strict=True), strict=True):
            rows = [
                task.model_dump(include={"dimension", "examples", "label_noise"}) | score.figures()
                for task, score in zip(tasks, column, strict=True)
            ]
            records[place] = score_as_json(entries[place].label, own[place]) | {"transfer": rows}
    return [records[place] for place in range(len(entries))]


def print_transfer(entries: Sequence[Entry], records: list[Record], as_json: bool) -> None:
    if as_json:
        print_json(records)
        return
    for places in by_task(entries):
        first = entries[places[0]]
        print(f"Each task's gap to {first.settings.baseline_name}")
        print_table(
            ["task", *(shortened(entries[place].label) for place in places)],
            (
                [describe_task(task), *(gap_cell(records[p]["transfer"][row]) for p in places)]
                for row, task in enumerate(_transfer_tasks(first))
            ),
        )
