"""Decorators that compile with numba, and a cache that many processes can share.

numba's own cache has an index that two writers corrupt, misses edits to a callee in another
file, and fails where nothing is writable. Here each kernel is one file, put in place by a
rename and named by a hash of everything that its machine code depends on.
"""

import hashlib
import logging
import os
import pickle
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from gp_modulation.common.errors import InputError
from gp_modulation.numerics.inner import InnerCompiler

_PACKAGE = Path(__file__).parent.parent
_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": InnerCompiler,
}
_DIGEST_BYTES = 32
_IMPORT = re.compile(rf"^from ({_PACKAGE.name}[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CODE_SETTINGS = """
    BOUNDSCHECK OPT LOOP_VECTORIZE SLP_VECTORIZE ENABLE_AVX USING_SVML LLVM_REFPRUNE_PASS
    LLVM_REFPRUNE_FLAGS DEBUGINFO_DEFAULT EXTEND_VARIABLE_LIFETIMES ENABLE_PROFILING DEBUG_JIT
    DEBUG_NRT DEBUG_NRT_STACK_LIMIT FULL_TRACEBACKS
""".split()
"""Those of numba's settings that change the code that it writes for a given CPU."""


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It is cached, and releases the GIL."""
    return _cached(function, releases_gil=True)


def brief_kernel(function: Callable[..., Any]) -> Any:
    """Like `kernel`, for one that would end before another thread could take over the GIL."""
    return _cached(function, releases_gil=False)


def _cached(function: Callable[..., Any], releases_gil: bool) -> Any:
    if numba.config.DISABLE_JIT:
        return lambda *_: require_compiler()
    options = {"nogil": releases_gil, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _KernelCache(function)
    return dispatcher


def require_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, but the kernels are made of vector instructions that "
            "Python cannot step through; unset it"
        )


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, and that may allocate or return arrays."""
    return _for_any_constant(numba.njit(**_INNER, _nrt=True)(function))


def loop(function: Callable[..., Any]) -> Any:
    """Compile a hot function that only kernels call. It counts no references to its arrays."""
    return _for_any_constant(numba.njit(**_INNER, _nrt=False)(function))


def inline(function: Callable[..., Any]) -> Any:
    """Like `loop`, but always merged into its caller, so that vectors stay in registers."""
    return numba.njit(**_INNER, _nrt=False, forceinline=True)(function)


def _for_any_constant(dispatcher: Any) -> Any:
    """Compile once for all constant arguments, where numba would once for each."""
    if numba.config.DISABLE_JIT:
        return dispatcher
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(
        tuple(map(numba.types.unliteral, args)), kws
    )
    return dispatcher


@cache
def cache_folder() -> Path | None:
    """The first usable place for compiled kernels. It holds code, so it must be the user's own."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for folder in (
        Path(os.environ.get("GPMOD_CACHE") or Path(home, "gp-modulation")),
        Path(tempfile.gettempdir(), f"gp-modulation-{os.getuid()}"),
    ):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if folder.stat().st_uid == os.getuid() and os.access(folder, os.W_OK):
                return folder
    return None


@cache
def _imports(source: Path) -> frozenset[Path]:
    """The package's modules that this one imports at its top level."""
    names = []
    for module, listed in _IMPORT.findall(source.read_text("utf-8")):
        names += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", listed))]
    paths = (_PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in names)
    return frozenset(path for path in paths if path.is_file())


@cache
def source_digest(source: Path) -> str:
    """A hash of a module and of all that it imports from the package."""
    parts = [source.read_text("utf-8"), *map(source_digest, sorted(_imports(source)))]
    return hashlib.sha256("".join(parts).encode()).hexdigest()


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling kernels for this machine; this happens once.")


def _compiler() -> tuple[Any, ...]:
    """Its versions and settings. Under `python -O` a kernel has no assertions."""
    versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version
    settings = [getattr(numba.config, name, None) for name in _CODE_SETTINGS]
    return versions, settings, sys.flags.optimize


def cache_file(name: str, *depends_on: Any) -> Path | None:
    """Where machine code belongs, given all that it depends on besides the compiler."""
    key, folder = repr((*depends_on, _compiler())), cache_folder()
    return folder and folder / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def read_cached(path: Path | None) -> bytes | None:
    """None if the file is missing or damaged."""
    if path:
        with suppress(OSError):
            content = path.read_bytes()
            digest, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
            if hashlib.sha256(payload).digest() == digest:
                return payload
    return None


def write_cached(path: Path | None, payload: bytes) -> None:
    """A cache that cannot be written is no error."""
    if path:
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


class _KernelCache(NullCache):
    """Keeps each compiled form of one kernel in a file of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._source = Path(function.__code__.co_filename)
        self._digest = source_digest(self._source)
        self.helper: subprocess.Popen | None = None
        """A process that has been given this kernel to compile."""

    def path(self, signature: Any, context: Any) -> Path | None:
        return cache_file(self._name, self._digest, str(signature), context.codegen().magic_tuple())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Finished code needs numba's allocator, but not its compiler, which is slow to load.
        rtsys.initialize(context)
        if self.helper:
            _announce()
            self.helper.wait()
        if payload := read_cached(self.path(signature, context)):
            return CompileResult._rebuild(context, *pickle.loads(payload))
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            write_cached(self.path(signature, result.target_context), dumps(result._reduce()))
