"""Finds this rank's GPU, or says what is missing. It imports numba's CUDA target late."""

import logging
import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from numba import config

from gp_modulation.common.errors import InputError
from gp_modulation.parallel.mpi import rank_on_host

SIMULATOR = "NUMBA_ENABLE_CUDASIM"


@cache
def find_gpu() -> int:
    """This rank's place among the visible GPUs. Ranks share GPUs only if there are too few."""
    # numba has an old CUDA target of its own, so importing `numba.cuda` would prove nothing.
    if not find_spec("numba_cuda"):
        raise InputError("--device cuda needs the cuda extra: pip install '.[cuda]' in a checkout")
    simulated = getattr(config, "ENABLE_CUDASIM", False)
    if simulated and not os.environ.get(SIMULATOR):
        raise InputError(
            "numba's configuration turns on its CUDA simulator, which is no GPU: "
            f"turn it off, or set {SIMULATOR}=1 if you mean it"
        )
    try:
        cuda = import_module("numba.cuda")
    except (ImportError, OSError, AttributeError) as error:
        raise InputError(f"the cuda extra does not load ({error}); reinstall it") from None
    if simulated:
        logging.getLogger(__name__).warning(
            f"{SIMULATOR} is set, so numba's very slow simulator stands in for the GPU"
        )
    if not (cuda.is_available() and len(cuda.gpus)):
        raise InputError(
            f"--device cuda finds no usable GPU: {_obstacle(cuda.cuda_error())}. "
            "Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
    return rank_on_host() % len(cuda.gpus)


def _obstacle(driver_error: str | None) -> str:
    if driver_error is None:
        return "the driver loads, but it shows no GPU or the cuda extra's compiler is missing"
    return driver_error.strip().splitlines()[0].rstrip(".")
