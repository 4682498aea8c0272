"""How programs and their fronts are printed."""

from dataclasses import asdict
from pathlib import Path

from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import definitions_in, equations
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.report.terminal import fitness_cells, print_table
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.score import Score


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


def print_front(result: Record, language: Language) -> None:
    """The best program of each size, where the run's scheme keeps them."""
    if "front" not in result:
        return
    print(f"\nSize against cost, on {result['replicas']:,} held-out replicas")
    short = result["recommended"]
    rows = (
        [row["size"], *fitness_cells(row), "recommended" if row == short else ""]
        for row in result["front"]
    )
    print_table(["nodes", "fitness", "gap", ""], rows)
    print("\nRecommended, as the smallest within 1% of the best:\n")
    print_program(parse_program(short["program"], language), language)


def score_as_json(label: str, score: Score) -> Record:
    return {"rule": label, **asdict(score), "curve": score.curve.tolist()}


def check_plot_first(path: Path | None, curves: int, team: Team) -> None:
    """Refuse a `--plot` that cannot be drawn, before the work."""
    if path:
        from gp_modulation.report.curves import check_plot

        team.lead(lambda: check_plot(path, curves))
