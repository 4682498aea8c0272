"""`gpmod show`."""

import sys
from argparse import Namespace

from gp_modulation.analysis import ancestry
from gp_modulation.api import questions
from gp_modulation.api.query import Query, entries_of, is_about_programs
from gp_modulation.cli.common import progress, query_of
from gp_modulation.cli.terminal import print_formulas, print_paragraph, print_table
from gp_modulation.common.digits import brief, counted
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import csv_text
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.exports import LATEX_LEGEND, under_names
from gp_modulation.language.mathematics import SHOWN_DIGITS, formulas, terms_of
from gp_modulation.language.printers import program_text, text_tree
from gp_modulation.language.program import Program, depth, rounded, trees
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import means_bound
from gp_modulation.report.answers import on_validity, with_honest_quotients
from gp_modulation.report.formats import written
from gp_modulation.report.tables import front_table
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.search.simplify import TOLERANCE


def command(arguments: Namespace, team: Team) -> None:
    query, (rule,), form = query_of(arguments), arguments.rules, arguments.format
    if not is_about_programs(query):
        from gp_modulation.cli import genes

        genes.show(query, arguments)
        return
    if arguments.subjects:
        _print_subjects(rule, arguments)
        return
    if arguments.ancestry and (form or arguments.simplify):
        raise InputError("--ancestry goes with neither --format nor --simplify")
    shrink = arguments.simplify or arguments.tolerance is not None
    reads_task = shrink or form == "python" or means_bound(rule)
    if set(query.changes) - {"language.define"} and not reads_task:
        raise InputError("--set and --seed apply to --simplify only, and to --format python")
    if arguments.ancestry:
        _print_ancestry(rule, query, team)
        return
    (entry,) = entries_of(query)
    program = _simplified(entry, arguments, team) if shrink else entry.formula()
    result = None
    if holds_run(rule) and arguments.generation is None:
        result = RunDirectory(rule).result(entry.settings.result_record)
    if not form:
        _print_in_full(program, entry.settings, team)
        if result:
            _print_result(entries_of(Query([rule]))[0], result, program, team)
        return
    is_answer = result and query.choice in ("answer", result.answer_name)
    if result and is_answer and result.validity and result.validity.holds is False:
        print(on_validity(result), file=sys.stderr)
    print(text := written(program, entry.settings, form))
    if form == "latex" and "^{*}" in text:
        print(LATEX_LEGEND, file=sys.stderr)


def _print_subjects(path: str, arguments: Namespace) -> None:
    """As CSV, so that it can be saved. What its columns mean goes to standard error."""
    others = "format simplify ancestry best recommended shortest config set".split()
    if any(getattr(arguments, flag) for flag in others) or arguments.generation is not None:
        raise InputError("--subjects goes with no other flag")
    result = questions.recorded_result(path)
    print(result.on_subjects(), file=sys.stderr)
    rows = result.subjects
    print(csv_text([list(rows[0]), *(row.values() for row in rows)]), end="")


def _print_mathematics(program: Program, settings: ProgramSettings, team: Team) -> None:
    (program,), language = with_honest_quotients([program], settings, team), settings.run_language
    equations = formulas(rounded(program, SHOWN_DIGITS), language)
    print_formulas((formula.text for formula in equations), terms_of(program, language))


def _print_in_full(program: Program, settings: ProgramSettings, team: Team) -> None:
    language = settings.run_language
    print(f"{len(program)} nodes, depth {depth(program)}\n\n{program_text(program, language)}\n")
    _print_mathematics(program, settings, team)
    for tree in trees(under_names(program, language)):
        print(f"\n{text_tree(tree)}")


def _print_result(answer: Entry, result: ProgramResult, shown: Program, team: Team) -> None:
    """The front, if the run's scheme keeps one, and where its rule holds."""
    settings = answer.settings
    if result.front:
        print()
        print_table(front_table(settings, result))
    if result.front and shown != answer.program:
        print("\nThe recommended rule is:\n")
        _print_mathematics(answer.program, settings, team)
    if line := on_validity(result):
        print()
        print_paragraph(line)


def _simplified(entry: Entry, arguments: Namespace, team: Team) -> Program:
    tolerance = TOLERANCE if arguments.tolerance is None else arguments.tolerance
    with progress("working", team, at_once=False):
        found = questions.simplified(entry, tolerance, team)
    lives = f"{found.after.replicas:,} held-out replicas"
    if entry.settings.learner.words.sample:
        lives = "the searched trials"
    print(
        f"before: {len(entry.program)} nodes, cost {brief(found.before.cost)}\n"
        f"after:  {len(found.program)} nodes, cost {brief(found.after.cost)} "
        f"({found.after.figures().gap_text} on {lives})\n",
        file=sys.stderr if arguments.format else sys.stdout,
    )
    return found.program


def _print_ancestry(path: str, query: Query, team: Team) -> None:
    run = questions.stored_run(path, team)
    with progress("working", team, at_once=False):
        found, count = questions.ancestry(run, query.choice)
    print_paragraph(
        f"The rule's line of descent has {counted(count, 'member')}. Here are the first, those at "
        "which the cost fell the most, and the last. All are scored on the same new replicas, and "
        f"simplified to within {ancestry.TOLERANCE:.0%} of their cost."
    )
    shorts = with_honest_quotients([one.short for one in found], run.settings, team)
    for ((born, program, _), cost, _), short in zip(found, shorts, strict=True):
        print(
            f"\nCost {brief(cost)} with {counted(len(program), 'node')}, born in generation {born}"
        )
        print_formulas((formula.text for formula in formulas(short, run.language)), ())
    print_formulas((), terms_of(sum(shorts, ()), run.language))
