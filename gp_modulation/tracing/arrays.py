"""The array that a user's code holds while it is traced. It has codes in place of numbers.

Each of NumPy's functions that meets such an array goes through `dispatch` to one of the `HANDLERS`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gp_modulation.tracing import indexing
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import (
    Tape,
    codes_of,
    current_tape,
    has_nodes,
    numbers_in,
    require_array_room,
)

HANDLERS: dict[str, Callable[..., Any]] = {}
"""By a function's name, such as "mean" or "linalg.inv". `recording.py` imports all that fill it."""
VIEWING: set[str] = set()
"""The handlers that may give a view. Only they are used for constants too, in place of NumPy."""

BOOL, INT, FLOAT = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
_METHODS = """all any argmax argmin argsort clip cumprod cumsum diagonal dot max mean min prod ravel
    repeat round searchsorted squeeze std sum swapaxes take trace var""".split()
_EXACT_BELOW = 2**53

SEE_THE_MANUAL = "Build it from arithmetic, np.where, sums and products; see docs/problems.md"
_NO_TRUTH = (
    "a traced value differs from life to life, so `if`, `while`, `and`, `or`, `not`, max() and "
    "min() cannot decide on it. Write np.where(test, a, b), &, |, ~, np.maximum or np.minimum"
)
_NO_NUMBER = (
    "a traced value is not one fixed number. Write np.exp for math.exp and so on, and leave out "
    "float() and int(). To assign into an array, make it in this step, as with np.array(TABLE)"
)
_NO_INDEX = (
    "a traced value cannot count a loop, give a size, bound a slice or index a list. To index by "
    "it, write gpm.array(TABLE)[index]"
)
NOT_WRITABLE = (
    "traced values cannot be put into an array that was made outside start and step. Keep it in "
    "the state, or work on a copy, as from np.array(TABLE)"
)
_CROSSING = "NumPy may overwrite numbers here that it has yet to read; assign a .copy()"
_KEPT = (
    "this uses a traced value from another call of start or step, perhaps one kept on self. "
    "Whatever is to be remembered belongs in the state"
)


def real_dtype(dtype: Any) -> np.dtype:
    """A traced number is a truth value, a whole number or a real one."""
    if np.dtype(dtype).kind not in "biuf":
        raise Misuse(f"only real numbers can be traced, and this is of the type {np.dtype(dtype)}")
    return np.dtype(dtype)


def recording_tape() -> Tape:
    if not (tape := current_tape.get()):
        raise Misuse(_KEPT)
    return tape


