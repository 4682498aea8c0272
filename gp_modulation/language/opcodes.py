"""The machine's instructions, which follow from the table of operators.

The machine has one accumulator, and numbered registers. An operator takes the accumulator as its
first argument, a register as its second if it has one, and leaves its value in the accumulator.
One whose arguments do not commute has a second opcode, which takes them the other way round.
"""

from typing import Any

import numpy as np

from gp_modulation.language.operators import SCALAR_OPERATORS
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import switch

REGISTER_STRIDE = 64
"""An instruction is its opcode, plus its register times this."""

LOAD, STORE = 0, 1
OPCODES = {operator: opcode for opcode, operator in enumerate(SCALAR_OPERATORS, STORE + 1)}
REVERSED_OPCODES = {
    operator: opcode
    for opcode, operator in enumerate(
        (entry for entry in OPCODES if len(entry.arguments) == 2 and not entry.commutes),
        max(OPCODES.values()) + 1,
    )
}
RECALL, KEEP = REGISTER_STRIDE - 2, REGISTER_STRIDE - 1
"""The machine never meets these. A pair of them for each memory ends a rule's code, and tells the
learner which register needs the kept number, and which then holds the number to keep."""
assert max(REVERSED_OPCODES.values()) < RECALL


def _reversed(formula: Any) -> Any:
    return inline(lambda a, b: formula(b, a))


FORMULAS = {opcode: operator.float32 for operator, opcode in OPCODES.items()}
FORMULAS |= {opcode: _reversed(operator.float32) for operator, opcode in REVERSED_OPCODES.items()}

operate = switch(FORMULAS)
"""In a kernel, `operate(opcode, a, b)` is that operation on lanes. An unknown one is an error."""

# For kernels, by opcode.
IS_UNARY = np.zeros(REGISTER_STRIDE, bool)
EFFORT = np.ones(REGISTER_STRIDE, np.int64)
SWAPPED = np.arange(REGISTER_STRIDE)
"""The opcode that gives the same value when the two arguments change places."""
for _operator, _opcode in OPCODES.items():
    IS_UNARY[_opcode] = len(_operator.arguments) == 1
    SWAPPED[_opcode] = REVERSED_OPCODES.get(_operator, _opcode)
    EFFORT[[_opcode, SWAPPED[_opcode]]] = _operator.effort
