"""What the page of a run holds for any learner: the answer, the programs, and their figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from gp_modulation.analysis.lesions import Traits
from gp_modulation.common.callers import tell_progress
from gp_modulation.evolution.curves import Curve
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.language.atoms import Atom
from gp_modulation.language.exports import under_names
from gp_modulation.language.mathematics import formulas
from gp_modulation.language.program import Program, atoms_in
from gp_modulation.parallel.team import Team
from gp_modulation.report.answers import (
    answer,
    on_recommending,
    symbols_explained,
    with_honest_quotients,
)
from gp_modulation.report.contents import Answer, Contents, Equations
from gp_modulation.report.curves import curves_figure
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.findings import on_last_losses, on_traits
from gp_modulation.report.history import front_figure, progress_figure
from gp_modulation.report.program_figures import lesions_figure, loss_portraits, rules_figure
from gp_modulation.report.slider import Portraits, shown_spans, slider_data
from gp_modulation.report.tables import (
    compared,
    front_table,
    measures_table,
    result_tables,
    traits_table,
)
from gp_modulation.report.terms import search_in_words, terms
from gp_modulation.report.trees import lay_out
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.search.mixture import condition_text
from gp_modulation.search.simplify import with_short_numbers

_MOST_KNOWN_CURVES = 6


def run_contents(directory: RunDirectory, settings: ProgramSettings, team: Team) -> Contents:
    run = StoredRun(directory, settings, team)
    if not run.history:
        return Contents()
    known, words, traits = settings.learner.known, settings.learner.words, traits_in(run)
    shown = {f"evolved {words.noun}": run.answer} | dict(islice(known.items(), _MOST_KNOWN_CURVES))
    if rival := run.result.rival:
        tuned = run.parse(run.result.tuned[rival].rule)
        shown |= {} if tuned in shown.values() else {f"{rival}, tuned": tuned}
    curves = run.curves(shown, run.replicas)
    beside_baseline = {run.result.answer_name: run.answer} | dict(islice(known.items(), 1))
    figures = [
        *filter(None, [rules_figure(beside_baseline, run.scorer)]),
        *curve_figures(settings, curves),
        lesions_figure(traits.lesions),
        *search_figures(run),
    ]
    portray = partial(loss_portraits, scorer=run.scorer, key=run.report_key)
    contents = full_page(run, traits, figures, portray)
    parts = zip(curves, map(condition_text, settings.conditions), strict=True)
    measures = (measures_table(own, words, part) for own, part in parts)
    return contents._replace(tables=[*contents.tables, *measures])


def traits_in(run: StoredRun) -> Traits:
    tell_progress(f"hiding inputs from the {run.result.answer_name} rule")
    return run.settings.learner.traits([run.answer], run.scorer, run.settings.seed)[0]


def full_page(
    run: StoredRun,
    traits: Traits,
    figures: Sequence[ReportFigure],
    portray: Callable[[list[Program]], Portraits],
) -> Contents:
    """The summary with these analyses, and the slider."""
    contents, spans, noun = summary(run), shown_spans(run), run.settings.learner.words.noun
    assert contents.answer
    needs = on_traits(traits, f"the {run.result.answer_name} {noun}")
    return contents._replace(
        answer=contents.answer._replace(remarks=[*filter(None, [needs]), *contents.answer.remarks]),
        tables=[*contents.tables, traits_table(f"What the {noun} senses", traits)],
        figures=figures,
        on_figures=f"A figure of one evolved {noun} shows the {run.result.answer_name} one.",
        slider=slider_data(run, spans, portray),
        symbols=_symbols(run, contents.symbols, [span.program for span in spans]),
    )


def summary(run: StoredRun) -> Contents:
    """All that needs no further analysis."""
    settings, result, learner = run.settings, run.result, run.settings.learner
    first, *tables = result_tables(settings, result)
    known = {name: program for name, program in learner.known.items() if name in run.language.named}
    known |= {f"{name}, tuned": run.parse(one.rule) for name, one in result.tuned.items()}
    if known:
        rows = (known.get(name) for name in compared(settings, result))
        cells = (Equations(formulas(program, run.language)) if program else "" for program in rows)
        first = first.with_column("known formula", cells)
    programs = [
        run.parse(result.best.as_evolved),
        *(run.parse(row.program) for row in result.shown_front),
    ]
    winner, *front = _equations(run, programs)
    if front:
        tables.append(front_table(settings, result).with_column("formula", front))
    found = _answer(run)
    return Contents(
        found,
        winner,
        tables=[first, *tables],
        terms=terms(settings),
        symbols=_symbols(run, found.terms, [*programs, *known.values()]),
        source=learner.words.source,
    )


def _answer(run: StoredRun) -> Answer:
    found = answer(run.settings, run.result, run.search_scorer)
    state = (
        "" if run.is_finished else f"Not finished: this is generation {len(run.history) - 1:,}. "
    )
    aside = on_recommending(run.result, run.settings.learner.words.noun)
    remarks = [*found.remarks, search_in_words(run)]
    return found._replace(verdict=state + found.verdict, remarks=remarks, aside=aside)


def _equations(run: StoredRun, programs: list[Program]) -> list[Equations]:
    shorts = [with_short_numbers(one, run.search_scorer, run.settings.seed) for one in programs]
    shown = with_honest_quotients(shorts, run.settings, run.scorer.team)
    return [
        Equations(formulas(one, run.language), lay_out(under_names(short, run.language)))
        for short, one in zip(shorts, shown, strict=True)
    ]


def _symbols(run: StoredRun, lines: Sequence[str], programs: list[Program]) -> list[str]:
    """These lines, and those of each program that brings a new atom."""
    lines, seen = list(lines), set[Atom]()
    for program in sorted(programs, key=len):
        if not seen.issuperset(atoms_in(program)):
            shown = with_honest_quotients([program], run.settings, run.scorer.team)
            lines += symbols_explained(shown, run.settings)
            seen.update(atoms_in(program))
    return list(dict.fromkeys(lines))


def curve_figures(settings: ProgramSettings, curves: list[list[Curve]]) -> list[ReportFigure]:
    """A figure for each part, from its learning curves."""
    figures = []
    for number, (condition, own) in enumerate(zip(settings.conditions, curves, strict=True), 1):
        title = f"Learning curves, {condition_text(condition)}" if condition else "Learning curves"
        figure = curves_figure(own, settings.learner.words.axes, title)
        if not settings.mixture:
            figure = replace(figure, finding=on_last_losses(own, settings.learner.words))
        figures.append(replace(figure, name=f"curves-{number}") if number > 1 else figure)
    return figures


def search_figures(run: StoredRun) -> list[ReportFigure]:
    """The front, if there is one, and the progress beside the baseline."""
    result, settings = run.result, run.settings
    baseline = {name: figures.cost for name, figures in islice(result.known.items(), 1)}
    progress = progress_figure(run.history, baseline)
    if not result.front:
        return [progress]
    return [front_figure(result, settings.learner.baseline), progress]
