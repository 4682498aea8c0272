"""What each function on vector lanes is in LLVM's terms. All take a builder and vectors of floats.

`simd.py` offers them to numba's kernels, and `native.py` to code that is generated directly.
Every operation is one IEEE operation, never fused or reordered.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

FLOAT, DOUBLE, INT = ir.FloatType(), ir.DoubleType(), ir.IntType(32)
ROOT_HALF = 0x3F3504F3
"""The bits of √½."""
_WIDE_INT, _WIDE_ROOT_HALF = ir.IntType(64), 0x3FE6A09E667F3BCD


def integers(values: list[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(INT, len(values)), values)


def _call(builder: Any, name: str, x: Any) -> Any:
    kind = ir.FunctionType(x.type, [x.type])
    symbol = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), [x])


def absolute(builder: Any, x: Any) -> Any:
    return _call(builder, "fabs", x)


def sqrt(builder: Any, x: Any) -> Any:
    return _call(builder, "sqrt", x)


def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    return builder.select(mask, a, b)


def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _layout(x: Any) -> tuple[ir.Constant, ir.Constant]:
    """For floats like these, how many bits lie below the exponent, and the bits of √½."""
    is_wide = x.type.element == DOUBLE
    kind = ir.VectorType(_WIDE_INT if is_wide else INT, x.type.count)
    shift, root_half = (52, _WIDE_ROOT_HALF) if is_wide else (23, ROOT_HALF)
    return ir.Constant(kind, [shift] * kind.count), ir.Constant(kind, [root_half] * kind.count)


def power_of_two(builder: Any, x: Any) -> Any:
    shift, _ = _layout(x)
    return builder.bitcast(builder.shl(builder.bitcast(x, shift.type), shift), x.type)


def _binade(builder: Any, x: Any) -> Any:
    shift, root_half = _layout(x)
    return builder.ashr(builder.sub(builder.bitcast(x, shift.type), root_half), shift)


def exponent(builder: Any, x: Any) -> Any:
    return builder.sitofp(_binade(builder, x), x.type)


def mantissa(builder: Any, x: Any) -> Any:
    shift, _ = _layout(x)
    scale = builder.shl(_binade(builder, x), shift)
    return builder.bitcast(builder.sub(builder.bitcast(x, shift.type), scale), x.type)
