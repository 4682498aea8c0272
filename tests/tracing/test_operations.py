"""Each operation in native float32 code, against NumPy."""

import ctypes
from itertools import product

import numpy as np
import pytest

from gp_modulation.numerics.native import LoadedCode, NativeModule, on_values
from gp_modulation.tracing.operations import OPERATIONS

SIZES = [0, 1e-20, 1e-5, 0.3, 0.5, 0.9, 1, 1.5, 2.5, 7, 40, 85, 100, 1234.5, 2**23 + 1, np.inf]
VALUES = np.float32([*SIZES, *np.negative(SIZES[1:]), np.nan])
INPUTS = np.ascontiguousarray(np.transpose([(a, b, a + 1) for a, b in product(VALUES, VALUES)]))


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_means_what_it_does_in_numpy(name):
    operation, module = OPERATIONS[name], NativeModule(2, INPUTS.shape[1], 8)
    with module.function() as body:
        operands = (body.load(0, row) for row in range(operation.arity))
        body.store(1, 0, on_values(operation.float32)(*operands))
    code, found = LoadedCode(module.machine_code()), np.empty(INPUTS.shape[1], "f4")
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(code.address(0))
    function(INPUTS.ctypes.data, found.ctypes.data)

    with np.errstate(all="ignore"):
        expected = np.float32(operation.float64(*INPUTS[: operation.arity].astype(float)))
    has_phase = (abs(INPUTS[0]) != 2**23 + 1) | (name not in ("sin", "cos"))
    near_zero = 1e-7 if name in ("sin", "cos") else 1e-36
    np.testing.assert_allclose(found[has_phase], expected[has_phase], rtol=3e-6, atol=near_zero)
