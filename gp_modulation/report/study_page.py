"""What the page of a study holds for any learner: a row for each run, and the best of them."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from gp_modulation.common.digits import brief, gap_text
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.parallel.team import Team
from gp_modulation.report.contents import Answer, Contents, Equations, MemberPage, Table
from gp_modulation.report.program_figures import Outcome, costs_figure
from gp_modulation.report.run_page import summary
from gp_modulation.report.tables import condition_title
from gp_modulation.report.terms import good_in_words
from gp_modulation.runs.directory import RunDirectory

_ON_MEMBERS = (
    "Each seed links to its run. The formula is the recommended one if the run has one, and "
    "otherwise the short form of the best. An unfinished run shows its latest generation."
)


def _good_runs(outcomes: Sequence[Outcome]) -> str:
    verdicts = [one.result.good for one in outcomes if one.result.good is not None]
    return f"{sum(verdicts)} of {len(verdicts)}" if verdicts else ""


def study_contents(
    runs: Iterable[tuple[str, RunDirectory, ProgramSettings]], team: Team
) -> Contents:
    study = StudyPage()
    for condition, directory, settings in runs:
        study.add(condition, StoredRun(directory, settings, team))
    figures = [costs_figure(study.finished)] if study.finished else []
    return study.contents()._replace(figures=figures)


class StudyPage:
    """Takes in a study's runs one by one, so that only one of them is open at a time."""

    def __init__(self) -> None:
        self.finished: dict[str, list[Outcome]] = {}
        """By condition."""
        self._members: dict[Path, MemberPage] = {}
        self._answers: dict[tuple[str, int], Answer] = {}
        self._good = ""

    def add(self, condition: str, run: StoredRun) -> None:
        if not run.history:
            return
        result, learner, page = run.result, run.settings.learner, summary(run)
        assert page.answer
        cells: dict[str, Any] = {"best cost": result.cost_text}
        if learner.baseline:
            self._good = good_in_words(learner)
            cells["best gap"] = result.gap_text
        if result.to_rival:
            cells["best gap to tuned"] = result.to_rival.gap_text
        if result.clipped_text:
            cells["clipped"] = result.clipped_text
        if result.good is not None and run.is_finished:
            cells["good"] = "yes" if result.good else "no"
        if short := result.recommended:
            cells["recommended gap" if learner.baseline else "recommended cost"] = (
                short.gap_text if learner.baseline else short.cost_text
            )
        cells["formula"] = Equations(page.answer.formulas)
        self._members[run.directory.path] = MemberPage(cells, page)
        if run.is_finished:
            outcome = Outcome(condition or "all runs", run.settings.seed, result)
            self.finished.setdefault(outcome.condition, []).append(outcome)
            self._answers[outcome.condition, outcome.seed] = page.answer

    @property
    def _outcomes(self) -> list[Outcome]:
        return [one for outcomes in self.finished.values() for one in outcomes]

    def contents(self, good_runs: Callable[[Sequence[Outcome]], str] = _good_runs) -> Contents:
        """All but the figures. `good_runs` says how many of a condition's runs are good."""
        pages = [member.summary for member in self._members.values()]
        lines = (line for page in pages if page.answer for line in page.answer.terms)
        contents = Contents(
            members=self._members,
            on_members=_ON_MEMBERS,
            terms={term: meaning for page in pages for term, meaning in page.terms.items()},
            symbols=list(dict.fromkeys(lines)),
            source=pages[0].source if pages else "",
        )
        if not self.finished:
            return contents
        results = [one.result for one in self._outcomes]
        measure = "cost" if any(one.gap is None or one.gap_scale for one in results) else "gap"
        headings = [f"{which} {measure}" for which in ("lowest", "median", "highest")]
        rows = [
            [condition_title(name), good_runs(own), *_spread(own, measure)]
            for name, own in self.finished.items()
        ]
        note = "Each figure is of a finished run's best program."
        note += f" The run is good if that has {self._good}." if self._good else ""
        table = Table("The conditions", ["condition", "good runs", *headings], rows, note)
        return contents._replace(answer=self._answer(measure), tables=[table])

    def _answer(self, measure: str) -> Answer:
        """How the runs spread, and the formula of the run that did best."""
        outcomes, opening = self._outcomes, "The learner has no known program to compare with."
        if self._good:
            opening = f"Of the finished runs, {_good_runs(outcomes)} reach {self._good}."
        low, middle, high = _spread(outcomes, measure)
        spread = f"The {measure}s run from {low} to {high}, with a median of {middle}."
        if len(outcomes) == 1:
            spread = f"The {measure} is {low}."
        condition, seed, _ = min(outcomes, key=lambda one: getattr(one.result, measure))
        best = self._answers[condition, seed]
        where = f" of {condition_title(condition)}" if len(self.finished) > 1 else ""
        remark = f"The formula is from seed {seed}{where}, the run with the lowest {measure}."
        return best._replace(verdict=f"{opening} {spread}", remarks=[f"{remark} {best.verdict}"])


def _spread(outcomes: Sequence[Outcome], measure: str) -> list[str]:
    """The lowest, the median and the highest of the gaps, or of the costs."""
    values = [getattr(one.result, measure) for one in outcomes]
    written = gap_text if measure == "gap" else brief
    return [written(of(values)) for of in (min, median, max)]
