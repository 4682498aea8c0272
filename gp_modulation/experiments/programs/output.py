"""How programs and their fronts are printed."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, rounded
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import (
    cost_cell,
    fitness_cell,
    gap_cell,
    print_formulas,
    print_paragraph,
    print_table,
)
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text

SHOWN_DIGITS = 4
_MOST_PARTS_ABREAST = 3
_CELLS = {"cost": cost_cell, "fitness": fitness_cell}


def print_program(program: Program, language: Language) -> None:
    """Each rule's formula, and what its symbols mean."""
    equations = formulas(rounded(program, SHOWN_DIGITS), language)
    print_formulas((formula.text for formula in equations), terms_of(program, language))


def _parts_abreast(settings: Any) -> list[str]:
    """The headings of a mixture's parts, unless there are too many for a table's width."""
    fit = settings.mixture and len(settings.conditions) <= _MOST_PARTS_ABREAST
    return list(map(condition_text, settings.conditions)) if fit else []


def _part_cell(part: Record, measure: str = "cost") -> str:
    return _CELLS[measure](part) if part["gap"] is None else gap_cell(part)


def _whole_headings(settings: Any, measure: str = "cost") -> list[str]:
    baseline = settings.baseline_name
    return [measure, f"gap to {baseline}"] if baseline else [measure]


def _whole_cells(settings: Any, figures: Record, measure: str = "cost") -> list[str]:
    own = _CELLS[measure](figures)
    return [own, gap_cell(figures)] if settings.baseline_name else [own]


def score_headings(settings: Any, measure: str = "cost") -> list[str]:
    """The whole, and then each part of a small mixture. The measure is cost or fitness."""
    return [*_whole_headings(settings, measure), *_parts_abreast(settings)]


def score_cells(settings: Any, figures: Record, measure: str = "cost") -> list[str]:
    """A part is shown by its gap, or by the measure where it has none."""
    parts = figures.get("parts", ()) if _parts_abreast(settings) else ()
    return [*_whole_cells(settings, figures, measure), *(_part_cell(p, measure) for p in parts)]


def table_note(settings: Any, replicas: int) -> str:
    """What the columns of `score_headings` mean."""
    lives = f"{replicas:,} new lives (replicas)" if replicas > 1 else "one new life (replica)"
    note = f"A cost is a mean over {lives}, and lower is better."
    if settings.baseline_name:
        note += f" A gap is how much it exceeds that of '{settings.baseline_name}'."
    return note


def print_outcome(settings: Any, result: Record, rivals: Mapping[str, Record], noun: str) -> None:
    """A run's programs beside these rivals: as a whole, and in each part of a mixture."""
    for caveat in settings.caveats([result]):
        logging.getLogger(__name__).warning(caveat)
    own = {"recommended": result["recommended"]} if "recommended" in result else {}
    rows = [*own.items(), ("best", result), *rivals.items()]
    print_table(
        [noun, "nodes", *_whole_headings(settings)],
        ([name, row.get("size", ""), *_whole_cells(settings, row)] for name, row in rows),
    )
    if settings.mixture:
        print()
        print_table(
            ["gap in the part with" if settings.baseline_name else "cost in the part with"]
            + [name for name, _ in rows],
            (
                [condition_text(condition), *(_part_cell(row["parts"][place]) for _, row in rows)]
                for place, condition in enumerate(settings.conditions)
            ),
        )
    print()
    print_paragraph(table_note(settings, result["replicas"]))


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
        print()
        print_paragraph(line)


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
