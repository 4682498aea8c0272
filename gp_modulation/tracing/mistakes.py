"""Reports a mistake in a user's code at the user's own file and line."""

import dis
import inspect
import linecache
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from gp_modulation.common.errors import InputError, suggestion

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = {"numpy", "scipy", "pandas", "pydantic"}

_NUMPY_COMPLAINTS = {
    "arrays used as indices must be of integer|only integers, slices": (
        "An index must be a whole number. If it is traced, NumPy's own arrays cannot take it: "
        "write gpm.array(TABLE)[index], inside start or step"
    ),
    "loop of ufunc does not support|not supported for the input types|object arrays are not"
    r"|dtype\('O'\)": "If this array was made from traced values, make it with gpm.array([...])",
}
"""How NumPy fails when it meets a traced value out of our sight, and what to do about it."""


class Place(NamedTuple):
    """A line of a user's code."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()


class Misuse(InputError):
    """Code asked for something that cannot be done. `blame_user` adds where."""


class Mistake(InputError):
    """A fault in a user's code, whose message already says where it is."""


def mistake(place: Place | None, cause: str) -> Mistake:
    if place is None:
        return Mistake(cause)
    return Mistake(f"{place}: {cause}\n    {place.text[:200]}".rstrip())


@contextmanager
def blame_user(otherwise: Place | None = None, when: str = "") -> Iterator[None]:
    """Turn whatever a user's code raises into an `InputError` that names its line."""
    try:
        yield
    except Mistake:
        raise
    except (Exception, SystemExit) as error:
        raise mistake(_place_of_error(error) or otherwise, when + _cause(error)) from None


@cache
def is_users(file: str) -> bool:
    """The built-in problems count as a user's code."""
    path = Path(file)
    if file.startswith("<frozen") or path.suffix in (".pyx", ".pxd"):
        return False
    if path.is_relative_to(_PACKAGE):
        return is_built_in(file)
    if installed := re.search(r"(?:site|dist)-packages[/\\](\w+)", file):
        return installed[1] not in _LIBRARIES
    return not path.is_relative_to(sysconfig.get_path("stdlib"))


def is_built_in(file: str) -> bool:
    return Path(file).is_relative_to(_PACKAGE / "problems" / "built_in")


def is_installed(file: str) -> bool:
    return "-packages" in file


def current_place() -> Place | None:
    """The user's line that is running now."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno) if frame else None


def first_line(function: Callable[..., Any]) -> Place | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else None


def return_line(function: Callable[..., Any]) -> Place | None:
    """Where the function's last `return` is."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _return_line(code, code.co_filename) if code else None


@lru_cache(64)
def _return_line(code: CodeType, file: str) -> Place:
    """Code objects that differ only in their file are equal, so the cache is told the file."""
    returns = (one for one in dis.get_instructions(code) if one.opname.startswith("RETURN"))
    lines = [one.positions.lineno for one in returns if one.positions and one.positions.lineno]
    return Place(file, max(lines, default=code.co_firstlineno))


def _place_of_error(error: BaseException) -> Place | None:
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Place(error.filename, error.lineno)
    frames = traceback.walk_tb(error.__traceback__)
    places = [Place(frame.f_code.co_filename, line) for frame, line in frames]
    own = [place for place in places if is_users(place.file)]
    not_installed = [place for place in own if not is_installed(place.file)]
    return (not_installed or own)[-1] if own else None


def _cause(error: BaseException) -> str:
    if isinstance(error.__cause__, Misuse):  # NumPy puts its own words around ours
        error = error.__cause__
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, SystemExit):
        return 'the code exits here. Put a script\'s own work under `if __name__ == "__main__":`'
    words = error.msg if isinstance(error, SyntaxError) else str(error).strip()
    cause = f"{type(error).__name__}: {words:.500}".removesuffix(": ")
    if isinstance(error, AttributeError) and error.name and error.obj is not None:
        hint = suggestion(error.name, (name for name in dir(error.obj) if name[0] != "_"))
        return f"{cause}: {hint}" if hint.startswith("did you mean") else cause
    for complaint, advice in _NUMPY_COMPLAINTS.items():
        if re.search(complaint, words):
            return f"{cause}. {advice}"
    return cause
