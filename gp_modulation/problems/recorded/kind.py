"""Recordings as a kind of run."""

from functools import partial

from gp_modulation.problems.kind import configure
from gp_modulation.problems.recorded.search import RecordedSearch
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.report.kind import Kind

KIND = Kind(RecordedSettings, RecordedSearch, configure=partial(configure, RecordedSettings))
