"""Evolve learning rules. The names in `__all__` are the Python API; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from gp_modulation.api import (
        Run,
        Study,
        evaluate,
        evolve,
        open_run,
        open_study,
        parse,
        plot_curves,
        predict,
        primitive_set,
        render,
        restricted_optima,
        simplify,
        simulate,
        study,
        to_sympy,
        traits,
        transfer,
    )
    from gp_modulation.common.errors import InputError
    from gp_modulation.scoring.score import Score
    from gp_modulation.tracing.arrays import array
    from gp_modulation.tracing.problem import Problem

    Table: TypeAlias = Any  # it is given as a path or an array, and then used as an array

__all__ = [
    "InputError",
    "Problem",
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
]
_OUTSIDE_API = {
    "InputError": "common.errors",
    "Problem": "tracing.problem",
    "Score": "scoring.score",
    "Table": "tracing.problem",
    "array": "tracing.arrays",
}


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_OUTSIDE_API.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
