"""The functions that fill the pages of one kind of run."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from gp_modulation.analysis.lesions import Traits
from gp_modulation.evolution.entries import Entry
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Contents
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.program_figures import lesions_figure
from gp_modulation.report.run_page import run_contents
from gp_modulation.report.study_page import study_contents
from gp_modulation.runs.directory import RunDirectory


def _lesions(entry: Entry, traits: Traits, team: Team) -> ReportFigure:
    return lesions_figure(traits.lesions)


class Pages(NamedTuple):
    """The defaults suit any learner whose programs evolve."""

    run: Callable[[RunDirectory, Any, Team], Contents] = run_contents
    """From a run and its settings."""
    study: Callable[[Iterable[tuple[str, RunDirectory, Any]], Team], Contents] = study_contents
    """From each run's condition, directory and settings."""
    task: Callable[[Any], str] = attrgetter("learner.words.task")
    """What the learner faces, for a page that has no answer yet."""
    traits: Callable[[Entry, Traits, Team], ReportFigure] = _lesions
    """What `gpmod traits --plot` draws."""
