"""The array that a user's code holds while it is traced. It has codes in place of numbers.

NumPy hands each of its functions that meets such an array to `HANDLERS`.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gp_modulation.tracing import indexing
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import Tape, codes_of, current_tape, is_node, numbers_in

HANDLERS: dict[str, Callable[..., Any]] = {}
"""By a function's name. `ufuncs.py`, `functions.py` and `shapes.py` fill it."""

BOOL, INT, FLOAT = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
_DTYPES = {"b": BOOL, "i": INT, "u": INT, "f": FLOAT}
_METHODS = """all any argmax argmin clip cumprod cumsum diagonal dot max mean min prod ravel repeat
    round squeeze std sum swapaxes take trace var""".split()

_NO_TRUTH = (
    "a traced value differs from life to life, so `if`, `while`, `and`, `or`, `not`, max() and "
    "min() cannot decide on it. Write np.where(test, a, b), &, |, ~, np.maximum or np.minimum"
)
_NO_NUMBER = (
    "a traced value is not one fixed number. Write np.exp for math.exp and so on, and leave out "
    "float() and int(). To assign into an array, make it with gpm.array(np.zeros(3))"
)
_NO_INDEX = (
    "a traced value cannot count a loop, give a size, bound a slice or index a list. To index by "
    "it, write gpm.array(TABLE)[index]"
)
_NO_MASK = "a traced mask picks no fixed number of elements. Write np.where(mask, a, b)"
_KEPT = (
    "this uses a traced value from another call of start or step, perhaps one kept on self. "
    "Whatever is to be remembered belongs in the state"
)


def plain_dtype(dtype: Any) -> np.dtype:
    """A traced number is a truth value, a whole number or a real one."""
    if np.dtype(dtype).kind not in _DTYPES:
        raise Misuse(f"only real numbers can be traced, and this is of the type {np.dtype(dtype)}")
    return _DTYPES[np.dtype(dtype).kind]


def recording_tape() -> Tape:
    if not (tape := current_tape.get()):
        raise Misuse(_KEPT)
    return tape


class Traced(NDArrayOperatorsMixin):
    """Stands for a NumPy array or, with the shape (), for a number."""

    def __init__(self, codes: Any, dtype: np.dtype = FLOAT) -> None:
        self._codes, self._tape = np.asarray(codes, np.int64), current_tape.get()
        self.dtype, self.shape = dtype, self._codes.shape
        self.ndim, self.size = self._codes.ndim, self._codes.size
        self._write_back: Callable[[], None] | None = None
        """A row that a traced index picked is a view in NumPy, so changes go back to its array."""

    @property
    def codes(self) -> np.ndarray:
        if self._tape is not current_tape.get() and is_node(self._codes).any():
            raise Misuse(_KEPT)
        return self._codes

    @property
    def is_constant(self) -> bool:
        return not is_node(self.codes).any()

    def constant(self, otherwise: str = _NO_NUMBER) -> np.ndarray:
        """Its values, which must be the same in every life."""
        if not self.is_constant:
            raise Misuse(otherwise)
        return numbers_in(self.codes).astype(self.dtype)

    def rearranged(self, codes: Any) -> "Traced":
        """An array of some of its codes, which may be a view."""
        other = Traced(codes, self.dtype)
        if np.may_share_memory(other.codes, self.codes):
            other._write_back = self._write_back
        return other

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return HANDLERS[f"ufunc.{method}"](ufunc, *inputs, **options)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if handler := HANDLERS.get(function.__name__):
            return handler(*arguments, **options)
        return on_constants(function, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        # In an array of objects, NumPy finds a function such as exp as a method of each.
        if name in _METHODS or isinstance(vars(np).get(name), np.ufunc):
            return partial(getattr(np, name), self)
        if hasattr(np.ndarray, name) and not name.startswith("_"):
            raise Misuse(f"a traced array has no .{name}. {SEE_THE_MANUAL}")
        raise AttributeError(f"an array has no attribute {name!r}", name=name, obj=np.ndarray)

    def __getitem__(self, key: Any) -> "Traced":
        parts = _index_parts(key)
        if not any(isinstance(part, indexing.Unknown) for part in parts):
            return self.rearranged(self.codes[parts])
        picked = Traced(indexing.read(recording_tape(), self.codes, parts), self.dtype)
        if not any(np.ndim(getattr(part, "codes", part)) for part in parts):
            picked._write_back = partial(self.__setitem__, key, picked)
        return picked

    def __setitem__(self, key: Any, value: Any) -> None:
        values = traced(value).astype(self.dtype)
        if isinstance(key, Traced) and key.dtype == BOOL and not key.is_constant:
            if values.ndim > self.ndim - key.ndim:
                raise Misuse(_NO_MASK)
            mask = key.reshape(key.shape + (1,) * (self.ndim - key.ndim))
            self.codes[...] = apply("where", mask, values, self).codes
        elif any(isinstance(part, indexing.Unknown) for part in _index_parts(key)):
            indexing.write(recording_tape(), self.codes, _index_parts(key), values.codes)
        else:
            self.codes[_index_parts(key)] = values.codes
        if self._write_back:
            self._write_back()

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[place] for place in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.constant(_NO_TRUTH))

    def __float__(self) -> float:
        return float(self.constant())

    def __int__(self) -> int:
        return int(self.constant())

    def __index__(self) -> int:
        return self.constant(_NO_INDEX).__index__()

    def __round__(self, decimals: int | None = None) -> "Traced":
        return self.round().astype(int) if decimals is None else self.round(decimals)

    def __repr__(self) -> str:
        return f"<traced array of shape {self.shape}>" if self.ndim else "<traced number>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __deepcopy__(self, _: Any) -> "Traced":
        return self.copy()

    def copy(self) -> "Traced":
        return Traced(self.codes.copy(), self.dtype)

    __copy__ = copy

    def astype(self, dtype: Any, copy: bool = True) -> "Traced":
        wanted = plain_dtype(dtype)
        if np.can_cast(self.dtype, wanted):
            return Traced(self.codes.copy(), wanted)
        return self != 0 if wanted == BOOL else Traced(traced(np.trunc(self)).codes, INT)

    def reshape(self, *shape: Any, **options: Any) -> "Traced":
        return self.rearranged(self.codes.reshape(*shape, **options))

    def transpose(self, *axes: Any) -> "Traced":
        return self.rearranged(self.codes.transpose(*axes))

    T = property(transpose)
    mT = property(lambda self: self.swapaxes(-1, -2))

    def flatten(self, order: Any = "C") -> "Traced":
        return Traced(self.codes.flatten(order), self.dtype)

    def fill(self, value: Any) -> None:
        self[...] = value

    def item(self, *place: int) -> "Traced":
        return Traced(self.codes.item(*place), self.dtype)

    def tolist(self) -> Any:
        return [part.tolist() for part in self] if self.ndim else self


