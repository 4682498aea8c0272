"""How the result of a problem's run is printed."""

import json

from gp_modulation.common.text import shortened
from gp_modulation.experiments.problem.settings import ProblemSettings
from gp_modulation.experiments.programs.output import print_best, print_front
from gp_modulation.report.terminal import fitness_cells, print_table
from gp_modulation.runs.experiment import Record


def describe_task(settings: ProblemSettings) -> str:
    description, task = settings.traced.description, settings.task
    details = [
        f"{key} = {shortened(json.dumps(value, ensure_ascii=False))}"
        for key, value in description.settings.items()
        if key != "examples"
    ]
    life = [f"{task.examples} examples", f"{task.objective} loss"]
    return ", ".join([description.name, *details, *life])


def score_headings(settings: ProblemSettings) -> list[str]:
    """Those of `fitness_cells`. Without a known program there is no gap."""
    return ["fitness", *(f"gap to {name}" for name in list(settings.known)[:1])]


def score_cells(settings: ProblemSettings, figures: Record) -> list[str]:
    return fitness_cells(figures)[: 2 if settings.traced.description.known else 1]


def print_result(settings: ProblemSettings, result: Record) -> None:
    print_best(result, settings.run_language)
    print(f"{describe_task(settings)}, {result['replicas']:,} held-out replicas")
    rows = [("best", result), *result["known"].items()]
    print_table(
        ["program", *score_headings(settings)],
        ([name, *score_cells(settings, row)] for name, row in rows),
    )
    print_front(result, settings.run_language)
