"""`gpmod show`."""

from argparse import Namespace

from gp_modulation.experiments import is_backprop_run
from gp_modulation.language.printers import infix, lisp, text_tree
from gp_modulation.language.program import depth
from gp_modulation.runs.team import Team
from gp_modulation.subjects import resolve

_PRINTERS = {"lisp": lisp, "infix": infix, "tree": text_tree}


def command(arguments: Namespace, team: Team) -> None:
    if is_backprop_run(arguments.rule):
        from gp_modulation.cli import backprop

        backprop.show(arguments)
        return
    program = resolve(arguments.rule, arguments.generation).program
    if arguments.format:
        print(_PRINTERS[arguments.format](program))
        return
    print(f"{len(program)} nodes, depth {depth(program)}\n")
    print(f"{lisp(program)}\n\nF = {infix(program)}\n\n{text_tree(program)}")
