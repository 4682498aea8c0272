"""A kind of run: its settings, its experiment, and how its results are shown."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gp_modulation.evolution.search import ProgramSearch
from gp_modulation.parallel.team import Team
from gp_modulation.report.answers import program_ending
from gp_modulation.report.contents import Ending
from gp_modulation.runs.experiment import Experiment
from gp_modulation.runs.settings import RunSettings

if TYPE_CHECKING:
    from gp_modulation.report.pages import Pages


def _program_pages() -> "Pages":
    from gp_modulation.report.pages import Pages

    return Pages()


class Kind(NamedTuple):
    """For a learner whose programs evolve, `Kind(ItsSettings)` is enough."""

    settings: type[RunSettings]
    experiment: Callable[[Any, Team], Experiment] = ProgramSearch
    ending: Callable[[Any, Any, Team], Ending] = program_ending
    """From a run's settings and its result. Finding a rule's short form may take seconds."""
    pages: Callable[[], "Pages"] = _program_pages
    """A function, since pages need Matplotlib, which is slow to import."""
    configure: Callable[[Path, Mapping[str, Any], Mapping[str, Any]], RunSettings] | None = None
    """For a kind that has no task until a configuration names its code: the settings of such a
    configuration, given its folder, its table and the user's changes."""
