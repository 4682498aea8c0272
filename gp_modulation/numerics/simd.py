"""The vector type under every CPU kernel.

`Lanes(n)` is an LLVM `<n x float>` with Python's arithmetic and comparisons; a plain number
beside one is spread over its lanes. Every operation is one IEEE operation, never fused or
reordered, so results are the same bits whatever vector instructions the CPU has.
"""

import operator
import platform
from collections.abc import Callable, Mapping
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from gp_modulation.numerics import instructions
from gp_modulation.numerics.instructions import FLOAT, INT, integers

Simd = Any
"""How annotations name a value of type `Lanes` or `Mask`, which exists in compiled code only."""

_X86 = platform.machine().lower() in ("x86_64", "amd64")
_FLUSH_TO_ZERO = 0x8040  # the FTZ and DAZ bits of the MXCSR register
_CACHE_LINE = 64


class Lanes(types.Type):
    """Several float32 values that are computed on together."""

    element = FLOAT

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"{type(self).__name__}{width}")


class Mask(types.Type):
    """The outcome of a comparison in each lane."""

    element = ir.IntType(1)

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"{type(self).__name__}{width}")


@register_model(Lanes)
@register_model(Mask)
class _Model(models.PrimitiveModel):
    """Holds lanes, or a mask, in one LLVM vector."""

    def __init__(self, manager: Any, kind: Lanes | Mask) -> None:
        super().__init__(manager, kind, ir.VectorType(kind.element, kind.width))


def aligned_zeros(size: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    memory = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // 4
    return memory[start : start + size]


def aligned_tables(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    """Several such arrays at once, since each allocation lets other threads take the GIL."""
    floats_a_line, sizes = _CACHE_LINE // 4, list(map(prod, shapes))
    starts = list(accumulate((size + -size % floats_a_line for size in sizes), initial=0))
    memory = aligned_zeros(starts[-1])
    places = zip(starts, sizes, shapes, strict=False)
    return [memory[start : start + size].reshape(shape) for start, size, shape in places]


def _spread(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if isinstance(kind, Lanes):
        return value
    blank = ir.Constant(ir.VectorType(FLOAT, width), ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, kind, types.float32), INT(0))
    return builder.shuffle_vector(first, blank, integers([0] * width))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    width = signature.return_type.width
    return [
        value if isinstance(kind, Mask) else _spread(context, builder, value, kind, width)
        for value, kind in zip(values, signature.args, strict=True)
    ]


def _define(symbol: Any, patterns: list[tuple], result: type, emit: Callable[..., Any]) -> None:
    """Give a Python operator a meaning for each pattern of operand types."""

    @infer_global(symbol)
    class Template(AbstractTemplate):
        def generic(self, args: Any, kwargs: Any) -> Any:
            widths = {arg.width for arg in args if isinstance(arg, Lanes | Mask)}
            fits = any(len(p) == len(args) and all(map(isinstance, args, p)) for p in patterns)
            return result(*widths)(*args) if fits and len(widths) == 1 else None

    for pattern in patterns:
        lower_builtin(symbol, *pattern)(
            lambda context, builder, signature, values: emit(
                builder, *_operands(context, builder, signature, values)
            )
        )


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


_PAIRS = [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]
for _symbols, _emit in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv),
):
    for _symbol in _symbols:
        _define(_symbol, _PAIRS, Lanes, _emit)
for _symbol, _sign in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
):
    _define(_symbol, _PAIRS, Mask, _comparison(_sign))
_define(operator.and_, [(Mask, Mask)], Mask, ir.IRBuilder.and_)
_define(operator.or_, [(Mask, Mask)], Mask, ir.IRBuilder.or_)
_define(operator.neg, [(Lanes,)], Lanes, ir.IRBuilder.fneg)
_define(abs, [(Lanes,)], Lanes, instructions.absolute)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Callable[..., Any]]:
    """The signature and code of an intrinsic that returns lanes as wide as its operands."""
    width = next(kind.width for kind in kinds if isinstance(kind, Lanes | Mask))
    return Lanes(width)(*kinds), lambda context, builder, signature, values: emit(
        builder, *_operands(context, builder, signature, values)
    )


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """a in the lanes where the mask holds, b in the others."""
    return _lanewise(instructions.where, mask, a, b)


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """The smaller value, or b if either is NaN."""
    return _lanewise(instructions.minimum, a, b)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The larger value, or b if either is NaN."""
    return _lanewise(instructions.maximum, a, b)


@intrinsic
def sqrt(typing: Any, x: Any) -> Any:
    return _lanewise(instructions.sqrt, x)


@intrinsic
def power_of_two(typing: Any, x: Any) -> Any:
    """2^(k - 127), for the integer k that the lowest bits of x hold."""
    return _lanewise(instructions.power_of_two, x)


@intrinsic
def exponent(typing: Any, x: Any) -> Any:
    """The k of a positive x = m·2^k, with m between √½ and √2."""
    return _lanewise(instructions.exponent, x)


@intrinsic
def mantissa(typing: Any, x: Any) -> Any:
    """The m that goes with `exponent`."""
    return _lanewise(instructions.mantissa, x)


def _fold(builder: Any, value: Any) -> Any:
    half = value.type.count // 2
    low, high = (integers(list(range(start, start + half))) for start in (0, half))
    return builder.fadd(
        builder.shuffle_vector(value, value, low), builder.shuffle_vector(value, value, high)
    )


@intrinsic
def fold(typing: Any, x: Any) -> Any:
    """The sum of a vector's two halves."""
    return Lanes(x.width // 2)(x), lambda context, builder, _, values: _fold(builder, values[0])


@intrinsic
def total(typing: Any, x: Any) -> Any:
    """The sum of the lanes, by halving. The width must be a power of two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = values
        while value.type.count > 1:
            value = _fold(builder, value)
        return builder.extract_element(value, INT(0))

    return types.float32(x), emit


@intrinsic(prefer_literal=True)
def splat(typing: Any, number: Any, width: Any) -> Any:
    """The number in each of `width` lanes; the width is a compile-time constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    return Lanes(width.literal_value)(number, width), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, width.literal_value
    )


