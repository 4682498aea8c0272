"""What NumPy, SciPy, SymPy and PySR write, in our operators. A language's own names come first."""

import math

MODULE = r"(?:np|numpy|jnp|math|scipy|special|linalg|sp|sympy)\."
"""A pattern for what may stand before a function's name."""

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e, "E": math.e, "True": 1.0, "False": 0.0}

PARAMETERS = ("a", "b", "c")

_BY_ARITY = {
    1: {
        "float float32 float64 integer": "a",
        "absolute fabs norm": "|a|",
        "neg negative": "-a",
        "inv reciprocal": "1 / a",
        "square": "a^2",
        "cube": "a^3",
        "cbrt": "sign(a) * a^(1 / 3)",
        "safe_sqrt sqrt_abs": "sqrt(a)",
        "safe_exp": "exp(a)",
        "safe_log log_abs": "log(a)",
        "log2 safe_log2": "log(a) / log(2)",
        "log10 safe_log10": "log(a) / log(10)",
        "log1p safe_log1p": "log(1 + a)",
        "expm1": "exp(a) - 1",
        "tan": "sin(a) / cos(a)",
        "sinh": "(exp(a) - exp(-a)) / 2",
        "cosh": "(exp(a) + exp(-a)) / 2",
        "erfc": "2 * cdf(-sqrt(2) * a)",
        "ndtr": "cdf(a)",
        "expit sigmoid": "1 / (1 + exp(-a))",
        "relu": "max(0, a)",
        "heaviside": "(1 + sign(a)) / 2",
    },
    2: {
        "plus": "a + b",
        "subtract": "a - b",
        "mult multiply": "a * b",
        "divide true_divide rational": "a / b",
        "power safe_pow": "a^b",
        "maximum fmax": "max(a, b)",
        "minimum fmin": "min(a, b)",
        "greater": "a > b",
        "less": "a < b",
        "eq equal": "1 - abs(sign(a - b))",
        "ne not_equal": "abs(sign(a - b))",
        "cond": "step(a) * b",
        "heaviside": "step(a) + b * (1 - abs(sign(a)))",
    },
    3: {
        "clip": "min(max(a, b), c)",
        "where ite": "a * b + (1 - a) * c",
    },
}

FUNCTIONS = {
    (name, arity): formula
    for arity, table in _BY_ARITY.items()
    for names, formula in table.items()
    for name in names.split()
}
"""A formula in `PARAMETERS`, by a function's name in lower case and its number of arguments."""
