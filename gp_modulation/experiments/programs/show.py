"""`gpmod show` for a program."""

import sys
from dataclasses import replace

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.kind import Query, ShowOptions
from gp_modulation.experiments.programs import ancestry
from gp_modulation.experiments.programs.cautions import warn_of_rounding
from gp_modulation.experiments.programs.entries import Entry
from gp_modulation.experiments.programs.experiment import ProgramExperiment
from gp_modulation.experiments.programs.output import print_front, print_program
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.experiments.programs.validity import verdict
from gp_modulation.experiments.registry import run_settings
from gp_modulation.language.exports import LATEX_LEGEND, under_names
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.language.printers import program_text, text_tree
from gp_modulation.language.program import Program, depth, trees
from gp_modulation.parallel.team import Team
from gp_modulation.report.progress import logged_notes, progress_bar
from gp_modulation.report.terminal import brief, gap_cell, print_formulas, print_paragraph
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.search.simplify import TOLERANCE, simplify


def show(kind: type[ProgramExperiment], query: Query, options: ShowOptions, team: Team) -> None:
    (rule,) = query.rules
    if options.ancestry and (options.form or options.simplify):
        raise InputError("--ancestry goes with neither --format nor --simplify")
    shrink = options.simplify or options.tolerance is not None
    reads_task = shrink or options.form == "python" or kind.depends_on_task(rule)
    if set(query.changes) - {"language.define"} and not reads_task:
        raise InputError("--set and --seed apply to --simplify only, and to --format python")
    (entry,) = kind.entries(query)
    if not entry.program:
        if kind.depends_on_task(rule):
            raise InputError(
                f"each part has its own '{entry.label}'; choose one with --set task.KEY=…"
            )
        raise InputError(f"'{entry.label}' is not a program, so it has no formula")
    if options.ancestry:
        _print_ancestry(StoredRun(RunDirectory(rule), team), entry.program, query.generation)
        return
    if shrink:
        warn_of_rounding(kind, [entry])
        scorer = kind.scorer(entry.settings, team, held_out=True)
        entry = replace(entry, program=_simplified(entry, scorer, options))
    run = RunDirectory(rule) if holds_run(rule) else None
    result = (run.result() or {}) if run and query.generation is None else {}
    if options.form:
        is_checked_rule = query.recommended or "recommended" not in result
        if is_checked_rule and result.get("validity", {}).get("holds") is False:
            print(verdict(result), file=sys.stderr)
        text = kind.written(entry, options.form)
        print(text)
        if options.form == "latex" and "^{*}" in text:
            print(LATEX_LEGEND, file=sys.stderr)
        return
    program, language = entry.program, (run_settings(run) if run else entry.settings).run_language
    print(f"{len(program)} nodes, depth {depth(program)}\n\n{program_text(program, language)}\n")
    print_program(program, language)
    for tree in trees(under_names(program, language)):
        print(f"\n{text_tree(tree)}")
    if run:
        print_front(run_settings(run), result)


def _simplified(entry: Entry, scorer: LearnerScorer, options: ShowOptions) -> Program:
    tolerance = TOLERANCE if options.tolerance is None else options.tolerance
    speaks = scorer.team.rank == 0
    with logged_notes(speaks), progress_bar("working", speaks, at_once=False):
        found = simplify(entry.program, scorer, tolerance, entry.settings.seed)
    print(
        f"before: {len(entry.program)} nodes, cost {brief(found.before.cost)}\n"
        f"after:  {len(found.program)} nodes, cost {brief(found.after.cost)} "
        f"({gap_cell(found.after.figures())} on {found.after.replicas:,} held-out replicas)\n",
        file=sys.stderr if options.form else sys.stdout,
    )
    return found.program


def _print_ancestry(run: StoredRun, program: Program, generation: int | None) -> None:
    if not run.history:
        raise InputError(f"{run.directory.path} has no history, so its ancestry is not known")
    generation = range(len(run.history))[-1 if generation is None else generation]
    speaks = run.scorer.team.rank == 0
    with logged_notes(speaks), progress_bar("working", speaks, at_once=False):
        found, count = ancestry.milestones(run, program, generation)
    print_paragraph(
        f"The rule's line of descent has {count:,} {'members' if count > 1 else 'member'}. Here "
        "are the first, those at which the cost fell the most, and the last. All are scored on "
        f"the same new replicas, and simplified to within {ancestry.TOLERANCE:.0%} of their cost."
    )
    for born, cost, size, short in found:
        nodes = f"{size} {'nodes' if size > 1 else 'node'}"
        print(f"\nCost {brief(cost)} with {nodes}, born in generation {born}")
        print_formulas((formula.text for formula in formulas(short, run.language)), ())
    print_formulas((), terms_of(sum((one.short for one in found), ()), run.language))
