"""The first paper's experiment, as a kind of run."""

from typing import TYPE_CHECKING

from gp_modulation.evolution.results import ProgramResult
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.settings import ModulationSettings
from gp_modulation.report.answers import program_ending
from gp_modulation.report.contents import Ending
from gp_modulation.report.kind import Kind

if TYPE_CHECKING:
    from gp_modulation.report.pages import Pages


def _ending(settings: ModulationSettings, result: ProgramResult, team: Team) -> Ending:
    advice, can_reach_bound = [], settings.bound and not settings.longest_task.teacher_moves
    if settings.evolution.scheme == "paper" and can_reach_bound and not result.good:
        advice = [("gpmod run archive", "our search; the paper's stalls on most seeds")]
    elif result.validity and result.validity.holds is False and not settings.mixture:
        advice = [
            ("gpmod run perceptron", "a rule that holds in longer lives"),
            ("gpmod run robust", "one for noisy labels too, in a minute"),
        ]
    return program_ending(settings, result, team)._replace(advice=advice)


def _pages() -> "Pages":
    from gp_modulation.perceptron.pages.page import PAGES

    return PAGES


KIND = Kind(ModulationSettings, ending=_ending, pages=_pages)
