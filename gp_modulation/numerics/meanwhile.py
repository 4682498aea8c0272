"""Compiles a large kernel in a second process, while this one compiles the others.

numba compiles only one function at a time in a process. The helper leaves its work in the cache,
and if it fails, the kernel is compiled as any other.
"""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import numba

from gp_modulation.common.interpreter import tuned_for_search
from gp_modulation.numerics.jit import require_compiler


def compile_meanwhile(kernel: Any, *arguments: Any) -> None:
    """For arguments of these types, unless it has been compiled already."""
    require_compiler()
    cache, signature = kernel._cache, tuple(map(numba.typeof, arguments))
    path = cache.path(signature, kernel.targetctx)
    if cache.helper or not path or path.exists():
        return
    task = pickle.dumps((kernel.__module__, kernel.__name__, signature)).hex()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    silent: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with suppress(OSError):
        command = [sys.executable, "-P", "-m", __name__, task]
        cache.helper = subprocess.Popen(command, env=environment, **silent)
        atexit.register(cache.helper.kill)


if __name__ == "__main__":
    module, name, types = pickle.loads(bytes.fromhex(sys.argv[1]))
    with tuned_for_search():
        getattr(import_module(module), name).compile(types)
