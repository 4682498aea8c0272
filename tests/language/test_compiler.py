import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Input
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.opcodes import LOAD, OPCODES, REGISTER_STRIDE, REVERSED_OPCODES, STORE
from gp_modulation.language.operators import DOT
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import lisp
from gp_modulation.language.program import compute, expand
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from tests.support import (
    OPERATORS,
    agreement,
    forest_of,
    programs,
    random_programs,
    random_terminals,
)

TERMINALS = random_terminals()
PRODUCTS = {
    product.name: compute((DOT, *factors), TERMINALS)
    for product, factors in PERCEPTRON.plane.factors.items()
}
FORWARD = {opcode: operator for operator, opcode in OPCODES.items()}
REVERSED = {opcode: operator for operator, opcode in REVERSED_OPCODES.items()}


def interpret(code, index, language=PERCEPTRON, rule=0):
    """The machine in float64, so that a difference is the compiler's."""
    start, end = code.spans[code.distinct[index]].reshape(-1, 2)[rule]
    count, words = code.words[start], code.words[start + 1 : end]
    inputs = [(TERMINALS | PRODUCTS).get(atom.name) for atom in language.registers]
    registers = dict(enumerate([*inputs, *words[:count].view(np.float32).astype(float)]))
    value = None
    for word in words[count:]:
        register, opcode = divmod(word, REGISTER_STRIDE)
        assert register < code.registers
        if opcode == STORE:
            registers[register] = value
        elif opcode == LOAD:
            value = registers[register]
        elif opcode in REVERSED:
            value = REVERSED[opcode].float64(registers[register], value)
        elif len(FORWARD[opcode].arguments) == 1:
            value = FORWARD[opcode].float64(value)
        else:
            value = FORWARD[opcode].float64(value, registers[register])
    return value


def instructions(text):
    code = compile_forest(forest_of([perceptron_rule(text)]))
    return code.spans[0, 1] - 1 - code.words[0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_code_computes_what_random_programs_do():
    trees = random_programs(1500, seed=1, operators=OPERATORS)
    code = compile_forest(forest_of(trees))
    shares = [
        agreement(interpret(code, i), compute(p, TERMINALS), 1e-3) for i, p in enumerate(trees)
    ]
    # A few programs amplify the rounding of their folded float32 constants.
    assert np.mean(np.array(shares) >= 0.9) > 0.99


@settings(max_examples=300)
@given(programs(st.sampled_from([0.0, 1.0, -1.0, 0.5, 2.0]), depth=3))
def test_rewrites_keep_the_value(program):
    value = interpret(compile_forest(forest_of([program])), 0)
    assert agreement(value, compute(program, TERMINALS), 1e-4) >= 0.9


@pytest.mark.parametrize(
    "text", ["exp(log(h))", "0 / (h - h)", "0 / step(h)", "sqrt(h) * sqrt(h)", "h / 1e-13", "h / 0"]
)
def test_rewrites_respect_the_protections(text):
    program = perceptron_rule(text)
    value = interpret(compile_forest(forest_of([program])), 0)
    assert agreement(value, compute(program, TERMINALS), 1e-6) == 1


def test_constants_fold_and_branches_are_shared():
    assert instructions("exp(1 + sqrt(2)) * (h / h)") == 1
    assert instructions("dot(J + S - J, S)") == 1
    assert instructions("exp(h * h) / (1 + exp(h * h))") == 6


def test_programs_that_differ_in_dead_code_are_held_once():
    texts = ["h * sigma_B", "h + 1", "sigma_B * h + 0 * exp(dot(J, S))", "h + 1"]
    assert compile_forest(forest_of(map(perceptron_rule, texts))).distinct.tolist() == [0, 1, 0, 1]


def test_programs_that_grow_in_compiling_fit():
    program = perceptron_rule("dot(h * (2 * J + S), exp(h) * (J - h * S))")
    for _ in range(6):
        vector = f"(scale h (scale sigma_J (vadd J (scale {lisp(program)} S))))"
        program = perceptron_rule(f"(dot {vector} (vsub S (scale h J)))")
    code = compile_forest(forest_of([program] * 2000))
    assert agreement(interpret(code, 1999), compute(program, TERMINALS), 1e-6) == 1


@given(st.lists(programs(), min_size=1, max_size=4))
def test_a_forest_holds_its_programs(trees):
    forest = Forest.unpack(forest_of(trees).pack(), PERCEPTRON)
    assert [forest[i] for i in range(len(forest))] == trees
    assert (forest + forest).take(np.array([2 * len(trees) - 1]))[0] == trees[-1]


def test_a_stored_forest_outlives_a_change_to_the_table():
    arrays = {"names": ["abs", "h", "*"], "atoms": [2, 3, 0, 1], "numbers": [2.5], "sizes": [4]}
    arrays = {name: np.array(values) for name, values in arrays.items()}
    assert lisp(Forest.unpack(arrays, PERCEPTRON)[0]) == "(* 2.5 (abs h))"
    with pytest.raises(InputError, match="'soft', which is not defined"):
        Forest.unpack(arrays | {"names": np.array(["soft", "h", "*"])}, PERCEPTRON)


def test_a_defined_atom_compiles_as_its_expansion():
    language = with_definitions(PERCEPTRON, ("mix(a, b, c) = a * sure - b / c", "sure = |h| * Q"))
    program = parse_program("mix(h, mix(1, x, t), sure)", language)
    code = compile_forest(Forest.of([program, expand(program)], language))
    assert code.distinct.tolist() == [0, 0]
    assert agreement(interpret(code, 0), compute(program, TERMINALS), 1e-6) == 1


def test_each_rule_of_a_program_has_code_of_its_own():
    h, t = Input("h"), Input("t")
    language = Language({"F": (h,), "G": (h, t)})
    texts = ["F = h + 1, G = t * h", "F = 1 + h, G = h * t", "F = h + 1, G = 2"]
    code = compile_forest(Forest.of((parse_program(text, language) for text in texts), language))
    assert code.distinct.tolist() == [0, 0, 1]
    assert np.array_equal(interpret(code, 1, language, 0), TERMINALS["h"] + 1)
    assert np.array_equal(interpret(code, 1, language, 1), TERMINALS["h"] * TERMINALS["t"])
    assert interpret(code, 2, language, 1) == 2
