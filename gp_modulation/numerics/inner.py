"""Compiles a function that only kernels call, but not as far as machine code.

numba would optimise each function together with all that it calls, and then make machine code of
the whole. So the innermost loop would be compiled again for every function around it, though only
the kernel's copy ever runs.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _InnerLibrary(JITCodeLibrary):
    """Its code is only ever linked into that of other functions."""

    @property
    def codegen(self) -> Any:
        """numba asks for this to store an address in the machine code, of which there is none."""
        return SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        """That waits for the kernel."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class InnerCompiler(Compiler):
    """For numba's `pipeline_class`."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)