SEE_THE_MANUAL = "Build it from arithmetic, np.where, sums and products; see docs/problems.md"


def _index_parts(key: Any) -> tuple:
    def converted(part: Any) -> Any:
        if not holds_traced(part):
            return part
        index = traced(part)
        if index.dtype == FLOAT:
            raise Misuse("an index must be a whole number; write .astype(int)")
        if index.dtype == INT and not index.is_constant:
            return indexing.Unknown(index.codes.copy())
        return index.constant(_NO_MASK)[()]

    return tuple(map(converted, key if isinstance(key, tuple) else (key,)))


def holds_traced(value: Any) -> bool:
    """Whether it is traced, or is a list or an array of objects with something traced in it."""
    if isinstance(value, np.ndarray):
        return value.dtype == object and holds_traced(value.tolist())
    if isinstance(value, list | tuple):
        return any(map(holds_traced, value))
    return isinstance(value, Traced)


def traced(value: Any) -> Traced:
    """Whatever NumPy would take as an array, as a traced one."""
    if isinstance(value, Traced):
        return value
    if not holds_traced(value):
        numbers = np.asarray(value)
        dtype = plain_dtype(numbers.dtype)
        return Traced(codes_of(numbers), dtype)
    if isinstance(value, np.ndarray):
        return traced(value.tolist())
    parts = list(map(traced, value))
    return Traced(np.stack([part.codes for part in parts]), common_dtype(parts))


def common_dtype(arrays: Iterable[Traced]) -> np.dtype:
    return np.result_type(*{array.dtype for array in arrays})


def apply(operation: str, *operands: Any, dtype: np.dtype = FLOAT) -> Traced:
    """One of the graph's own operations, on arrays that broadcast."""
    codes = (traced(operand).codes for operand in operands)
    return Traced(recording_tape().apply(operation, *codes), dtype)


def constants_in(value: Any, otherwise: str = _NO_INDEX) -> Any:
    """The value, with NumPy's own arrays in place of traced ones that are constant."""
    if isinstance(value, dict):
        return {key: constants_in(item, otherwise) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(constants_in(item, otherwise) for item in value)
    return traced(value).constant(otherwise)[()] if holds_traced(value) else value


def on_constants(function: Any, /, *arguments: Any, **options: Any) -> Any:
    """A function that cannot be traced still serves for values that never change."""
    refusal = f"{function.__name__} cannot be traced. {SEE_THE_MANUAL}"
    return function(*constants_in(arguments, refusal), **constants_in(options, refusal))


def array(values: Any) -> Any:
    """A new array of floats that traced values can index, and be assigned into.

    Call it inside `start` or `step`. Outside a trace it is `np.array(values, float)`.

    >>> gpm.array([0.1, 0.9])[random.integers(2)]  # doctest: +SKIP
    """
    return traced(values).astype(float) if current_tape.get() else np.array(values, float)
