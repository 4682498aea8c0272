"""The machine's registers and operations, and the operators' float32 definitions."""

from gp_modulation.language.atoms import EXP_LIMIT, TINY
from gp_modulation.numerics.elementary import cdf, exp, log, mills, tanh
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Vector, maximum, minimum, sqrt, where

# What a program can read. Its constants follow these registers, and then its temporaries.
H, SIGMA_B, SIGMA_J, JJ, JS, SS, H2, H3, RHO, INPUTS = range(10)

# Each operation takes the accumulator and one register. The R- forms take them in reverse.
LOAD, STORE, ADD, SUB, RSUB, MUL, ABS = range(7)
DIV, RDIV, MIN, MAX, STEP, SQRT, EXP, LOG, TANH, CDF, MILLS = range(7, 18)

# An instruction is its operation plus its register times this.
REGISTER_STRIDE = 64

OPERATIONS = {
    **{"+": ADD, "-": SUB, "*": MUL, "/": DIV, "min": MIN, "max": MAX, "abs": ABS},
    **{"step": STEP, "sqrt": SQRT, "exp": EXP, "log": LOG, "tanh": TANH, "cdf": CDF},
    **{"mills": MILLS},
}
REGISTERS = {"h": H, "sigma_B": SIGMA_B, "sigma_J": SIGMA_J, "h2": H2, "h3": H3, "rho": RHO}

# Rough time of an operation beside that of an addition, for sharing out the work.
EFFORT = {DIV: 4, RDIV: 4, SQRT: 4, EXP: 8, LOG: 9, TANH: 11, CDF: 18, MILLS: 20}


@inline
def divide(a: Vector, b: Vector) -> Vector:
    return where(abs(b) < TINY, 1, a / b)


@inline
def root(a: Vector) -> Vector:
    return sqrt(abs(a))


@inline
def operate(operation: int, a: Vector, b: Vector) -> Vector:
    """Any operation from ADD on. Those with one operand ignore b."""
    if operation == ADD:
        return a + b
    if operation == SUB:
        return a - b
    if operation == RSUB:
        return b - a
    if operation == MUL:
        return a * b
    if operation == ABS:
        return abs(a)
    if operation == DIV:
        return divide(a, b)
    if operation == RDIV:
        return divide(b, a)
    if operation == MIN:
        return minimum(a, b)
    if operation == MAX:
        return maximum(a, b)
    if operation == STEP:
        return where(a > 0, 1, 0)
    if operation == SQRT:
        return root(a)
    if operation == EXP:
        return exp(minimum(EXP_LIMIT, maximum(-EXP_LIMIT, a)))
    if operation == LOG:
        return log(maximum(TINY, abs(a)))
    if operation == TANH:
        return tanh(a)
    if operation == CDF:
        return cdf(a)
    return mills(a)
