"""Finds a problem's class, which may mean importing a user's file. No other module imports one."""

import inspect
import linecache
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.text import read_text
from gp_modulation.runs.configuration import SOURCE
from gp_modulation.tracing.mistakes import Place, blame_user
from gp_modulation.tracing.problem import Problem

_BUILT_IN = Path(__file__).parent / "built_in"
_MODULE = "_gpmod_problem"


def built_in_problems() -> dict[str, Path]:
    paths = sorted(_BUILT_IN.glob("[!_]*.py"))
    return {path.stem.replace("_", "-"): path for path in paths}


@contextmanager
def opened(problem: Any, folder: Path) -> Iterator[tuple[Problem | type[Problem], Path]]:
    """The problem or its class, and the folder that its own paths start from.

    `problem` is one of these already, or the text that names one. Within the block, a user's
    file can import its neighbours.
    """
    if isinstance(problem, Problem) or (isinstance(problem, type) and issubclass(problem, Problem)):
        yield problem, Path()
        return
    path, name = _locate(problem, folder)
    with _as_a_script_in(path.resolve().parent):
        yield _choose_class(_execute(path), path, name), path.parent


def source_text(problem_class: type[Problem]) -> str:
    """The class's file, or for a notebook its cell, if Python still has it."""
    code = getattr(inspect.unwrap(problem_class.step), "__code__", None)
    file = getattr(sys.modules.get(problem_class.__module__), "__file__", None)
    return "".join(linecache.getlines(file or (code.co_filename if code else "")))


def _locate(problem: Any, folder: Path) -> tuple[Path, str | None]:
    if not isinstance(problem, str | Path) or not str(problem).strip():
        raise InputError('name the problem, as in problem = "mine.py"; from Python, a gpm.Problem')
    text, built_in = str(problem).strip(), built_in_problems()
    if text.lower() in built_in:
        return built_in[text.lower()], None
    if match := SOURCE.fullmatch(text):
        return folder / Path(match[1]).expanduser(), match[2]
    raise InputError(
        f"problem = {text!r:.80} is neither FILE.py nor built in: {suggestion(text, built_in)}"
    )


@contextmanager
def _as_a_script_in(folder: Path) -> Iterator[None]:
    """Imports look in the folder first. They leave nothing behind, on disk or in this process."""
    path, wrote, before = list(sys.path), sys.dont_write_bytecode, set(sys.modules)
    sys.path.insert(0, str(folder))
    sys.path_importer_cache.pop(str(folder), None)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        new = set(sys.modules) - before
        own = {name for name in new if name == _MODULE or _lies_in(sys.modules[name], folder)}
        for name in new:
            if name.partition(".")[0] in own:
                del sys.modules[name]
        sys.path[:], sys.dont_write_bytecode = path, wrote


def _lies_in(module: ModuleType, folder: Path) -> bool:
    spec = getattr(module, "__spec__", None)
    places = spec and (spec.submodule_search_locations or [spec.origin])
    return any(place and Path(place).parent == folder for place in places or ())


def _execute(path: Path) -> ModuleType:
    text = read_text(path)
    linecache.checkcache()  # the file may have been edited since this process last read it
    spec: Any = spec_from_file_location(_MODULE, path)
    module = sys.modules[_MODULE] = module_from_spec(spec)
    with blame_user(Place(str(path), 1)):
        exec(compile(text, str(path), "exec", dont_inherit=True), vars(module))
    return module


def _choose_class(module: ModuleType, path: Path, name: str | None) -> type[Problem]:
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Problem) and value is not Problem
    }
    if not found:
        raise InputError(f"{path} has no subclass of gpm.Problem; gpmod new FILE.py writes one")
    if name and name not in found:
        raise InputError(f"{path} has no problem '{name}': {suggestion(name, found)}")
    if name:
        return found[name]
    own = {key: value for key, value in found.items() if value.__module__ == _MODULE} or found
    if len(set(own.values())) > 1:
        raise InputError(
            f"{path} holds several problems: {', '.join(own)}. Name one, as in {path}:{[*own][-1]}"
        )
    return next(iter(own.values()))
