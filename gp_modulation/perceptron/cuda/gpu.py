"""A GPU as a device: compiles the kernels for it, and launches each batch's."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
from numba import types

from gp_modulation.common.errors import Failure, InputError
from gp_modulation.language.compiler import Code
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.cuda import planning
from gp_modulation.perceptron.cuda.jit import cuda, launchable
from gp_modulation.perceptron.cuda.kernels import Memory, Stage, draw, live
from gp_modulation.perceptron.cuda.lanes import WARP
from gp_modulation.perceptron.cuda.sums import add_costs, add_curves
from gp_modulation.perceptron.kernel import AGES_AT_ONCE
from gp_modulation.perceptron.world import World
from gp_modulation.scoring.batches import Batch, segment_length
from gp_modulation.scoring.sums import BLOCK, CURVE

MOST_MEMORY = 2**30
"""Of a batch, in bytes. That keeps any GPU busy, and leaves room for ranks that share one."""

_INT, _FLOATS, _DOUBLES = types.int64, types.float32[::1], types.float64[::1]
_KINDS = {
    float: types.float64,
    np.float32: types.float32,
    int: _INT,
    bool: types.boolean,
    np.ndarray: _INT[::1],
}
_WORLD = types.NamedTuple([_KINDS[kind] for kind in World.__annotations__.values()], World)
_STAGE = types.NamedUniTuple(_INT, len(Stage._fields), Stage)
_MEMORY = types.NamedTuple([types.int32[::1], _INT[::1], *[_FLOATS] * 4, _DOUBLES], Memory)
_SUMS = types.float64[:, :, ::1]

SIGNATURES: dict[Callable[..., None], tuple] = {
    draw: (_WORLD, types.uint64, _INT, _STAGE, _FLOATS),
    live: (_WORLD, types.float32, _STAGE, types.boolean, _MEMORY),
    add_curves: (_STAGE, _INT, _INT, _FLOATS, _SUMS),
    add_costs: (_INT, _INT, _DOUBLES, _SUMS),
}

_turns = threading.Lock()


class Gpu:
    """All ranks make theirs at the same point, and each must get one for any to go on."""

    def __init__(self, world: World, team: Team, index: int) -> None:
        self._world, self._team, self._index = world, team, index
        with self._in_use(InputError):
            free = cuda.current_context().get_memory_info().free
            self._kernels = {k: launchable(k, signature) for k, signature in SIGNATURES.items()}
        self._memory = int(min(team.share(min(free / 4, MOST_MEMORY))))

    def rounds(self, code: Code, first: int, replicas: int, columns: int) -> Iterator[list[Batch]]:
        ranks = self._team.ranks
        batches = planning.plan(self._world, code, first, replicas, columns, self._memory, ranks)
        while some := list(islice(batches, ranks)):
            yield some

    def simulate(self, code: Code, key: np.uint64, batch: Batch, columns: int) -> np.ndarray:
        with self._in_use(Failure):
            return self._simulate(code, key, batch, columns)

    @contextmanager
    def _in_use(self, failure: type[Failure]) -> Iterator[None]:
        """Each thread has a current GPU of its own. The driver's errors share no base class."""
        try:
            with _turns, cuda.gpus[self._index]:
                yield
        except Exception as error:
            reason = f"{type(error).__name__}: {' '.join(str(error).split())}"
            raise failure(f"GPU {self._index} failed with {reason}") from error

    def _simulate(self, code: Code, key: np.uint64, batch: Batch, columns: int) -> np.ndarray:
        """A method of its own, so that the GPU is still current when the arrays are freed."""
        # There is no age 0, and the driver is spared an empty array.
        world = self._world._replace(switch_at=cuda.to_device(np.append(self._world.switch_at, 0)))
        programs, blocks, length = (
            len(batch.programs),
            ceil(batch.replicas / BLOCK),
            segment_length(world.examples),
        )
        segments, curves = ceil(batch.replicas / length), columns > CURVE
        floats = planning.Floats.of(world, programs, blocks, planning.spilled_rows(code), columns)
        memory = Memory._make(
            (
                *map(cuda.to_device, planning.gather(code, batch.programs)),
                *(cuda.device_array(max(1, size), np.float32) for size in floats),
                cuda.device_array(programs * blocks * BLOCK, np.float64),
            )
        )
        sums = cuda.device_array((segments, programs, columns), np.float64)
        for lived in range(0, world.examples, AGES_AT_ONCE):
            if self._team.halt.reason:
                return np.zeros((segments, programs, columns))
            stage = Stage(batch.replicas, lived, min(AGES_AT_ONCE, world.examples - lived))
            drawing = world, key, batch.first, stage, memory.examples
            self._launch(draw, (blocks, 1 + stage.ages), *drawing)
            self._launch(
                live, (programs, blocks), world, 1 / world.dimension, stage, curves, memory
            )
            if curves:
                grid = programs, segments, ceil(stage.ages / WARP)
                self._launch(add_curves, grid, stage, length, world.examples, memory.errors, sums)
            cuda.synchronize()  # or all stages would be queued before a halt could come
        summing = batch.replicas, length, memory.costs, sums
        self._launch(add_costs, (ceil(programs / WARP), segments), *summing)
        return sums.copy_to_host()

    def _launch(self, kernel: Callable[..., None], grid: tuple[int, ...], *arguments: Any) -> None:
        self._kernels[kernel][grid, WARP](*arguments)
