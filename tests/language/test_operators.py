"""Each entry of the table must agree with itself, so a new operator is tested by being there."""

import numpy as np
import pytest

from gp_modulation.language.atoms import Input
from gp_modulation.language.exports import numpy_module
from gp_modulation.language.opcodes import OPCODES, REGISTER_STRIDE, SWAPPED, operate
from gp_modulation.language.operators import COS, POWER, SCALAR_OPERATORS, SIGN, SIN
from gp_modulation.language.printers import infix
from gp_modulation.numerics.jit import kernel
from gp_modulation.numerics.simd import load, store

VALUES = np.array([0, 1e-13, 1e-6, 0.01, 0.3, 0.59, 0.61, 1, 1.5, 2, 3.1, 4.7, 9, 25, 31, 700])
A, B = (grid.ravel() for grid in np.meshgrid(*[np.float32([*VALUES, *-VALUES])] * 2))
each_operator = pytest.mark.parametrize("operator", SCALAR_OPERATORS, ids=repr)


@kernel
def on_lanes(opcode, a, b, out):
    for i in range(0, len(out), 16):
        store(out, i, operate(opcode, load(a, i, 16), load(b, i, 16)))


def fast(opcode, a=A, b=B):
    out = np.empty_like(a)
    on_lanes(opcode, a, b, out)
    return out


def exact(operator):
    with np.errstate(all="ignore"):
        return operator.float64(*[A.astype(float), B.astype(float)][: len(operator.arguments)])


@each_operator
def test_float32_follows_float64(operator):
    expected = exact(operator)
    in_range = abs(expected) < 1e38
    found = fast(OPCODES[operator])
    assert np.allclose(found[in_range], expected[in_range], rtol=3e-5, atol=3e-7)
    assert not np.isnan(found).any() and (abs(found[~in_range]) > 1e37).all()
    assert (
        np.array_equal(fast(SWAPPED[OPCODES[operator]], B, A), found)
        or operator.arguments[1:] == ()
    )


@each_operator
def test_the_exported_source_computes_the_same(operator):
    inputs = Input("a"), Input("b")
    program = (operator, *inputs[: len(operator.arguments)])
    namespace = {}
    function = f"def rule(a, b):\n    return {infix(program, as_python=True)}"
    exec(numpy_module("", program, [function]), namespace)
    with np.errstate(all="ignore"):
        found = namespace["rule"](A.astype(float), B.astype(float))
    assert np.allclose(found, exact(operator), rtol=1e-9, atol=1e-300)


@each_operator
@pytest.mark.parametrize("span", [(-1000, 1000), (0.2, 5), (-5, -0.2), (-1, 0)])
def test_values_lie_in_the_interval(operator, span):
    inside = (span[0] <= np.minimum(A, B)) & (np.maximum(A, B) <= span[1])
    low, high = operator.interval(*[span] * len(operator.arguments))
    assert low <= exact(operator)[inside].min() and exact(operator)[inside].max() <= high


@each_operator
def test_an_operator_is_even_or_commutes_if_it_says_so(operator):
    table = exact(operator).reshape(2 * len(VALUES), -1)
    is_even = len(operator.arguments) == 1 and np.array_equal(*np.split(table, 2, axis=1))
    assert (operator.is_even, operator.commutes) == (is_even, np.array_equal(table, table.T))


def test_sines_stay_accurate_for_large_angles_and_bounded_for_huge_ones():
    angles = np.float32(np.random.default_rng(0).uniform(-3000, 3000, 4096))
    huge = np.float32(np.geomspace(1e6, 1e38, 64))
    for operator in (SIN, COS):
        found = fast(OPCODES[operator], angles, angles)
        assert abs(found - operator.float64(angles.astype(float))).max() < 1e-6
        assert (abs(fast(OPCODES[operator], huge, huge)) <= 1).all()


def test_the_sign_of_zero_and_a_root_of_zero_are_zero():
    zero, half = np.zeros(16, "f4"), np.full(16, 0.5, "f4")
    assert not fast(OPCODES[SIGN], zero, zero).any() and not fast(OPCODES[POWER], zero, half).any()


def test_an_unknown_opcode_is_an_error():
    with pytest.raises(ValueError, match="unknown opcode"):
        fast(REGISTER_STRIDE - 1)
