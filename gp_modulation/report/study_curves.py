"""A study's learning curves: the evolved programs and their rival, as means over the seeds."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import islice

from gp_modulation.evolution.curves import Curve, over_seeds
from gp_modulation.evolution.evidence import task_of
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.program import Program
from gp_modulation.report.contents import Table
from gp_modulation.report.curves import CURVES_TITLE, curves_figure
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.findings import on_last_losses
from gp_modulation.report.labels import baseline_text
from gp_modulation.report.study_answers import on_seeds
from gp_modulation.report.tables import condition_title, measures_table
from gp_modulation.search.mixture import condition_text

_REPLICAS, _MOST_FIGURES = 4096, 12


class _Plot:
    """The runs that face one task, or one part of a mixture."""

    def __init__(self, settings: ProgramSettings, part: str) -> None:
        self.words, self.part = settings.learner.words, part
        self.evolved: dict[str, list[Curve]] = defaultdict(list)
        """By condition."""
        self.rivals: dict[int, Curve] = {}
        """By seed, since a seed tunes the same rival under each condition."""

    def curves(self) -> list[Curve]:
        alone, mean = (
            f"evolved {self.words.noun}",
            partial(over_seeds, share_data=bool(self.words.sample)),
        )
        curves = [
            mean(alone if len(self.evolved) == 1 else condition_title(name), own)
            for name, own in self.evolved.items()
        ]
        if rivals := list(self.rivals.values()):
            first, *others = {rival.label for rival in rivals}
            curves.append(mean("each seed's best tuned rival" if others else first, rivals))
        return curves

    def on_bands(self) -> str:
        fewest, most = (of(map(len, self.evolved.values())) for of in (min, max))
        seeds = f"{fewest}" if fewest == most else f"{fewest} to {most}"
        text = "A band reaches one standard error to each side."
        if most > 1:
            text = f"A line is a mean over the seeds, of which there are {seeds}. {text}"
        if self.words.sample:
            text += f" It covers the choice of seeds, and that of the {self.words.sample}."
        elif most > 1:
            text += f" {on_seeds(self.words)}"
        if fewest == 1:
            text += " A condition with one seed has the error of that run's own curve."
        return f"Each run takes part with its answer: the recommended one, or else the best. {text}"


class StudyCurves:
    """Takes in the finished runs one by one."""

    def __init__(self) -> None:
        self._plots: dict[tuple, _Plot] = {}

    def add(self, condition: str, run: StoredRun) -> None:
        settings, result = run.settings, run.result
        programs: dict[str, Program | None] = {"": run.answer}
        if result.rival:
            programs[f"{result.rival}, tuned"] = run.parse(result.tuned[result.rival].rule)
        elif baseline := settings.learner.baseline:
            programs[baseline_text(baseline)] = None
        by_part = run.curves(programs, run.scorer.affordable(_REPLICAS))
        for place, (evolved, *rivals) in enumerate(by_part):
            new = _Plot(settings, condition_text(settings.conditions[place]))
            plot = self._plots.setdefault((task_of(settings), place), new)
            plot.evolved[condition].append(evolved)
            for rival in rivals:
                plot.rivals.setdefault(settings.seed, rival)

    def _titled(self) -> list[tuple[str, _Plot]]:
        """Each with what sets its task apart from the others'."""
        is_one_task, titled = len({task for task, _ in self._plots}) == 1, []
        for plot in islice(self._plots.values(), _MOST_FIGURES):
            conditions = "" if is_one_task else " and ".join(map(condition_title, plot.evolved))
            titled.append((", ".join(filter(None, [conditions, plot.part])), plot))
        return titled

    def figures(self) -> list[ReportFigure]:
        figures = []
        for number, (task, plot) in enumerate(self._titled(), 1):
            curves, title = plot.curves(), f"{CURVES_TITLE}, {task}" if task else CURVES_TITLE
            figure = curves_figure(curves, plot.words.axes, title, plot.on_bands())
            if len(self._plots) == 1:
                figure = replace(figure, finding=on_last_losses(curves, plot.words))
            figures.append(replace(figure, name=f"curves-{number}") if number > 1 else figure)
        return figures

    def tables(self) -> list[Table]:
        note = "These are means over the seeds, with their standard errors."
        return [
            measures_table(plot.curves(), plot.words, task)._replace(note=note)
            for task, plot in self._titled()
        ]

    @property
    def note(self) -> str:
        if len(self._plots) <= _MOST_FIGURES:
            return ""
        return f"Learning curves are drawn for {_MOST_FIGURES} of the {len(self._plots):,} tasks."
