"""What the page of a study holds for any learner: its evidence, and a row for each run."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from gp_modulation.common.digits import brief
from gp_modulation.evolution.evidence import ALL_RUNS, Evidence, Outcome, evidence
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import SHOWN_DIGITS, formulas
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import program_text
from gp_modulation.language.program import Program, rounded
from gp_modulation.parallel.team import Team
from gp_modulation.report import study_answers
from gp_modulation.report.answers import symbols_explained, with_honest_quotients
from gp_modulation.report.contents import Answer, Contents, Equations, MemberPage, Table
from gp_modulation.report.program_figures import costs_figure
from gp_modulation.report.run_page import summary
from gp_modulation.report.study_curves import StudyCurves
from gp_modulation.report.tables import condition_title
from gp_modulation.report.terms import good_in_words
from gp_modulation.runs.directory import RunDirectory

_ON_MEMBERS = (
    "Each seed links to the page in its own folder. The formula is the recommended one if the run "
    "has one, and otherwise the short form of the best. An unfinished run shows its latest "
    "generation."
)


def _good_runs(outcomes: Sequence[Outcome]) -> str:
    verdicts = [one.result.good for one in outcomes if one.result.good is not None]
    return f"{sum(verdicts)} of {len(verdicts)}" if verdicts else ""


def study_contents(
    runs: Iterable[tuple[str, RunDirectory, ProgramSettings]], team: Team
) -> Contents:
    study = StudyPage(team)
    for condition, directory, settings in runs:
        study.add(condition, StoredRun(directory, settings, team))
    contents = study.contents()
    if not study.finished:
        return contents
    return contents._replace(figures=[*contents.figures, costs_figure(study.finished)])


def _cells(run: StoredRun, answer: Answer) -> dict[str, Any]:
    result, has_baseline = run.result, bool(run.settings.learner.baseline)
    cells: dict[str, Any] = {"best cost": result.cost_text}
    if has_baseline:
        cells["best gap"] = result.gap_text
    if result.to_rival:
        cells["best gap to tuned"] = result.to_rival.gap_text
    if result.clipped_text:
        cells["clipped"] = result.clipped_text
    if result.good is not None and run.is_finished:
        cells["good"] = "yes" if result.good else "no"
    if short := result.recommended:
        cells["recommended gap" if has_baseline else "recommended cost"] = (
            short.gap_text if has_baseline else short.cost_text
        )
    return cells | {"formula": Equations(answer.formulas)}


class StudyPage:
    """Takes in a study's runs one by one, so that only one of them is open at a time."""

    def __init__(self, team: Team) -> None:
        self.finished: dict[str, list[Outcome]] = {}
        """By condition."""
        self._team, self._curves = team, StudyCurves()
        self._settings: dict[str, ProgramSettings] = {}
        self._members: dict[Path, MemberPage] = {}
        self._answers: dict[tuple[str, int], Answer] = {}

    def add(self, condition: str, run: StoredRun) -> None:
        if not run.history:
            return
        page, name, seed = summary(run), condition or ALL_RUNS, run.settings.seed
        assert page.answer
        self._members[run.directory.path] = MemberPage(_cells(run, page.answer), page)
        if run.is_finished:
            short = program_text(page.answer.program, run.language)
            self.finished.setdefault(name, []).append(Outcome(name, seed, run.result, short))
            self._settings.setdefault(name, run.settings)
            self._answers[name, seed] = page.answer
            self._curves.add(name, run)

    def contents(self, good_runs: Callable[[Sequence[Outcome]], str] = _good_runs) -> Contents:
        """With the learning curves. `good_runs` says how many of a condition's runs are good."""
        pages = [member.summary for member in self._members.values()]
        contents = Contents(
            members=self._members,
            on_members=_ON_MEMBERS,
            terms={term: meaning for page in pages for term, meaning in page.terms.items()},
            symbols=list(dict.fromkeys(line for page in pages for line in page.symbols)),
            source=pages[0].source if pages else "",
        )
        if not self.finished:
            return contents
        found = evidence(self.finished, self._settings)
        learner = next(iter(self._settings.values())).learner
        good = {name: good_runs(own) for name, own in self.finished.items()}
        conditions = study_answers.conditions_table(found, learner, good)
        if learner.baseline:
            note = f"{conditions.note} A run is good if it has {good_in_words(learner)}."
            conditions = conditions._replace(note=note)
        tables = [
            conditions,
            study_answers.contrasts_table(found),
            study_answers.recurrence_table(found, learner.words.noun),
            self._agreements(found),
            *self._curves.tables(),
        ]
        return contents._replace(
            answer=self._answer(found),
            tables=tables,
            figures=self._curves.figures(),
            on_figures=self._curves.note,
        )

    def _answer(self, found: Evidence) -> Answer:
        """The verdict, and then the formulas of the leading condition, or else of the first."""
        name = found.contrasts[0].leader if found.contrasts else next(iter(self.finished))
        outcomes, findings = self.finished[name], found.conditions[name]
        settings, seeds = self._settings[name], len(outcomes)
        learner = settings.learner
        verdict, aside = study_answers.on_spread(found, findings.spread, learner), ""
        if good := _good_runs(outcomes):
            verdict += f" Of the finished runs, {good} reach {good_in_words(learner)}."
        if sample := outcomes[0].result.sample:
            verdict += f" The costs are means over {sample}."
        if len(self.finished) > 1:
            aside = f"What follows is about {condition_title(name)}. {verdict}"
            verdict = study_answers.comparison(found, learner)

        ranked = sorted(outcomes, key=lambda one: one.value(found.quantity))
        # To pick the best by held-out data that all seeds share would flatter it.
        place, rank = (seeds // 2, "is the middle one") if sample else (0, "did best")
        shown = self._answers[name, ranked[place].seed]
        opening = f"Seed {ranked[place].seed} {rank}. " if seeds > 1 else ""
        others = [(opening + shown.verdict, shown.formulas)]
        remarks = [study_answers.on_recurrence(findings, learner.words.noun)] if seeds > 1 else []
        programs = with_honest_quotients([shown.program], settings, self._team)
        if findings.agreed:
            sentence = study_answers.on_agreement(findings.agreed, seeds, learner)
            program, language = self._shown(name, findings.agreed.rule)
            others.insert(0, (sentence, formulas(program, language)))
            programs.append(program)
        elif seeds > 1:
            remarks.insert(0, f"There is no whole {learner.words.noun} that most seeds agree on.")
        terms = symbols_explained(programs, settings)
        return Answer(shown.task, verdict, (), terms, remarks, others=others, aside=aside)

    def _shown(self, condition: str, rule: str) -> tuple[Program, Language]:
        settings = self._settings[condition]
        program = rounded(parse_program(rule, settings.run_language), SHOWN_DIGITS)
        (shown,) = with_honest_quotients([program], settings, self._team)
        return shown, settings.run_language

    def _agreements(self, found: Evidence) -> Table:
        """The answer has the only row of a study with one condition."""
        rows = [
            [
                condition_title(name),
                f"{len(own.agreed.seeds)} of {own.spread.seeds}",
                brief(own.agreed.cost),
                Equations(formulas(*self._shown(name, own.agreed.rule))),
            ]
            for name, own in found.conditions.items()
            if own.agreed and len(found.conditions) > 1
        ]
        note = "The simplest formula that most of a condition's seeds put forward, if there is one."
        headings = ["condition", "seeds", "mean cost", "formula, with the first seed's numbers"]
        return Table("What the seeds agree on", headings, rows, note)
