"""How the result of the first paper's experiment is printed."""

import json
import logging

from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.output import print_best, print_front
from gp_modulation.perceptron.bound import bound_caveat
from gp_modulation.perceptron.task import Task
from gp_modulation.report.terminal import fitness_cells, print_table
from gp_modulation.runs.experiment import Record


def describe_task(task: Task) -> str:
    unusual = task.model_dump(exclude_defaults=True, exclude={"dimension", "examples", "replicas"})
    details = [f"{key} = {json.dumps(value)}" for key, value in unusual.items()]
    return ", ".join([f"N = {task.dimension}", f"{task.examples} examples", *details])


def warn_of_long_life(task: Task) -> None:
    if caveat := bound_caveat(task):
        logging.getLogger(__name__).warning(caveat)


def print_result(settings: ModulationSettings, result: Record) -> None:
    print_best(result, settings.run_language)
    warn_of_long_life(settings.task)
    print(f"{describe_task(settings.task)}, {result['replicas']:,} held-out replicas")
    rows = {"best": result, "hebb": result["hebb"], result["bound"]["name"]: result["bound"]}
    print_table(["rule", "fitness", "gap"], ([n, *fitness_cells(row)] for n, row in rows.items()))
    print_front(result, settings.run_language)
    if settings.evolution.scheme == "paper" and not (result["good"] or settings.task.teacher_moves):
        print("\nThis run fell short, as most of this scheme's do. Try another --seed, or the")
        print("archive scheme, which is built to reach the bound: gpmod run archive")