class Traced(NDArrayOperatorsMixin):
    """Stands for a NumPy array or, with the shape (), for a number."""

    def __init__(self, codes: Any, dtype: np.dtype = FLOAT, is_array: bool = False) -> None:
        self._codes, self._tape = np.asarray(codes, np.int64), current_tape.get()
        self.dtype, self.shape = dtype, self._codes.shape
        self.ndim, self.size = self._codes.ndim, self._codes.size
        self.is_array = is_array or self.ndim > 0
        """Unlike a number, an array of the shape () can change in place. `np.where` gives one."""
        self._view: _PickedView | None = None

    @property
    def codes(self) -> np.ndarray:
        if self._tape is not current_tape.get():
            if has_nodes(self._codes):
                raise Misuse(_KEPT)
        elif self._view:
            self._view.refresh()
        return self._codes

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance(x, np.ndarray)` takes the same branch as in a real life."""
        return np.ndarray if vars(self).get("is_array") else type(self)

    @property
    def is_constant(self) -> bool:
        return not has_nodes(self.codes)

    def constant(self, otherwise: str = _NO_NUMBER) -> np.ndarray:
        """A copy of its values, which must be the same in every life."""
        if not self.is_constant:
            raise Misuse(otherwise)
        return numbers_in(self.codes).astype(self.dtype)

    def rearranged(self, codes: Any) -> "Traced":
        """An array of some of its codes, which may be a view."""
        other = Traced(codes, self.dtype, isinstance(codes, np.ndarray) and self.is_array)
        if self._view and np.may_share_memory(other.codes, self._codes):
            other._view = self._view
        return other

    def laid_out_like(self, codes: np.ndarray) -> "Traced":
        """A copy in that order in memory, which decides whether its `ravel` is a view."""
        copy = np.empty_like(codes)
        copy[...] = self.codes
        return Traced(copy, self.dtype)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """What NumPy makes of it out of our sight: numbers if it can, and otherwise objects."""
        if self.is_constant or np.dtype(dtype or object) != np.dtype(object):
            return np.asarray(self.constant(), dtype)
        objects = np.empty(self.shape, object)
        for place in np.ndindex(self.shape):
            objects[place] = self[place]
        return objects

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return dispatch_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        return dispatch(function, arguments, options)

    def __getattr__(self, name: str) -> Any:
        # In an array of objects, NumPy finds a function such as exp as a method of each.
        if name in _METHODS or isinstance(vars(np).get(name), np.ufunc):
            return partial(getattr(np, name), self)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}", name=name, obj=np.ndarray)
        found = getattr(self.constant(f"a traced array has no .{name}. {SEE_THE_MANUAL}"), name)
        return partial(on_constants, getattr(np.ndarray, name), self) if callable(found) else found

    def __getitem__(self, key: Any) -> Any:
        if _has_traced_mask(key):
            return HANDLERS["read through a mask"](self, key)
        parts = index_parts(key)
        if not any(isinstance(part, indexing.Unknown) for part in parts):
            picked = self.rearranged(self.codes[parts])
            return picked if picked.is_array or not picked.is_constant else _real(picked)
        picked = Traced(indexing.read(recording_tape(), self.codes, parts), self.dtype)
        if picked.ndim and not any(map(_is_array, key if isinstance(key, tuple) else [key])):
            return _PickedView(self, parts, picked.codes).array
        if picked.ndim > 1:
            return picked.laid_out_like(self.codes[indexing.at_zero(parts)])
        return picked

    def __setitem__(self, key: Any, value: Any) -> None:
        if _has_traced_mask(key):
            return HANDLERS["write through a mask"](self, key, value)
        parts, values = index_parts(key), traced(value).astype(self.dtype)
        if isinstance(value, Traced) and current_tape.get() and self._crosses(parts, value):
            recording_tape().doubt(_CROSSING)
        if any(isinstance(part, indexing.Unknown) for part in parts):
            indexing.write(recording_tape(), self.codes, parts, values.codes)
        else:
            self.codes[parts] = values.codes
        if tape := current_tape.get():
            self._tape = tape
            tape.writes += 1
        if self._view:
            self._view.write_back()
        return None

    @property
    def _memory(self) -> np.ndarray:
        """The codes of the array that it would be a part of in NumPy."""
        return self._view.source._memory if self._view else self._codes

    def _crosses(self, parts: tuple, value: "Traced") -> bool:
        """Whether a row is put into a column of the same array, or the like."""
        if value.ndim != 1 or not np.may_share_memory(self._memory, value._memory):
            return False
        return self._codes[_at_first(parts)].strides != value._codes.strides

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator[Any]:
        return (self[place] for place in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.constant(_NO_TRUTH))

    def __float__(self) -> float:
        return float(self.constant())

    def __int__(self) -> int:
        return int(self.constant())

    def __index__(self) -> int:
        return self.constant(_NO_INDEX).__index__()

    def __round__(self, decimals: int | None = None) -> Any:
        return self.round().astype(int).item() if decimals is None else self.round(decimals)

    def __repr__(self) -> str:
        if not has_nodes(self._codes):
            return str(self.constant())
        return f"<traced array of shape {self.shape}>" if self.ndim else "<traced number>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __deepcopy__(self, _: Any) -> "Traced":
        return self.copy("K")

    def __copy__(self) -> "Traced":
        return self.copy("K")

    def copy(self, order: Any = "C") -> "Traced":
        return Traced(self.codes.copy(order), self.dtype, self.is_array)

    def astype(self, dtype: Any, copy: bool = True) -> "Traced":
        wanted = real_dtype(dtype)
        if wanted == self.dtype and not copy:
            return self
        if wanted.kind == "f" or np.can_cast(self.dtype, wanted):
            return Traced(self.codes.copy("K"), wanted, self.is_array)
        converted = self != 0 if wanted == BOOL else HANDLERS["whole numbers"](self, wanted)
        return Traced(traced(converted).codes.copy("K"), wanted, self.is_array)

    def reshape(self, *shape: Any, **options: Any) -> "Traced":
        return self.rearranged(self.codes.reshape(*shape, **options))

    def transpose(self, *axes: Any) -> "Traced":
        return self.rearranged(self.codes.transpose(*axes))

    T = property(transpose)
    flat = property(lambda self: self.reshape(-1))
    mT = property(lambda self: self.swapaxes(-1, -2))

    def flatten(self, order: Any = "C") -> "Traced":
        return Traced(self.codes.flatten(order), self.dtype)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, *arguments: Any, **options: Any) -> None:
        self[...] = np.sort(self, *arguments, **options)

    def item(self, *place: int) -> Any:
        return HANDLERS["python number"](Traced(self.codes.item(*place), self.dtype))

    def tolist(self) -> Any:
        return [traced(part).tolist() for part in self] if self.ndim else self.item()


class _PickedView:
    """What a traced index picks from an array is a view in NumPy, so the two are kept in step."""

    def __init__(self, source: Traced, parts: tuple, codes: np.ndarray) -> None:
        self.source, self._parts, self._tape = source, parts, recording_tape()
        # It lies in memory as NumPy's would, since that decides whether a `ravel` is a view too.
        self._codes = np.empty_like(source.codes)[_at_first(parts)]
        self._codes[...] = codes
        self.array = Traced(self._codes, source.dtype)
        self.array._view = self
        self._note_source()

    def _note_source(self) -> None:
        self._writes, self._seen = self._tape.writes, self.source.codes.copy()

    def refresh(self) -> None:
        if self._writes != self._tape.writes and (self.source.codes != self._seen).any():
            self._codes[...] = indexing.read(self._tape, self.source.codes, self._parts)
            self._note_source()
        self._writes = self._tape.writes

    def write_back(self) -> None:
        self.source[self._parts] = Traced(self._codes, self.source.dtype)
        self._note_source()


def _at_first(parts: tuple) -> tuple:
    """The index with 0 for each traced part, which gives a view where that would."""
    return tuple(0 if isinstance(part, indexing.Unknown) else part for part in parts)


def _real(array: Traced) -> Any:
    return array.constant() if array.is_array else array.constant()[()]


def _is_array(part: Any) -> bool:
    return part.is_array if isinstance(part, Traced) else isinstance(part, np.ndarray | list)


def is_traced_mask(part: Any) -> bool:
    return holds_variable(part) and traced(part).dtype == BOOL


def _has_traced_mask(key: Any) -> bool:
    return any(map(is_traced_mask, key if isinstance(key, tuple) else [key]))


def index_parts(key: Any) -> tuple:
    """The index as NumPy can take it, but for each `Unknown`."""

    def converted(part: Any) -> Any:
        if not holds_traced(part):
            return part
        index = traced(part)
        if index.dtype.kind == "f":
            raise Misuse("an index must be a whole number; write .astype(int)")
        return _real(index) if index.is_constant else indexing.Unknown(index.codes.copy())

    return tuple(map(converted, key if isinstance(key, tuple) else (key,)))


def _traced_in(value: Any) -> Iterator[Traced]:
    if isinstance(value, Traced):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        yield from _traced_in(value.tolist())
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _traced_in(item)


def holds_traced(value: Any) -> bool:
    """Whether it is traced, or is a list or an array of objects with something traced in it."""
    return next(_traced_in(value), None) is not None


def holds_variable(value: Any) -> bool:
    """Whether it holds something traced that is no constant."""
    return any(not array.is_constant for array in _traced_in(value))


def traced(value: Any) -> Traced:
    """Whatever NumPy would take as an array, as a traced one."""
    if isinstance(value, Traced):
        return value
    if type(value) in (int, float):  # an int may be too large for NumPy
        return Traced(codes_of(float(value)), INT if type(value) is int else FLOAT)
    if not holds_traced(value):
        numbers = np.asarray(value)
        dtype = real_dtype(numbers.dtype)
        require_array_room(numbers.size)
        return Traced(codes_of(numbers), dtype)
    if isinstance(value, np.ndarray):
        return traced(value.tolist())
    parts = list(map(traced, value))
    return Traced(np.array([part.codes for part in parts]), common_dtype(parts))


def as_array(value: Any) -> Any:
    """For code that serves both traces and real lives."""
    return traced(value) if holds_traced(value) else np.asarray(value)


def common_dtype(values: Iterable[Any]) -> np.dtype:
    """As in NumPy, a number of Python's own gives way to the type of an array."""
    return np.result_type(*(v if type(v) in (int, float) else traced(v).dtype for v in values))


def apply(operation: str, *operands: Any, dtype: np.dtype = FLOAT) -> Traced:
    """One of the graph's own operations, on arrays that broadcast."""
    codes = (traced(operand).codes for operand in operands)
    return Traced(recording_tape().apply(operation, *codes), dtype)


def choose(condition: Any, a: Any, b: Any) -> Traced:
    return apply("where", condition, a, b, dtype=common_dtype((a, b)))


def require(holds: Any, error: Exception) -> None:
    """Unless this holds, real code raises the error, and a traced life has NaN for its losses."""
    if holds_variable(holds):
        recording_tape().require(traced(holds).codes)
    elif not np.asarray(holds).all():
        raise error


def as_index(picks: Any, choices: int) -> Any:
    """The same whole numbers, now known to lie in 0 … choices − 1. That saves checking them."""
    if holds_variable(picks):
        recording_tape().note_index(picks.codes, choices)
    return picks


def constants_in(value: Any, otherwise: str = _NO_INDEX) -> Any:
    """The value, with NumPy's own arrays in place of traced ones that are constant."""
    return _replaced(value, lambda array: array.constant(otherwise)[()])


def _replaced(value: Any, replace: Callable[[Traced], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, replace) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_replaced(item, replace) for item in value)
    return replace(traced(value)) if holds_traced(value) else value


def writable(value: Any) -> Any:
    """An array that NumPy has just made, as one that traced values can index and be put into."""
    if type(value) in (list, tuple):
        return type(value)(map(writable, value))
    if not (current_tape.get() and type(value) is np.ndarray and value.ndim):
        return value
    is_whole = value.dtype.kind in "biu" and not (abs(value * 1.0) >= _EXACT_BELOW).any()
    return traced(value) if is_whole or value.dtype.kind == "f" else value


def on_constants(function: Any, /, *arguments: Any, **options: Any) -> Any:
    """Values that never change are left to the real function, which may also write to them."""
    copies: list[tuple[Traced, Any]] = []

    def copy(array: Traced) -> Any:
        copies.append((array, _real(array)))
        return copies[-1][1]

    result = function(*_replaced(arguments, copy), **_replaced(options, copy))
    changed = [(array, new) for array, new in copies if (codes_of(new) != array.codes).any()]
    for array, numbers in changed:
        array[...] = numbers
    return next((array for array, numbers in copies if numbers is result), writable(result))


def _handled(name: str, handler: Callable[..., Any], arguments: Any, options: Any) -> Any:
    try:
        return handler(*arguments, **options)
    except TypeError as error:
        if unknown := re.search(r"unexpected keyword argument '(\w+)'", str(error)):
            raise Misuse(f"{name} cannot be traced with `{unknown[1]}`; leave it out") from None
        if re.search(r"takes .* positional", str(error)):
            raise Misuse(f"to trace {name}, give its later arguments by name") from None
        raise


def dispatch(function: Any, arguments: Any, options: Any) -> Any:
    """A call of one of NumPy's or SciPy's functions that has met something traced."""
    is_linalg = "numpy.linalg" in (getattr(function, "__module__", None) or "")
    name = "linalg." * is_linalg + function.__name__
    if name not in VIEWING and not holds_variable([*arguments, *options.values()]):
        return on_constants(function, *arguments, **options)
    if name not in HANDLERS:
        raise Misuse(f"{name} cannot be traced. {SEE_THE_MANUAL}")
    out = options.get("out")
    others = {word: value for word, value in options.items() if word != "out"}
    result = _handled(name, HANDLERS[name], arguments, others)
    if out is None:
        return result
    if not isinstance(out, Traced):
        raise Misuse(NOT_WRITABLE)
    out[...] = result
    return out


def dispatch_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: Any) -> Any:
    if not holds_variable([*inputs, *options.values()]):
        (out,) = options.get("out", [None])[:1]
        if isinstance(out, Traced) and not out.is_array:  # `x += 1` makes a new number
            options = {word: value for word, value in options.items() if word != "out"}
        return on_constants(getattr(ufunc, method), *inputs, **options)
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    if f"ufunc.{method}" not in HANDLERS:
        raise Misuse(f"{name} cannot be traced. Write a loop")
    return _handled(name, HANDLERS[f"ufunc.{method}"], (ufunc, *inputs), options)


def handles(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function stands in for NumPy's or SciPy's of the same name."""
    HANDLERS[function.__name__.strip("_").replace("linalg_", "linalg.")] = function
    return function


def array(values: Any) -> Any:
    """A new array of floats that traced values can index, and be assigned into.

    Call it inside `start` or `step`. Outside a trace it is `np.array(values, float)`.

    >>> gpm.array([0.1, 0.9])[random.integers(2)]  # doctest: +SKIP
    """
    return traced(values).astype(float) if current_tape.get() else np.array(values, float)
