"""What the page of a run holds for any learner: the answer, the programs, and their figures."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from gp_modulation.experiments.programs.answer import chosen
from gp_modulation.experiments.programs.entries import EVALUATION_REPLICAS
from gp_modulation.experiments.programs.output import table_note
from gp_modulation.experiments.programs.parts import parts_tables
from gp_modulation.experiments.programs.slider import Portraits, shown_spans, slider_data
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.terms import search_in_words
from gp_modulation.experiments.registry import kind_of
from gp_modulation.language.exports import under_names
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, atoms_in
from gp_modulation.report import history
from gp_modulation.report.answer import Answer
from gp_modulation.report.contents import Contents, Equations, Table
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.terminal import cost_cell, gap_cell
from gp_modulation.report.trees import lay_out
from gp_modulation.runs.experiment import Record
from gp_modulation.search.simplify import with_short_numbers


def held_out(run: StoredRun, programs: Iterable[Program]) -> list[Record]:
    """For a run that has no result yet: the figures of some programs, as a result holds them."""
    scores = run.scorer.scores(list(programs), run.report_key, held_out_replicas(run))
    return [score.figures() for score in scores]


def held_out_replicas(run: StoredRun) -> int:
    return run.scorer.affordable(EVALUATION_REPLICAS)


def result_so_far(run: StoredRun) -> Record:
    """Stands in for the result, with the best program of the latest generation."""
    latest, (figures,) = run.history[-1], held_out(run, [run.best()])
    own = {"best_program": latest["best_program"], "size": latest["best_size"]}
    return own | figures | {"replicas": held_out_replicas(run)}


class ProgramPage:
    """The parts of a run's page, from its result or what stands in for it."""

    def __init__(self, run: StoredRun, result: Record, known: Mapping[str, Program]) -> None:
        """`known` are the rivals whose formulas are worth showing."""
        self.run, self.result, self._known = run, result, known
        self._kind: Any = kind_of(run.directory.table())
        self.name = "recommended" if "recommended" in result else "best"
        """What the page calls the program that it puts forward."""
        self.program = self._parsed(chosen(result)["program"])

    def _parsed(self, text: str) -> Program:
        return parse_program(text, self.run.language)

    def _equations(self, program: Program) -> Equations:
        run = self.run
        short = with_short_numbers(program, run.scorer, run.settings.seed)
        return Equations(formulas(short, run.language), lay_out(under_names(short, run.language)))

    @cached_property
    def answer(self) -> Answer:
        run = self.run
        answer = self._kind.answer(run.settings, self.result, run.scorer.team)
        cautions = [f"Caution: {caveat}." for caveat in run.settings.caveats([self.result])]
        verdict = answer.verdict
        if not run.result:
            verdict = f"Not finished: this is generation {len(run.history) - 1:,}. {verdict}"
        remarks = [*answer.remarks, *cautions, search_in_words(run)]
        return answer._replace(verdict=verdict, remarks=remarks)

    @cached_property
    def summary(self) -> Contents:
        """All that needs no further analysis."""
        result, settings = self.result, self.run.settings
        rows = {self.name: chosen(result), "best": result}
        rivals = self._kind.rivals(result)
        tables = [self._comparison(rows, rivals)]
        tables += parts_tables(settings, [*rows.items(), *rivals.items()])
        tables += [self._front()] if "front" in result else []
        winner = self._equations(self._parsed(result["best_program"]))
        return Contents(self.answer, winner, tables=tables, symbols=self._symbols([]))

    def with_slider(self, portray: Callable[[list[Program]], Portraits]) -> Contents:
        spans = shown_spans(self.run)
        slider = slider_data(self.run, spans, self.result, portray)
        symbols = self._symbols([span.program for span in spans])
        return self.summary._replace(slider=slider, symbols=symbols)

    def search_figures(self, rivals: Mapping[str, float]) -> list[ReportFigure]:
        """The front, and the progress beside the fitnesses of these rivals."""
        settings, figures = self.run.settings, []
        if "front" in self.result:
            within = settings.final.within
            figures.append(history.front_figure(self.result, settings.baseline_name, within))
        return [*figures, history.progress_figure(self.run.history, rivals)]

    def _cells(self, figures: Record) -> list[str]:
        return [cost_cell(figures), *[gap_cell(figures)] * bool(self.run.settings.baseline_name)]

    @property
    def _headings(self) -> list[str]:
        return ["cost", *["gap"] * bool(self.run.settings.baseline_name)]

    def _comparison(self, own: Mapping[str, Record], rivals: Mapping[str, Record]) -> Table:
        headings = [self._kind.noun, "nodes", *self._headings]
        rows: list[list[Any]] = [
            [name, row["size"], *self._cells(row)] for name, row in own.items()
        ]
        for name, row in rivals.items():
            known = self._known.get(name)
            rows.append([name, len(known) if known else "", *self._cells(row)])
            rows[-1] += [Equations(formulas(known, self.run.language))] if known else []
        if self._known:
            headings.append("known formula")
            rows = [[*row, ""][: len(headings)] for row in rows]
        note = table_note(self.run.settings, self.result["replicas"])
        return Table("How it compares", headings, rows, note)

    def _front(self) -> Table:
        result = self.result
        marks = {result["best_program"]: "best", result["recommended"]["program"]: "recommended"}
        rows = [
            [
                ", ".join(filter(None, [str(row["size"]), marks.get(row["program"])])),
                *self._cells(row),
                self._equations(self._parsed(row["program"])),
            ]
            for row in result["front"]
        ]
        note = (
            f"The best {self._kind.noun} of each size, from the shortest on. A size is left out "
            f"if a shorter {self._kind.noun} does as well. The replicas are the same as above."
        )
        return Table("The front", ["nodes", *self._headings, "formula"], rows, note)

    def _symbols(self, others: list[Program]) -> list[str]:
        """Those of the answer, and of each further program that brings a new atom."""
        rows = self.result.get("front", ())
        texts = [self.result["best_program"], *(row["program"] for row in rows)]
        lines, seen = list(self.answer.terms), set(atoms_in(self.answer.program))
        for program in sorted([*map(self._parsed, texts), *self._known.values(), *others], key=len):
            if not seen.issuperset(atoms_in(program)):
                lines += terms_of(program, self.run.language)
                seen.update(atoms_in(program))
        return list(dict.fromkeys(lines))
