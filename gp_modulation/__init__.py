"""Evolve learning rules. The names in `__all__` are the Python API; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from gp_modulation.api.rules import parse, primitive_set, render, simplify, to_sympy
    from gp_modulation.api.runs import Run, evolve, open_run
    from gp_modulation.api.scores import evaluate, simulate, traits, transfer
    from gp_modulation.api.studies import Study, open_study, study
    from gp_modulation.api.theory import plot_curves, predict, restricted_optima
    from gp_modulation.api.tuning import tune
    from gp_modulation.common.errors import InputError
    from gp_modulation.scoring.score import Score
    from gp_modulation.tracing.arrays import array
    from gp_modulation.tracing.problem import Problem

    Table: TypeAlias = Any  # it is given as a path or an array, and then used as an array
    Recordings: TypeAlias = Any

__all__ = [
    "InputError",
    "Problem",
    "Recordings",
    "Run",
    "Score",
    "Study",
    "Table",
    "array",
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
    "tune",
]
_HOMES = {
    "api.rules": "parse primitive_set render simplify to_sympy",
    "api.runs": "Run evolve open_run",
    "api.scores": "evaluate simulate traits transfer",
    "api.studies": "Study open_study study",
    "api.theory": "plot_curves predict restricted_optima",
    "api.tuning": "tune",
    "common.errors": "InputError",
    "scoring.score": "Score",
    "tracing.arrays": "array",
    "tracing.problem": "Problem Table",
    "tracing.replay": "Recordings",
}


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that the command line starts quickly."""
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
