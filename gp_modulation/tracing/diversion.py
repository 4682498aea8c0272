"""Gives a stand-in a say in the calls where NumPy and SciPy give it none.

They never ask about a stand-in inside a list, as in `np.maximum([a, b], 0)`, and an array from
`np.zeros` could not hold one. So while a trace runs, a user's `np.name` finds a `_Diverted`
function. Other threads, and NumPy's own code, still find the real one.
"""

import dis
import math
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    dispatch,
    dispatch_ufunc,
    holds_traced,
    holds_variable,
    on_constants,
    traced,
    writable,
)
from gp_modulation.tracing.masks import Masked
from gp_modulation.tracing.mistakes import is_installed, is_users
from gp_modulation.tracing.special import NORMAL_METHODS
from gp_modulation.tracing.tape import require_array_room

Namespace = dict[str, Any]

_MODULES = ("numpy", "numpy.linalg", "scipy.special")
_FILLING, _SQUARE = ("zeros", "ones", "empty", "full"), ("eye", "identity")
_MAKING = (*_FILLING, *_SQUARE, *(f"{name}_like" for name in _FILLING))
_MAKING += ("array", "copy", "arange", "linspace", "diag", "tile", "repeat")
_CONVERTING = ("array", "asarray", "asanyarray")
"""Only these are diverted for a library that the user's code calls."""
_READING_A_NAME = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
_UFUNC_METHODS = ("reduce", "accumulate", "outer", "at")
_FUNCTIONS = (FunctionType, BuiltinFunctionType, np.ufunc, type(np.sum))
_NUMBER_TYPES = {kind for kind in np.sctypeDict.values() if np.dtype(kind).kind in "biuf"}

_NUMPY_AND_TRACER = Path(np.__file__).parent, Path(__file__).parent
_look_up = ModuleType.__getattribute__
_own_namespaces: ContextVar[set[int] | None] = ContextVar("own_namespaces", default=None)
_one_at_a_time = threading.RLock()


class _Diverted:
    """A function, or a type of number such as `np.float32`. It is the real one for real values."""

    def __init__(self, original: Any, is_for_user: bool = True, method: str = "__call__") -> None:
        self._original, self._is_for_user, self._method = original, is_for_user, method

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        original, given = self._original, [*arguments, *options.values()]
        arguments = tuple(map(_undiverted, arguments))
        options = {word: _undiverted(value) for word, value in options.items()}
        meets_trace = holds_traced if self._is_for_user else holds_variable
        if not meets_trace(given) or any(isinstance(value, Masked) for value in given):
            return self._for_real(arguments, options)
        if isinstance(original, type):
            return traced(*arguments).astype(original)[()]
        if not isinstance(original, np.ufunc):
            return dispatch(original, arguments, options)
        if self._method == "__call__" and len(arguments) > original.nin:
            arguments, options["out"] = arguments[: original.nin], arguments[original.nin :]
        elif "out" in options and not isinstance(options["out"], tuple):
            options["out"] = (options["out"],)
        return dispatch_ufunc(original, self._method, arguments, options)

    def _for_real(self, arguments: tuple, options: dict[str, Any]) -> Any:
        function = self._original
        if self._method != "__call__":
            return getattr(function, self._method)(*arguments, **options)
        if not (self._is_for_user and function.__name__ in _MAKING):
            return function(*arguments, **options)
        if arguments and function.__name__ in _FILLING:
            require_array_room(math.prod(np.ravel(arguments[0]).tolist()))
        if arguments and function.__name__ in _SQUARE:
            require_array_room(arguments[0] * ([*arguments, None][1] or arguments[0]))
        return writable(function(*arguments, **options))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name not in ("__name__", "__qualname__"):
            raise AttributeError(name)
        if name in _UFUNC_METHODS and isinstance(self._original, np.ufunc):
            return _Diverted(self._original, self._is_for_user, name)
        if name == "dtype":  # by which NumPy takes this for the type itself
            return np.dtype(self._original)
        return getattr(self._original, name)

    def __eq__(self, other: Any) -> bool:
        return bool(self._original == _undiverted(other))

    def __hash__(self) -> int:
        return hash(self._original)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, self._original)


