"""Straight-line vector code, given to LLVM directly. numba would take minutes over so much of it.

A function loops over rows of lanes, one CPU vector at a time. The formulas of `elementary.py` serve
here too, and give the same bits as in a kernel. Code that is *wide* computes in float64.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target

from gp_modulation.numerics import instructions, simd
from gp_modulation.numerics.instructions import DOUBLE, FLOAT, INT
from gp_modulation.numerics.porting import ported

_POINTER, _OFFSET = FLOAT.as_pointer(), ir.IntType(64)


def _constant(number: float, vector: ir.VectorType) -> ir.Constant:
    with np.errstate(over="ignore"):
        held = number if vector.element == DOUBLE else np.float32(number)
    return ir.Constant(vector, [float(held)] * vector.count)


def _emit(instruction: Callable[..., Any], *operands: Any) -> "Value":
    """One instruction. A plain number among its operands is spread over the lanes."""
    builder, _, vector = next(one for one in operands if isinstance(one, Value))._parts
    values = [
        operand._parts[1] if isinstance(operand, Value) else _constant(operand, vector)
        for operand in operands
    ]
    return Value(builder, instruction(builder, *values), vector)


def _operator(instruction: Callable[..., Any], reflected: bool = False) -> Callable[..., "Value"]:
    if reflected:
        return lambda a, b: _emit(instruction, b, a)
    return lambda *operands: _emit(instruction, *operands)


def _comparison(sign: str) -> Callable[..., "Value"]:
    return _operator(lambda builder, a, b: builder.fcmp_ordered(sign, a, b))


class Value:
    """Lanes, or a mask, in a function that is being written. Arithmetic on it adds instructions."""

    def __init__(self, builder: ir.IRBuilder, value: Any, vector: ir.VectorType) -> None:
        """`vector` is the type of the numbers that the function computes on."""
        self._parts = builder, value, vector

    __add__, __radd__ = _operator(ir.IRBuilder.fadd), _operator(ir.IRBuilder.fadd, True)
    __sub__, __rsub__ = _operator(ir.IRBuilder.fsub), _operator(ir.IRBuilder.fsub, True)
    __mul__, __rmul__ = _operator(ir.IRBuilder.fmul), _operator(ir.IRBuilder.fmul, True)
    __truediv__, __rtruediv__ = _operator(ir.IRBuilder.fdiv), _operator(ir.IRBuilder.fdiv, True)
    __neg__, __abs__ = _operator(ir.IRBuilder.fneg), _operator(instructions.absolute)
    __and__, __or__ = _operator(ir.IRBuilder.and_), _operator(ir.IRBuilder.or_)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))


@cache
def on_values(formula: Any) -> Callable[..., Value]:
    """A formula on lanes, as a function of `Value`s."""

    def translate(name: str, value: Any) -> Any:
        if value is getattr(simd, name, None):
            return partial(_emit, getattr(instructions, name))
        return on_values(value) if isinstance(value, Dispatcher | FunctionType) else value

    return ported(formula, translate)


class RowLoop:
    """The body of a function's loop. Its arguments are float32 arrays, in rows of `lanes`.

    A *wide* row holds float64, and so takes the room of two.
    """

    def __init__(self, builder: ir.IRBuilder, lane: Any, lanes: int, vector: ir.VectorType) -> None:
        self._builder, self._lane, self._lanes, self._vector = builder, lane, lanes, vector
        self._starts: dict[tuple[int, bool], Any] = {}

    def _address(self, array: int, row: int, is_wide: bool) -> Any:
        builder, held = self._builder, DOUBLE if is_wide else FLOAT
        if (array, is_wide) not in self._starts:
            lane = builder.add(self._lane, self._lane) if is_wide else self._lane
            self._starts[array, is_wide] = builder.gep(builder.function.args[array], [lane])
        element = builder.gep(self._starts[array, is_wide], [_OFFSET(row * self._lanes)])
        # LLVM's pointers have no type, so no cast is due.
        element.type = ir.VectorType(held, self._vector.count).as_pointer()
        return element

    def constant(self, number: float) -> Value:
        return Value(self._builder, _constant(number, self._vector), self._vector)

    def load(self, array: int, row: int, is_wide: bool = False) -> Value:
        held = self._builder.load(self._address(array, row, is_wide), align=4)
        return Value(self._builder, self._builder.fpext(held, self._vector), self._vector)

    def store(self, value: Value, array: int, row: int, is_wide: bool = False) -> None:
        address = self._address(array, row, is_wide)
        held = self._builder.fptrunc(value._parts[1], address.type.pointee)
        self._builder.store(held, address, align=4)

    def gather(self, array: int, first: int, last: int, index: Value) -> Value:
        """Each lane's element of the array, counted from `first` and kept within `last`.

        The array holds numbers as wide as those that the code computes on.
        """
        builder = self._builder
        inside = _emit(instructions.minimum, _emit(instructions.maximum, index, 0), last - first)
        numbers = builder.bitcast(builder.function.args[array], self._vector.element.as_pointer())
        table = builder.gep(numbers, [_OFFSET(first)])
        return Value(
            builder, builder.call(self._gatherer(), [table, inside._parts[1]]), self._vector
        )

    def _gatherer(self) -> ir.Function:
        module = self._builder.module
        if "gather" not in module.globals:
            kind = ir.FunctionType(self._vector, [self._vector.element.as_pointer(), self._vector])
            function = ir.Function(module, kind, "gather")
            function.linkage = "internal"
            builder, (table, indices) = ir.IRBuilder(function.append_basic_block()), function.args
            found = ir.Constant(self._vector, ir.Undefined)
            for lane in map(INT, range(self._vector.count)):
                index = builder.fptosi(builder.extract_element(indices, lane), _OFFSET)
                found = builder.insert_element(
                    found, builder.load(builder.gep(table, [index])), lane
                )
            builder.ret(found)
        return module.globals["gather"]


class NativeModule:
    """Functions that are being written. They are numbered from 0.

    Each takes the arrays, and then how many lanes of every row to work on.
    """

    def __init__(self, arrays: int, lanes: int, width: int, is_wide: bool = False) -> None:
        self._module, self._finished = ir.Module(), list[str]()
        self._vector = ir.VectorType(DOUBLE if is_wide else FLOAT, width)
        self._arrays, self._lanes, self._width = arrays, lanes, width

    @contextmanager
    def function(self) -> Iterator[RowLoop]:
        kind = ir.FunctionType(ir.VoidType(), [_POINTER] * self._arrays + [_OFFSET])
        function = ir.Function(self._module, kind, _name(len(self._finished)))
        function.attributes.add("nounwind")
        *arrays, lanes = function.args
        for array in arrays:
            array.add_attribute("noalias")
        entry, body, end = (function.append_basic_block() for _ in range(3))
        ir.IRBuilder(entry).branch(body)
        builder = ir.IRBuilder(body)
        lane = builder.phi(_OFFSET)
        yield RowLoop(builder, lane, self._lanes, self._vector)
        following = builder.add(lane, _OFFSET(self._width))
        lane.add_incoming(_OFFSET(0), entry)
        lane.add_incoming(following, body)
        builder.cbranch(builder.icmp_signed("<", following, lanes), body, end)
        ir.IRBuilder(end).ret_void()
        # Only its text is kept, since Python takes seconds to sweep up millions of instructions.
        self._finished.append(str(self._module.globals.pop(function.name)))

    def machine_code(self) -> bytes:
        """An object file for the CPU that numba compiles for."""
        text = "\n".join([str(self._module), *self._finished])
        # LLVM would spend most of its time on which stores may change places, and gain nothing.
        module = binding.parse_assembly(text.replace("store <", "store volatile <"))
        module.triple = target_cpu()[0]
        return _target_machine().emit_object(module)


class LoadedCode:
    """An object file in memory. Its functions can be called for as long as this lives."""

    def __init__(self, machine_code: bytes) -> None:
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine())
        self._engine.add_object_file(binding.ObjectFileRef.from_data(machine_code))
        self._engine.finalize_object()

    def address(self, function: int) -> int:
        return self._engine.get_function_address(_name(function))


def _name(function: int) -> str:
    return f"function{function}"


def target_cpu() -> tuple[str, str, str]:
    """Its triple, name and features."""
    return cpu_target.target_context.codegen().magic_tuple()


def _target_machine() -> binding.TargetMachine:
    triple, cpu, features = target_cpu()
    target = binding.Target.from_triple(triple)
    return target.create_target_machine(cpu, features, opt=2, reloc="static", jit=True)
