"""Carries a formula on lanes over to another target, with its source unchanged."""

from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any


def ported(formula: Any, translate: Callable[[str, Any], Any]) -> FunctionType:
    """The same code, in which each outside name means `translate(name, its present value)`."""
    function = getattr(formula, "py_func", formula)
    code, names = function.__code__, dict(function.__globals__)
    for name in names.keys() & code.co_names:
        names[name] = translate(name, names[name])
    enclosed = zip(code.co_freevars, function.__closure__ or (), strict=True)
    cells = tuple(CellType(translate(name, cell.cell_contents)) for name, cell in enclosed)
    return FunctionType(code, names, closure=cells)