def _undiverted(value: Any) -> Any:
    return (
        value._original if isinstance(value, _Diverted) and value._method == "__call__" else value
    )


def _can_be_diverted(value: Any) -> bool:
    if isinstance(value, type):
        return value in _NUMBER_TYPES
    return isinstance(value, _FUNCTIONS)


def is_own(frame: FrameType) -> bool:
    """Whether this is the user's own code, and not that of a library which it calls."""
    file = frame.f_code.co_filename
    is_listed = id(frame.f_globals) in (_own_namespaces.get() or ())
    return is_listed or (is_users(file) and not is_installed(file))


class _WatchedModule(ModuleType):
    """The class that NumPy's module has for a while, so that we see who asks for each name."""

    def __getattribute__(self, name: str) -> Any:
        value, asking = _look_up(self, name), sys._getframe(1)
        if _needs_the_real(asking.f_code.co_filename) or _own_namespaces.get() is None:
            return value
        if dis.opname[asking.f_code.co_code[asking.f_lasti]] not in _READING_A_NAME:
            return value  # compiled code is asking, which has no frame of its own
        if is_own(asking):
            return _Diverted(value) if _can_be_diverted(value) else value
        return _Diverted(value, is_for_user=False) if name in _CONVERTING else value


@cache
def _needs_the_real(file: str) -> bool:
    """NumPy's own code does, and so does the tracer's."""
    return any(map(Path(file).is_relative_to, _NUMPY_AND_TRACER))


def namespaces_of(problem_class: type) -> list[Namespace]:
    """The global names of a problem's methods, and of the user's other files that those lead to."""
    found: dict[int, Namespace] = {}

    def visit(namespace: Namespace) -> None:
        if id(namespace) not in found:
            found[id(namespace)] = namespace
            for value in list(namespace.values()):
                file, names = _home(value)
                if file and is_users(file) and not is_installed(file):
                    visit(names)

    for base in problem_class.__mro__:
        for file, names in map(_home, vars(base).values()):
            if file and is_users(file):
                visit(names)
    return list(found.values())


def _home(value: Any) -> tuple[str | None, Namespace]:
    """The file and the global names of a function or a module."""
    if isinstance(value, FunctionType):
        return value.__code__.co_filename, value.__globals__
    return (vars(value).get("__file__"), vars(value)) if type(value) is ModuleType else (None, {})


def _is_imported_function(value: Any, modules: Iterable[ModuleType]) -> bool:
    """Whether it came by a line such as `from scipy.special import logsumexp`."""
    return _can_be_diverted(value) and any(vars(m).get(value.__name__) is value for m in modules)


def _normal_method(original: Callable[..., Any], handler: Callable[..., Any]) -> Callable[..., Any]:
    def method(distribution: Any, *arguments: Any, **options: Any) -> Any:
        if holds_variable([*arguments, *options.values()]):
            return handler(*arguments, **options)
        return on_constants(original, distribution, *arguments, **options)

    return method


@contextmanager
def diverting(namespaces: Sequence[Namespace]) -> Iterator[None]:
    """SciPy is slow to import, so only those of its modules are diverted that are loaded."""
    with _one_at_a_time, ExitStack() as undoing:
        modules = [sys.modules[name] for name in _MODULES if name in sys.modules]
        for namespace in namespaces:
            for name, value in list(namespace.items()):
                if _is_imported_function(value, modules):
                    namespace[name] = _Diverted(value)
                    undoing.callback(namespace.__setitem__, name, value)
        if "scipy.stats" in sys.modules:
            normal = type(sys.modules["scipy.stats"].norm)
            for name, handler in NORMAL_METHODS.items():
                setattr(normal, name, _normal_method(getattr(normal, name), handler))
                undoing.callback(delattr, normal, name)  # it was inherited
        for module in modules:
            undoing.callback(setattr, module, "__class__", type(module))
            module.__class__ = _WatchedModule
        undoing.callback(_own_namespaces.reset, _own_namespaces.set(set(map(id, namespaces))))
        yield
