"""The age, single random numbers, and a state's `int`s and `float`s are Python's numbers.

People expect more of those than NumPy's or Python's own rules give: that `2 ** -age` is a fraction,
that `(age > 5) + (age > 9)` counts to 2, and that `~(age > 5)` means "not". These classes do all
three, alike in a trace and in a real life. Beside one of NumPy's values they behave as NumPy's.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    BOOL,
    FLOAT,
    HANDLERS,
    INT,
    Traced,
    recording_tape,
    require,
)

_ARITHMETIC = "add sub mul truediv floordiv mod pow neg pos abs".split()
_LOGIC = "and or xor invert lt le gt ge eq ne".split()
_BINARY = "add sub mul truediv floordiv mod pow and or xor".split()


class PythonNumber:
    """Gives each subclass operators of its own, since NumPy's type must be its first base."""

    def __init_subclass__(cls) -> None:
        for name in (*_ARITHMETIC, *_LOGIC):
            setattr(cls, f"__{name}__", _operator(name))
        for name in _BINARY:
            setattr(cls, f"__r{name}__", _operator(name, reflected=True))
            setattr(cls, f"__i{name}__", _operator(name))

    def as_numpy(self) -> Any:
        raise NotImplementedError


def is_python_number(value: Any) -> bool:
    return type(value) in (bool, int, float) or isinstance(value, PythonNumber)


def as_numpy(value: Any) -> Any:
    return value.as_numpy() if isinstance(value, PythonNumber) else value


def _kind(number: Any) -> str:
    if isinstance(number, np.generic | Traced):
        return number.dtype.kind
    return {bool: "b", int: "i"}.get(type(number), "f")


def _may_be_negative(number: Any) -> bool:
    if isinstance(number, Traced):
        return not recording_tape().is_index(number.codes, 2**63)
    return bool(number < 0)


def _arithmetic(name: str, numbers: list[Any]) -> Any:
    numbers = [number + 0 if _kind(number) == "b" else number for number in numbers]
    if name != "truediv" and all(_kind(number) == "i" for number in numbers):
        if name in ("floordiv", "mod"):
            require(numbers[1] != 0, ZeroDivisionError("a whole number is divided by 0"))
        if name == "pow" and _may_be_negative(numbers[1]):
            return (numbers[0] * 1.0) ** numbers[1]
        if not any(isinstance(number, Traced) for number in numbers):
            numbers = list(map(int, numbers))  # which never overflow
    return getattr(operator, name)(*numbers)


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    operation = getattr(operator, f"__{name}__")

    def method(*operands: Any) -> Any:
        numbers = list(map(as_numpy, operands[::-1] if reflected else operands))
        if not all(map(is_python_number, operands)):
            return operation(*numbers)
        is_arithmetic = name in _ARITHMETIC
        return python_number(_arithmetic(name, numbers) if is_arithmetic else operation(*numbers))

    return method


class _Whole(np.int64, PythonNumber):
    def as_numpy(self) -> Any:
        return np.int64(int(self))

    def __repr__(self) -> str:
        return repr(int(self))


class _Real(np.float64, PythonNumber):  # type: ignore[misc]
    def as_numpy(self) -> Any:
        return np.float64(float(self))

    def __repr__(self) -> str:
        return repr(float(self))


class _Truth(PythonNumber):
    """NumPy's truth values can have no subclass, so this holds one."""

    def __init__(self, truth: Any) -> None:
        self._truth = np.bool_(truth)

    def as_numpy(self) -> Any:
        return self._truth

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._truth, name)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self._truth, dtype)

    def __bool__(self) -> bool:
        return bool(self._truth)

    def __int__(self) -> int:
        return int(self._truth)

    def __float__(self) -> float:
        return float(self._truth)

    def __repr__(self) -> str:
        return str(self._truth)


class _TracedNumber(Traced, PythonNumber):
    def as_numpy(self) -> Traced:
        return Traced(self.codes, self.dtype)


def python_number(number: Any) -> Any:
    """A whole number too large for NumPy stays as it is."""
    kind = _kind(number)
    if isinstance(number, Traced) and not number.is_constant:
        return _TracedNumber(number.codes, {"b": BOOL, "f": FLOAT}.get(kind, INT))
    if kind == "b":
        return _Truth(bool(number))
    if kind == "f":
        return _Real(float(number))
    return _Whole(int(number)) if abs(int(number)) < 2**63 else number


HANDLERS["python number"] = python_number
