"""How the result of the first experiment is printed."""

from gp_modulation import jobs
from gp_modulation.cli.common import describe_task, fitness_cells, print_table
from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.runs.experiment import Record


def print_result(settings: ModulationSettings, result: Record) -> None:
    print(f"Best rule, of {result['size']} nodes:\n\nF = {result['infix']}\n")
    jobs.warn_of_long_life(settings.task)
    print(f"{describe_task(settings.task)}, {result['replicas']:,} held-out replicas")
    rows = {"best": result, "hebb": result["hebb"], result["bound"]["name"]: result["bound"]}
    print_table(["rule", "fitness", "gap"], ([n, *fitness_cells(row)] for n, row in rows.items()))
    print_front(result)
    if settings.evolution.scheme == "paper" and not (result["good"] or settings.task.teacher_moves):
        print("\nThis run fell short, as most of this scheme's do. Try another --seed, or the")
        print("archive scheme, which is built to reach the bound: gpmod run archive")


def print_front(result: Record) -> None:
    """The best rule of each size, where the run's scheme keeps them."""
    if "front" not in result:
        return
    print(f"\nSize against cost, on {result['replicas']:,} held-out replicas")
    short = result["recommended"]
    print_table(
        ["nodes", "fitness", "gap", ""],
        (
            [row["size"], *fitness_cells(row), "recommended" * (row == short)]
            for row in result["front"]
        ),
    )
    print(f"\nRecommended, as the smallest within 1% of the best:\n\nF = {short['infix']}")
