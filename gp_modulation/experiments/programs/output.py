"""How programs and their fronts are printed."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import definitions_in, equations
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import fitness_cells, print_table
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text


def print_program(program: Program, language: Language) -> None:
    """Each rule's formula, and the definitions that they use."""
    print("\n".join(equations(program, language)))
    for definition in definitions_in(program, language):
        print(f"  where {definition}")


def print_best(result: Record, language: Language) -> None:
    what = "rule" if len(language.rules) == 1 else "program"
    print(f"Best {what}, of {result['size']} nodes:\n")
    print_program(parse_program(result["best_program"], language), language)
    print()


def score_headings(settings: Any) -> list[str]:
    """The whole, and then each part of a mixture. Without a baseline there is no gap."""
    baseline, parts = settings.baseline_name, settings.conditions if settings.mixture else []
    return ["fitness", *[f"gap to {baseline}"] * bool(baseline), *map(condition_text, parts)]


def score_cells(settings: Any, figures: Record) -> list[str]:
    """A part is shown by its gap, or by its fitness where it has none."""
    has_gap = bool(settings.baseline_name)
    parts = (fitness_cells(part)[part["gap"] is not None] for part in figures.get("parts", ()))
    return [*fitness_cells(figures)[: 1 + has_gap], *parts]


def print_outcome(settings: Any, result: Record, rivals: Mapping[str, Record], noun: str) -> None:
    """How a run ends: its best program beside these rivals, and its front."""
    for caveat in settings.caveats([result]):
        logging.getLogger(__name__).warning(caveat)
    print_best(result, settings.run_language)
    print(f"{settings.task_text}, {result['replicas']:,} held-out replicas")
    rows = [("best", result), *rivals.items()]
    print_table(
        [noun, *score_headings(settings)], ([n, *score_cells(settings, row)] for n, row in rows)
    )
    print_front(settings, result)


def print_front(settings: Any, result: Record) -> None:
    """The best program of each size, if the run's scheme keeps them, and where its rule holds."""
    if "front" in result:
        print(f"\nSize against cost, on {result['replicas']:,} held-out replicas")
        short, language = result["recommended"], settings.run_language
        rows = (
            [row["size"], *score_cells(settings, row), "recommended" if row == short else ""]
            for row in result["front"]
        )
        print_table(["nodes", *score_headings(settings), ""], rows)
        print(
            f"\nRecommended, as the smallest within {100 * settings.final.within:g}% of the best:\n"
        )
        print_program(parse_program(short["program"], language), language)
    if line := verdict(result):
        print(f"\n{line}")


def task_table(settings: Any) -> Record:
    """What a result says of its task. A key that is mixed has its list."""
    return settings.task.model_dump(mode="json", exclude={"replicas"}) | settings.mixture


def score_as_json(label: str, score: Score) -> Record:
    def record(one: Score) -> Record:
        own = {"curve": one.curve.tolist(), "replicas": one.replicas, "task": one.task}
        return one.figures() | own | ({"parts": list(map(record, one.parts))} if one.parts else {})

    return {"rule": label, **record(score)}


def check_plot_first(path: Path | None, curves: int, team: Team) -> None:
    """Refuse a `--plot` that cannot be drawn, before the work."""
    if path:
        from gp_modulation.report.curves import check_plot

        team.lead(lambda: check_plot(path, curves))
