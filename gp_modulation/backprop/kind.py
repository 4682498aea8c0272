"""The second paper's experiment, as a kind of run."""

from typing import TYPE_CHECKING

from gp_modulation.backprop.answer import answer
from gp_modulation.backprop.experiment import Backprop
from gp_modulation.backprop.records import BackpropResult
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.backprop.summary import result_tables
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Ending
from gp_modulation.report.kind import Kind

if TYPE_CHECKING:
    from gp_modulation.report.pages import Pages


def _ending(settings: BackpropSettings, result: BackpropResult, team: Team) -> Ending:
    return Ending(answer(settings, result), result_tables(settings, result))


def _pages() -> "Pages":
    from gp_modulation.backprop.page import PAGES

    return PAGES


KIND = Kind(BackpropSettings, Backprop, _ending, _pages)
