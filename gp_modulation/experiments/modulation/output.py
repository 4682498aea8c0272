"""How the result of the first paper's experiment is printed."""

from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.output import print_outcome
from gp_modulation.runs.experiment import Record


def print_result(settings: ModulationSettings, result: Record) -> None:
    rivals = {"hebb": result["hebb"], result["bound"]["name"]: result["bound"]}
    print_outcome(settings, result, rivals, "rule")
    can_reach_bound = settings.bound and not settings.longest_task.teacher_moves
    if settings.evolution.scheme == "paper" and can_reach_bound and not result["good"]:
        print("\nThis run fell short, as most of this scheme's do. Try another --seed, or the")
        print("archive scheme, which is built to reach the bound: gpmod run archive")
