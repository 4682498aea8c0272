"""Evolve learning rules. The names in `__all__` are the Python API; all else is internal."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts quickly.
_EXPORTS = {
    "evolve": "api",
    "evaluate": "api",
    "predict": "api",
    "plot_curves": "api",
    "restricted_optima": "api",
    "parse": "api",
    "render": "api",
    "open_run": "api",
    "Run": "api",
    "Score": "scoring.score",
    "primitive_set": "api",
    "InputError": "common.errors",
    "simulate": "api",
    "Problem": "tracing.problem",
    "Table": "tracing.problem",
    "array": "tracing.arrays",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
