"""The functions and classes that `gp_modulation` exports."""

from gp_modulation.api.rules import parse, primitive_set, render, simplify, to_sympy
from gp_modulation.api.runs import Run, evolve, open_run
from gp_modulation.api.scores import evaluate, simulate, traits, transfer
from gp_modulation.api.studies import Study, open_study, study
from gp_modulation.api.theory import plot_curves, predict, restricted_optima

__all__ = [
    "Run",
    "Study",
    "evaluate",
    "evolve",
    "open_run",
    "open_study",
    "parse",
    "plot_curves",
    "predict",
    "primitive_set",
    "render",
    "restricted_optima",
    "simplify",
    "simulate",
    "study",
    "to_sympy",
    "traits",
    "transfer",
]
