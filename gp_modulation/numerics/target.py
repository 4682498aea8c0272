"""The CPU that kernels are compiled for."""

from typing import Any

import numba
from llvmlite import binding

_NUMBA: Any = numba.config  # it makes its attributes from the environment


def vector_width() -> int:
    """The bits in the widest vector registers that kernels are compiled for."""
    chosen = _NUMBA.CPU_FEATURES
    features = (binding.get_host_cpu_features().flatten() if chosen is None else chosen).split(",")
    return 512 if "+avx512f" in features else 256 if "+avx" in features else 128


def cpu_name() -> str:
    return str(_NUMBA.CPU_NAME or binding.get_host_cpu_name())
