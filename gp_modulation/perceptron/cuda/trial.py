"""A short trial of a GPU against the CPU, which it must pass before its scores are believed."""

import socket
from collections.abc import Callable

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import expand
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World
from gp_modulation.scoring.batches import Batch, Device
from gp_modulation.scoring.sums import BLOCK, CURVE

_TASK = Task(examples=4)
_RULES = ("hebb", "variational")
_TOLERANCE = 1e-4
"""The bits should be equal. This allows for a last bit, which these smooth rules do not magnify."""


def _sums(open_device: Callable[[World], Device]) -> np.ndarray:
    """Costs, their moments and curves, which between them pass through all of a GPU's kernels."""
    programs = (expand(perceptron_rule(rule)) for rule in _RULES)
    code = compile_forest(Forest.of(programs, PERCEPTRON))
    batch, columns = Batch(np.arange(len(_RULES)), 0, BLOCK), CURVE + _TASK.examples
    return open_device(World.of(_TASK)).simulate(code, derive_key(1, "trial"), batch, columns)


def require_agreement(
    open_gpu: Callable[[World], Device], open_cpu: Callable[[World], Device], index: int
) -> None:
    if not np.allclose(_sums(open_gpu), _sums(open_cpu), rtol=_TOLERANCE, atol=0):
        raise InputError(
            f"GPU {index} on {socket.gethostname()} fails its self-test: its scores differ from "
            "the CPU's. Hide it with CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
