"""Each operation in native code, against NumPy."""

import ctypes
from itertools import product

import numpy as np
import pytest

from gp_modulation.numerics.native import LoadedCode, NativeModule, on_values
from gp_modulation.tracing.operations import OPERATIONS

SIZES = [0, 1e-20, 1e-5, 0.3, 0.5, 0.9, 1, 1.5, 2.5, 7, 40, 85, 100, 1234.5, 2**23 + 1, np.inf]
VALUES = np.float32([*SIZES, *np.negative(SIZES[1:]), np.nan])
INPUTS = np.ascontiguousarray(np.transpose([(a, b, a + 1) for a, b in product(VALUES, VALUES)]))


def compiled(name, inputs):
    """In the precision of the inputs, which have a row for each operand."""
    is_wide, rows = inputs.dtype == float, inputs.itemsize // 4
    operation, module = OPERATIONS[name], NativeModule(2, inputs.shape[1], 8, is_wide)
    with module.function() as body:
        operands = (body.load(0, rows * place, is_wide) for place in range(operation.arity))
        body.store(on_values(operation.formula(is_wide))(*operands), 1, 0, is_wide)
    code, found = LoadedCode(module.machine_code()), np.empty_like(inputs[0])
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)(
        code.address(0)
    )
    function(inputs.ctypes.data, found.ctypes.data, len(found))
    return found


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_means_what_it_does_in_numpy(name):
    operation, found = OPERATIONS[name], compiled(name, INPUTS)
    with np.errstate(all="ignore"):
        expected = np.float32(operation.float64(*INPUTS[: operation.arity].astype(float)))
    has_phase = (abs(INPUTS[0]) != 2**23 + 1) | (name not in ("sin", "cos"))
    near_zero = 1e-7 if name in ("sin", "cos") else 1e-36
    np.testing.assert_allclose(found[has_phase], expected[has_phase], rtol=3e-6, atol=near_zero)


@pytest.mark.parametrize("name", OPERATIONS)
def test_wide_code_has_the_digits_and_the_range_of_float64(name):
    random = np.random.default_rng(0)
    scales = [1e-200, 1e-8, 0.3, 1, 3, 10, 300, 1e7] + [1e16, 1e150] * (name not in ("sin", "cos"))
    inputs = np.hstack([INPUTS, *(scale * random.normal(size=(3, 800)) for scale in scales)])
    with np.errstate(all="ignore"):
        expected = OPERATIONS[name].float64(*inputs[: OPERATIONS[name].arity]).astype(float)
    tolerance = 1e-12 if name == "ndtr" else 2e-15  # far out, its argument's rounding is magnified
    np.testing.assert_allclose(compiled(name, inputs), expected, rtol=tolerance, atol=1e-300)
