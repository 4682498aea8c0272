import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_modulation.language import operations as op
from gp_modulation.language.atoms import ATOMS, OPERATORS
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import compute
from tests.support import agreement, programs, random_programs, random_terminals

TERMINALS = random_terminals()
FUNCTIONS = {code: ATOMS[name].function for name, code in op.OPERATIONS.items()}


def interpret(code, index):
    """The machine in float64, so that a difference is the compiler's."""
    start, end = code.spans[code.distinct[index]]
    count, words = code.words[start], code.words[start + 1 : end]
    registers = {register: TERMINALS.get(name) for name, register in op.REGISTERS.items()}
    for register, pair in ((op.JJ, "JJ"), (op.JS, "JS"), (op.SS, "SS")):
        registers[register] = compute(("dot", *pair), TERMINALS)
    registers |= dict(enumerate(words[:count].view(np.float32).astype(float), op.INPUTS))
    value = None
    for word in words[count:]:
        register, operation = divmod(word, op.REGISTER_STRIDE)
        assert register < code.registers
        if operation == op.STORE:
            registers[register] = value
        elif operation == op.LOAD:
            value = registers[register]
        elif operation in (op.RSUB, op.RDIV):
            value = FUNCTIONS[operation - 1](registers[register], value)
        elif operation == op.ABS or operation >= op.STEP:
            value = FUNCTIONS[operation](value)
        else:
            value = FUNCTIONS[operation](value, registers[register])
    return value


def instructions(text):
    code = compile_forest(Forest.of([parse_program(text)]))
    return code.spans[0, 1] - 1 - code.words[0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_code_computes_what_random_programs_do():
    trees = random_programs(1500, seed=1, operators=OPERATORS)
    code = compile_forest(Forest.of(trees))
    shares = [
        agreement(interpret(code, i), compute(p, TERMINALS), 1e-3) for i, p in enumerate(trees)
    ]
    # A few programs amplify the rounding of their folded float32 constants.
    assert np.mean(np.array(shares) >= 0.9) > 0.99


@settings(max_examples=300)
@given(programs(st.sampled_from([0.0, 1.0, -1.0, 0.5, 2.0]), depth=3))
def test_rewrites_keep_the_value(program):
    value = interpret(compile_forest(Forest.of([program])), 0)
    assert agreement(value, compute(program, TERMINALS), 1e-4) >= 0.9


@pytest.mark.parametrize(
    "text", ["exp(log(h))", "0 / (h - h)", "0 / step(h)", "sqrt(h) * sqrt(h)", "h / 1e-13", "h / 0"]
)
def test_rewrites_respect_the_protections(text):
    program = parse_program(text)
    value = interpret(compile_forest(Forest.of([program])), 0)
    assert agreement(value, compute(program, TERMINALS), 1e-6) == 1


def test_constants_fold_and_branches_are_shared():
    assert instructions("exp(1 + sqrt(2)) * (h / h)") == 1
    assert instructions("dot(J + S - J, S)") == 1
    assert instructions("exp(h * h) / (1 + exp(h * h))") == 6


def test_programs_that_differ_in_dead_code_are_held_once():
    texts = ["h * sigma_B", "h + 1", "sigma_B * h + 0 * exp(dot(J, S))", "h + 1"]
    assert compile_forest(Forest.of(map(parse_program, texts))).distinct.tolist() == [0, 1, 0, 1]


def test_programs_that_grow_in_compiling_fit():
    program = parse_program("dot(h * (2 * J + S), exp(h) * (J - h * S))")
    for _ in range(6):
        vector = ("scale", "h", "scale", "sigma_J", "vadd", "J", "scale", *program, "S")
        program = ("dot", *vector, "vsub", "S", "scale", "h", "J")
    code = compile_forest(Forest.of([program] * 2000))
    assert agreement(interpret(code, 1999), compute(program, TERMINALS), 1e-6) == 1


@given(st.lists(programs(), min_size=1, max_size=4))
def test_a_forest_holds_its_programs(trees):
    forest = Forest.unpack(Forest.of(trees).pack())
    assert [forest[i] for i in range(len(forest))] == trees
    assert (forest + forest).take(np.array([2 * len(trees) - 1]))[0] == trees[-1]


def test_a_stored_forest_outlives_a_change_to_the_table():
    arrays = {"names": ["abs", "h", "*"], "atoms": [2, 3, 0, 1], "numbers": [2.5], "sizes": [4]}
    forest = Forest.unpack({name: np.array(values) for name, values in arrays.items()})
    assert forest[0] == ("*", 2.5, "abs", "h")
