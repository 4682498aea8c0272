"""What each function on vector lanes is in LLVM's terms. All take a builder and vectors of float32.

`simd.py` offers them to numba's kernels, and `native.py` to code that is generated directly.
Every operation is one IEEE operation, never fused or reordered.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

FLOAT, INT = ir.FloatType(), ir.IntType(32)
ROOT_HALF = 0x3F3504F3
"""The bits of √½."""


def integers(values: list[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(INT, len(values)), values)


def _call(builder: Any, name: str, x: Any) -> Any:
    kind, symbol = ir.FunctionType(x.type, [x.type]), f"llvm.{name}.v{x.type.count}f32"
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


def power_of_two(builder: Any, x: Any) -> Any:
    shift = integers([23] * x.type.count)
    return builder.bitcast(builder.shl(builder.bitcast(x, shift.type), shift), x.type)


def _binade(builder: Any, x: Any) -> Any:
    shift, root_half = integers([23] * x.type.count), integers([ROOT_HALF] * x.type.count)
    return builder.ashr(builder.sub(builder.bitcast(x, shift.type), root_half), shift)


def exponent(builder: Any, x: Any) -> Any:
    return builder.sitofp(_binade(builder, x), x.type)


def mantissa(builder: Any, x: Any) -> Any:
    shift = integers([23] * x.type.count)
    scale = builder.shl(_binade(builder, x), shift)
    return builder.bitcast(builder.sub(builder.bitcast(x, shift.type), scale), x.type)
