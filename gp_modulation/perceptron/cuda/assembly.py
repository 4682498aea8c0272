"""What `lanes.py` and Python's operators compile to on a GPU: a line of PTX for each lane.

numba-cuda fuses a product with the next sum and keeps denormals, and its one switch for that,
`fastmath`, also makes division approximate. An instruction that names its rounding (`.rn`) is
never fused, and `.ftz` flushes denormals as the CPU kernel does.
"""

import operator
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from llvmlite import ir
from numba import types
from numba.cuda.typing.templates import AbstractTemplate, infer_global

from gp_modulation.numerics.instructions import ROOT_HALF
from gp_modulation.perceptron.cuda import lanes
from gp_modulation.perceptron.cuda.lanes import WIDTH

extending: Any = import_module("numba.cuda.extending")  # mypy would read numba's old target

_FLOAT, _DOUBLE, _BIT, _INT = ir.FloatType(), ir.DoubleType(), ir.IntType(1), ir.IntType(32)
_CONSTRAINTS = {_FLOAT: "f", _DOUBLE: "d", _BIT: "b"}


class _ThreadLanes(types.Type):
    """The numba type of a GPU thread's lanes, or of their mask."""

    def __init__(self, element: ir.Type) -> None:
        self.vector = ir.VectorType(element, WIDTH)
        super().__init__(f"ThreadLanes_{element}")


@extending.register_model(_ThreadLanes)
class _Model(extending.models.PrimitiveModel):
    """Holds that type in one LLVM vector."""

    def __init__(self, manager: Any, kind: _ThreadLanes) -> None:
        super().__init__(manager, kind, kind.vector)


_FLOATS, _MASK = _ThreadLanes(_FLOAT), _ThreadLanes(_BIT)


def _define(symbol: Any, patterns: list[tuple], result: Any, emit: Callable[..., Any]) -> None:
    """Give a function a meaning in kernels, for each pattern of operand types."""

    class Template(AbstractTemplate):
        def generic(self, args: Any, kwargs: Any) -> Any:
            fits = any(len(p) == len(args) and all(map(isinstance, args, p)) for p in patterns)
            return result(*args) if fits else None

    infer_global(symbol)(Template)
    for pattern in patterns:
        extending.lower_builtin(symbol, *pattern)(emit)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that does `emit` in each lane. A plain number becomes float32, and serves all lanes."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = ir.Constant(signature.return_type.vector, ir.Undefined)
        for lane in map(_INT, range(WIDTH)):
            operands = [
                builder.extract_element(value, lane)
                if isinstance(kind, _ThreadLanes)
                else context.cast(builder, value, kind, types.float32)
                for value, kind in zip(values, signature.args, strict=True)
            ]
            result = builder.insert_element(result, emit(builder, *operands), lane)
        return result

    return code


def _ptx(instruction: str, result: ir.Type, builder: Any, *values: Any) -> Any:
    kinds = [value.type for value in values]
    operands = ", ".join(f"${place}" for place in range(len(values) + 1))
    constraints = "=" + ",".join(_CONSTRAINTS[kind] for kind in (result, *kinds))
    function = ir.InlineAsm(
        ir.FunctionType(result, kinds), f"{instruction} {operands};", constraints
    )
    return builder.call(function, values, attrs=("readnone", "nounwind"))


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(_ptx(comparison, _BIT, builder, a, b), a, b)


def _binade(builder: Any, x: Any) -> Any:
    return builder.ashr(builder.sub(builder.bitcast(x, _INT), _INT(ROOT_HALF)), _INT(23))


def _mantissa(builder: Any, x: Any) -> Any:
    scale = builder.shl(_binade(builder, x), _INT(23))
    return builder.bitcast(builder.sub(builder.bitcast(x, _INT), scale), _FLOAT)


def _power_of_two(builder: Any, x: Any) -> Any:
    return builder.bitcast(builder.shl(builder.bitcast(x, _INT), _INT(23)), _FLOAT)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.vector.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4 * WIDTH)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=4 * WIDTH)
    return context.get_dummy_value()


def _total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    both = (builder.extract_element(values[0], _INT(lane)) for lane in range(WIDTH))
    return _ptx("add.rn.ftz.f32", _FLOAT, builder, *both)


def _product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _ptx("mul.rn.f64", _DOUBLE, builder, *values)


_ONE: list[tuple] = [(_ThreadLanes,)]
_TWO = [(_ThreadLanes, _ThreadLanes), (_ThreadLanes, types.Number), (types.Number, _ThreadLanes)]
_CHOICES = [(_ThreadLanes, *pair) for pair in (*_TWO, (types.Number, types.Number))]

for _patterns, _result, _symbols, _instruction in (
    (_TWO, _FLOATS, (operator.add, operator.iadd), "add.rn.ftz.f32"),
    (_TWO, _FLOATS, (operator.sub, operator.isub), "sub.rn.ftz.f32"),
    (_TWO, _FLOATS, (operator.mul, operator.imul), "mul.rn.ftz.f32"),
    (_TWO, _FLOATS, (operator.truediv, operator.itruediv), "div.rn.ftz.f32"),
    (_ONE, _FLOATS, (lanes.sqrt,), "sqrt.rn.ftz.f32"),
    (_ONE, _FLOATS, (abs,), "abs.ftz.f32"),
    (_ONE, _FLOATS, (operator.neg,), "neg.ftz.f32"),
    (_TWO, _MASK, (operator.lt,), "setp.lt.ftz.f32"),
    (_TWO, _MASK, (operator.le,), "setp.le.ftz.f32"),
    (_TWO, _MASK, (operator.gt,), "setp.gt.ftz.f32"),
    (_TWO, _MASK, (operator.ge,), "setp.ge.ftz.f32"),
):
    for _symbol in _symbols:
        _emit = partial(_ptx, _instruction, _result.vector.element)
        _define(_symbol, _patterns, _result, _lanewise(_emit))

_define(operator.and_, _TWO[:1], _MASK, _lanewise(ir.IRBuilder.and_))
_define(operator.or_, _TWO[:1], _MASK, _lanewise(ir.IRBuilder.or_))
_define(lanes.where, _CHOICES, _FLOATS, _lanewise(ir.IRBuilder.select))
_define(lanes.minimum, _TWO, _FLOATS, _lanewise(_choice("setp.lt.ftz.f32")))
_define(lanes.maximum, _TWO, _FLOATS, _lanewise(_choice("setp.gt.ftz.f32")))
_define(lanes.power_of_two, _ONE, _FLOATS, _lanewise(_power_of_two))
_define(lanes.exponent, _ONE, _FLOATS, _lanewise(lambda ll, x: ll.sitofp(_binade(ll, x), _FLOAT)))
_define(lanes.mantissa, _ONE, _FLOATS, _lanewise(_mantissa))
_define(lanes.splat, [(types.Number, types.Integer)], _FLOATS, _lanewise(lambda ll, x, _: x))
_define(lanes.load, [(types.Array, types.Integer, types.Integer)], _FLOATS, _load)
_define(lanes.store, [(types.Array, types.Integer, _ThreadLanes)], types.void, _store)
_define(lanes.total, _ONE, types.float32, _total)
_define(lanes.product, [(types.Float, types.Float)], types.float64, _product)