def switch(functions: Mapping[int, Any]) -> Any:
    """A compiled function of (number, a, b), which calls the function that has this number.

    The functions take and return lanes. One with a single parameter is given only a. Any other
    number raises an error.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number, *operands = values
        kind, unknown = signature.return_type, builder.append_basic_block()
        cases = builder.switch(number, unknown)
        builder.position_at_end(unknown)
        context.call_conv.return_user_exc(builder, ValueError, ("unknown opcode",))
        end = builder.append_basic_block()
        builder.position_at_end(end)
        result = builder.phi(operands[0].type)
        for case, function in functions.items():
            builder.position_at_end(builder.append_basic_block())
            cases.add_case(number.type(case), builder.block)
            arity = function.py_func.__code__.co_argcount
            callee = context.typing_context.resolve_value_type(function)
            called = callee.get_call_type(context.typing_context, (kind,) * arity, {})
            value = context.get_function(callee, called)(builder, operands[:arity])
            result.add_incoming(value, builder.block)
            builder.branch(end)
        builder.position_at_end(end)
        return result

    return intrinsic(lambda typing, number, a, b: (a(number, a, b), emit))


def _address(context: Any, builder: Any, signature: Any, values: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(FLOAT, width).as_pointer())


def _holds_floats(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, offset: Any, width: Any) -> Any:
    """`array.flat[offset : offset + width]`, unchecked; the width is a compile-time constant."""
    if not (_holds_floats(array) and isinstance(width, types.IntegerLiteral)):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, width.literal_value)
        return builder.load(address, align=4)

    return Lanes(width.literal_value)(array, offset, width), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, x: Any) -> Any:
    """The reverse of `load`."""
    if not _holds_floats(array):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, x.width), align=4)

    return types.void(array, offset, x), emit


@intrinsic
def fence(typing: Any) -> Any:
    """Keeps LLVM from moving a load or a store across it. It costs no instruction.

    So no stored vector is handed to a later load, for which LLVM would cut a narrower vector out of
    a wide one float by float.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.fence("seq_cst", "singlethread")

    return types.void(), emit


@intrinsic
def starting_at(typing: Any, array: Any, offset: Any) -> Any:
    """`array.flat[offset:]` for `load` and `store` alone, without the cost of a slice's checks."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.data = builder.gep(view.data, [context.cast(builder, values[1], offset, types.intp)])
        return impl_ret_borrowed(context, builder, array, view._getvalue())

    return array(array, offset), emit


@intrinsic
def call_native(typing: Any, address: Any, arrays: Any, lanes: Any) -> Any:
    """Call a function of `native.py` at this address, on so many lanes of a tuple of arrays."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        members = zip(arrays, cgutils.unpack_tuple(builder, values[1]), strict=True)
        data = [context.make_array(kind)(context, builder, array).data for kind, array in members]
        arguments = [*data, values[2]]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), arguments)

    return types.void(address, arrays, types.int64), emit


@intrinsic
def is_set(typing: Any, flag: Any) -> Any:
    """Whether the first byte of an array that another thread writes is non-zero just now."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(flag)(context, builder, values[0]).data
        return cgutils.is_not_null(builder, builder.load_atomic(data, "monotonic", 1))

    return types.boolean(flag), emit


def _swap_float_mode(builder: Any, change: Callable[[Any], Any]) -> Any:
    if not _X86:
        return INT(0)
    cell = cgutils.alloca_once(builder, INT)
    address = builder.bitcast(cell, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type])
    read, write = (
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
        for name in ("stmxcsr", "ldmxcsr")
    )
    builder.call(read, [address])
    before = builder.load(cell)
    builder.store(change(before), cell)
    builder.call(write, [address])
    return before


@intrinsic
def flush_denormals(typing: Any) -> Any:
    """Treat denormals, which x86 handles slowly, as zero. Returns the mode to restore."""
    return types.int32(), lambda context, builder, signature, values: _swap_float_mode(
        builder, lambda mode: builder.or_(mode, INT(_FLUSH_TO_ZERO))
    )


@intrinsic
def restore_denormals(typing: Any, mode: Any) -> Any:
    return types.int32(mode), lambda context, builder, signature, values: _swap_float_mode(
        builder, lambda _: values[0]
    )
