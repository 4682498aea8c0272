"""What the page holds for a run, and for a study, of a problem."""

import itertools
from functools import partial

from gp_modulation.experiments.problem import figures
from gp_modulation.experiments.problem.lesions import lesions
from gp_modulation.experiments.programs.entries import EVALUATION_REPLICAS
from gp_modulation.experiments.programs.output import score_cells, score_headings
from gp_modulation.experiments.programs.parts import curve_figures
from gp_modulation.experiments.programs.slider import slider_data
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import equations
from gp_modulation.language.program import Program, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.report import history
from gp_modulation.report.contents import Contents, Table
from gp_modulation.report.curves import Curve
from gp_modulation.report.terminal import fitness_cell, gap_cell
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record
from gp_modulation.search.simplify import simplify

_MOST_KNOWN = 6


def run_contents(directory: RunDirectory, team: Team) -> Contents:
    run = StoredRun(directory, team)
    if not run.history:
        return Contents()
    best, scorer, settings = run.best(), run.scorer, run.settings
    key, known = derive_key(settings.seed, "report"), settings.known
    shown = {"evolved": best} | dict(itertools.islice(known.items(), _MOST_KNOWN))
    scores = scorer.scores(list(shown.values()), key, scorer.affordable(EVALUATION_REPLICAS))
    held_out = {name: score.figures() for name, score in zip(shown, scores, strict=True)}
    if run.result:
        held_out = run.result["known"] | {"evolved": run.result}
    baseline = list(known)[:1]

    by_part = zip(*(score.parts or [score] for score in scores), strict=True)
    curves = [list(map(Curve.simulated, shown, part)) for part in by_part]
    drawn = [
        figures.rules_figure(_chosen(run) | {name: known[name] for name in baseline}, scorer),
        *curve_figures(settings, curves, figures.LOSS_AGAINST_AGE),
        figures.lesions_figure(lesions(best, scorer, settings.seed)),
    ]
    if run.result and "front" in run.result:
        drawn.append(
            history.front_figure(run.result, settings.baseline_name, settings.final.within)
        )
    levels = {name: held_out[name]["fitness"] for name in baseline}
    drawn.append(history.progress_figure(run.history, levels))

    rows = [[name, *score_cells(settings, held_out[name])] for name in shown]
    tables = [
        _facts(run),
        Table("On held-out replicas", ["program", *score_headings(settings)], rows),
    ]
    slider = slider_data(run, key, partial(figures.loss_portraits, scorer=scorer, key=key))
    return Contents(tables, list(filter(None, drawn)), slider)


def _chosen(run: StoredRun) -> dict[str, Program]:
    """The recommended program or, where there is none, the best."""
    if run.result and "recommended" in run.result:
        return {"recommended": parse_program(run.result["recommended"]["program"], run.language)}
    return {"best": rounded(run.best(), 4)}


def _facts(run: StoredRun) -> Table:
    best = run.best()
    programs = {"best": rounded(best, 4), "simplified": simplify(best, run.scorer).program}
    programs |= _chosen(run)
    facts = [("problem", run.settings.task_text)]
    for name, program in programs.items():
        facts.append((f"{name}, {len(program)} nodes", ", ".join(equations(program, run.language))))
    if line := verdict(run.result or {}):
        facts.append(("beyond its training", line))
    facts += [("where", text) for text in run.settings.language.define]
    facts += run.settings.traced.description.known.items()
    return Table("The best program" if run.result else "The best program so far", (), facts)


def study_contents(conditions: dict[str, list[RunDirectory]]) -> Contents:
    rows: dict[str, list[Record]] = {}
    for name, runs in conditions.items():
        for run in runs:
            if result := run.result():
                row = {"condition": name or "all runs", "seed": run.table()["seed"], **result}
                rows.setdefault(row["condition"], []).append(row)
    if not rows:
        return Contents()
    lines = [
        [
            row["condition"],
            row["seed"],
            fitness_cell(row),
            gap_cell(row),
            row.get("recommended", row)["infix"],
        ]
        for runs in rows.values()
        for row in runs
    ]
    headings = "condition", "seed", "best fitness", "gap", "recommended program"
    return Contents([Table("The runs", headings, lines)], [figures.costs_figure(rows)])
