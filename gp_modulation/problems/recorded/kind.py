"""Recordings as a kind of run."""

from functools import partial
from typing import TYPE_CHECKING

from gp_modulation.problems.kind import configure
from gp_modulation.problems.recorded.ending import recorded_ending
from gp_modulation.problems.recorded.search import RecordedSearch
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.report.kind import Kind

if TYPE_CHECKING:
    from gp_modulation.report.pages import Pages


def _pages() -> "Pages":
    from gp_modulation.problems.recorded.page import recorded_contents
    from gp_modulation.report.pages import Pages

    return Pages(run=recorded_contents)


KIND = Kind(
    RecordedSettings, RecordedSearch, recorded_ending, _pages, partial(configure, RecordedSettings)
)
