"""`gpmod show`."""

import sys
from argparse import Namespace
from dataclasses import replace

from gp_modulation import jobs
from gp_modulation.cli import common
from gp_modulation.cli.modulation import print_front
from gp_modulation.errors import InputError
from gp_modulation.experiments import is_backprop_run
from gp_modulation.language import exports
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import infix, lisp, text_tree
from gp_modulation.language.program import Program, depth, rounded
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.report.formats import written
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.runs.team import Team
from gp_modulation.subjects import Subject, resolve
from gp_modulation.text import shortened


def command(arguments: Namespace, team: Team) -> None:
    if is_backprop_run(arguments.rule):
        from gp_modulation.cli import backprop

        backprop.show(arguments)
        return
    if arguments.ancestry and (arguments.format or arguments.simplify):
        raise InputError("--ancestry goes with neither --format nor --simplify")
    shrink = arguments.simplify or arguments.tolerance is not None
    if not shrink and common.changes(arguments):
        raise InputError("--set and --seed apply to --simplify only")
    subject = resolve(arguments.rule, arguments.generation)
    is_final = holds_run(arguments.rule) and arguments.generation is None
    result = (RunDirectory(arguments.rule).result() if is_final else None) or {}
    if arguments.recommended:
        if "recommended" not in result:
            raise InputError("only the end of a finished archive run has a recommended rule")
        subject = replace(subject, program=parse_program(result["recommended"]["program"]))
    if arguments.ancestry:
        _print_ancestry(arguments, subject.program, team)
        return
    program = _simplified(arguments, subject, team) if shrink else subject.program
    if arguments.format:
        text = written(program, arguments.format)
        print(text)
        if arguments.format == "latex" and "^{*}" in text:
            print(exports.LATEX_LEGEND, file=sys.stderr)
        return
    print(f"{len(program)} nodes, depth {depth(program)}\n")
    print(f"{lisp(program)}\n\nF = {infix(program)}\n\n{text_tree(program)}")
    print_front(result)


def _simplified(arguments: Namespace, subject: Subject, team: Team) -> Program:
    from gp_modulation.analysis.simplify import TOLERANCE, simplify

    ((task, seed, _),) = jobs.group_by_task([subject], None, common.changes(arguments))
    tolerance = TOLERANCE if arguments.tolerance is None else arguments.tolerance
    found = simplify(subject.program, Evaluator(task, team), tolerance, seed)
    print(
        f"before: {len(subject.program)} nodes, cost {found.before.cost:.1f}\n"
        f"after:  {len(found.program)} nodes, cost {found.after.cost:.1f} "
        f"({common.fitness_cells(vars(found.after))[1]} "
        f"on {found.after.replicas:,} held-out replicas)\n",
        file=sys.stderr if arguments.format else sys.stdout,
    )
    return found.program


def _print_ancestry(arguments: Namespace, program: Program, team: Team) -> None:
    from gp_modulation.analysis.stored import StoredRun

    run = StoredRun(RunDirectory(arguments.rule), team)
    generation = range(len(run.history))[
        -1 if arguments.generation is None else arguments.generation
    ]
    rows = []
    for born, ancestor, fitness, change in run.ancestry(program, generation):
        branch = shortened(lisp(rounded(ancestor[change.start : change.stop], 3)))
        rows.append([born, f"{fitness:.1f}", len(ancestor), branch])
    common.print_table(["born", "fitness", "nodes", "new branch"], rows[::-1])
