"""What `--plot` and `plot=` draw. Matplotlib is slow to import, so that waits for a path."""

from collections.abc import Sequence
from pathlib import Path

from gp_modulation.analysis.lesions import Traits
from gp_modulation.api.kinds import kind_named
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.grid import Grid
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.score import Score


def check_plot_first(path: Path | None, curves: int, team: Team) -> None:
    """Refuse a plot that cannot be drawn, before the work."""
    if path:
        from gp_modulation.report.curves import check_plot

        team.lead(lambda: check_plot(path, curves))


def plot_scores(
    path: Path | None, entries: Sequence[Entry], scores: Sequence[Score], team: Team
) -> None:
    if path:
        from gp_modulation.report.curves import save_picture, scores_figure

        named = [entry.named(3) for entry in entries]
        team.lead(lambda: save_picture(path, scores_figure(named, scores)))


def plot_grid(path: Path | None, grid: Grid, team: Team) -> None:
    if path:
        from gp_modulation.report.comparisons import grid_figure
        from gp_modulation.report.curves import save_picture

        team.lead(lambda: save_picture(path, grid_figure(grid)))


def plot_traits(path: Path | None, entry: Entry, traits: Traits, team: Team) -> None:
    if path:
        from gp_modulation.report.curves import save_picture

        figure = kind_named(entry.settings.experiment).pages().traits(entry, traits, team)
        team.lead(lambda: save_picture(path, figure))
