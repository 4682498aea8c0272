"""Random programs through every format and SymPy, and back. Each must keep the engine's values.

For a longer search, set GPMOD_EXPORT_SEEDS to the number of programs of each language.
"""

import os
import re
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import takewhile
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import sympy

from gp_modulation.language.atoms import Input, Operator, Scalar, Vector
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.intervals import interval_of
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import formulas
from gp_modulation.language.parser import parse_program
from gp_modulation.language.primitives import to_function
from gp_modulation.language.printers import by_rule, program_text
from gp_modulation.language.program import atoms_in, compute, expand, fold, join, trees, value_of
from gp_modulation.language.symbolic import to_expression
from gp_modulation.perceptron.export import perceptron_module
from gp_modulation.perceptron.language import PERCEPTRON
from gp_modulation.perceptron.task import Task
from gp_modulation.report import PROGRAM_FORMS
from gp_modulation.report.formats import written

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SEEDS = range(int(os.environ.get("GPMOD_EXPORT_SEEDS", "100")))
POINTS = 24
NUMBERS = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0, -8.0, 20.0, -40.0, 149.6, 1e-13, 2e-7, 1e9]
EDGES = [0.0, 0.0, 0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 1e-13, -1e-7, 35.0, -40.0, 1590.0]
"""Values of inputs at which protections set in, and tails underflow."""
DEFINITIONS = ("softsign(a) = a / (1 + abs(a))", "ratio(a, b) = softsign(a) / b - a")

_SHOWN = {name: Input(name) for name in ("pre", "spike", "e", "E", "gamma", "np", "w_1")}
LANGUAGES = {
    "perceptron": with_definitions(PERCEPTRON, (*DEFINITIONS, "sure = abs(h) * sqrt(Q)")),
    "problem": with_definitions(
        Language(
            {
                "dw": tuple(_SHOWN.values()),
                "beta": (_SHOWN["spike"], _SHOWN["pre"]),
                "constant": (),
            }
        ),
        (*DEFINITIONS, "gated = pre * spike"),
    ),
}


@dataclass
class Case:
    language: Language
    program: tuple
    inputs: dict

    @cached_property
    def expected(self):
        return {tree: engine(tree, self.inputs) for tree in trees(self.program)}

    def check(self, found, label):
        """`found` has the values of each rule, at as many of the first points as it likes."""
        for tree, values in zip(trees(self.program), found, strict=True):
            expected, is_sure = self.expected[tree]
            values = np.ravel(values)
            values = np.repeat(values, POINTS) if values.size == 1 else values
            expected, is_sure = expected[: len(values)], is_sure[: len(values)]
            values, expected = values[is_sure].astype(float), expected[is_sure]
            assert np.allclose(values, expected, rtol=1e-6, atol=1e-14), (
                f"{label} of {program_text(tree, PERCEPTRON)}"
            )

    def check_text(self, text, label):
        again = parse_program(text, self.language)
        self.check([compute(tree, self.inputs) for tree in trees(again)], f"{label}, {text},")

    def written(self, form):
        own = partial(perceptron_module, task_text="any", tasks=[Task()])
        learner = SimpleNamespace(python_module=own if self.language.plane else None)
        settings = SimpleNamespace(run_language=self.language, learner=learner)
        return written(self.program, settings, form)


def engine(tree, inputs):
    """The values, and where they do not hang on rounding or overflow, which no export can keep."""
    random, is_sure = np.random.default_rng(0), np.ones((POINTS, 1), bool)

    def jittered(node, *values):
        value = np.asarray(value_of(node, values, inputs))
        in_range = (value == 0) | ((abs(value) > 1e-100) & (abs(value) < 1e100))
        is_sure[:] &= np.atleast_2d(in_range).all(axis=1, keepdims=True)
        if not isinstance(node, Operator):
            return value
        return value * (1 + 1e-13 * random.normal(size=np.broadcast(value, is_sure).shape))

    expected = compute(tree, inputs) + np.zeros((POINTS, 1))
    for _ in range(12):
        is_sure &= np.isclose(fold(expand(tree), jittered), expected, rtol=1e-7, atol=0)
    return expected.ravel(), is_sure.ravel()


def random_tree(random, atoms, kind, depth):
    is_leaf = depth == 0 or random.random() < 0.1
    if is_leaf and kind is Scalar and (random.random() < 0.3 or not any(map(is_input, atoms))):
        return (random.choice([*NUMBERS, *(round(random.gauss(0, 2), 4) for _ in range(5))]),)
    atom = random.choice([a for a in atoms if a.result is kind and bool(a.arguments) != is_leaf])
    branches = [random_tree(random, atoms, needed, depth - 1) for needed in atom.arguments]
    if atom.arguments == (Scalar, Scalar) and random.random() < 0.15:
        branches[1] = branches[0]  # printers and SymPy treat equal branches specially
    return join(atom, *branches)


def is_input(atom):
    return isinstance(atom, Input)


def random_values(random, atom):
    columns = 3 if atom.result is Vector else 1
    if atom.is_sign:
        return random.choice([-1.0, 1.0], (POINTS, 1))
    edges = random.choice(EDGES if columns == 1 else [0.0, 1.0, -2.0], (POINTS, columns))
    return np.where(random.random((POINTS, 1)) < 0.5, edges, random.normal(size=edges.shape))


@cache
def case(name, seed):
    language, random, program = LANGUAGES[name], Random(seed), ()
    for rule in language.rules:
        atoms = [atom for atom in language.public_atoms if atom in language.visible[rule]]
        atoms += [language.find(sign) for sign in "+-**//"]
        program += random_tree(random, atoms, Scalar, random.randint(1, 5))
    generator = np.random.default_rng(seed)
    return Case(language, program, {a.name: random_values(generator, a) for a in language.inputs})


@pytest.fixture(params=LANGUAGES)
def cases(request):
    return [case(request.param, seed) for seed in SEEDS]


def test_the_cases_hold_every_atom_and_are_mostly_judged(cases):
    language = cases[0].language
    assert set().union(*(atoms_in(one.program) for one in cases)) == {*language.public_atoms}
    judged = [is_sure for one in cases for _, is_sure in one.expected.values()]
    assert np.mean(judged) > 0.8


def test_every_format_is_tested_here():
    """But for torch, which suits only an optimiser and has tests of its own."""
    assert set(PROGRAM_FORMS) == set("lisp infix tree latex python dot svg torch".split())


def test_a_wrong_protection_would_be_noticed(cases):
    with pytest.raises(AssertionError):
        for one in cases:
            one.check_text(one.written("lisp").replace("(sign ", "(step "), "wrong")


@pytest.mark.parametrize("form", ["lisp", "infix"])
def test_text_reads_back(cases, form):
    for one in cases:
        assert expand(parse_program(one.written(form), one.language)) == expand(one.program)


def test_a_protection_is_left_unmarked_only_where_it_cannot_matter(cases):
    """The marks follow from the intervals."""
    for one in cases:
        for tree, (values, is_sure) in one.expected.items():
            low, high = interval_of(tree)
            assert np.allclose(values[is_sure], values[is_sure].clip(low, high), rtol=1e-9, atol=0)


def test_mathematics_reads_back(cases):
    for one in cases:
        found = formulas(one.program, one.language)
        one.check_text("\n".join(formula.text for formula in found), "mathematics")


LATEX_AS_INFIX = {
    r"\\(?:mathrm|mathbf|operatorname)\{([^{}]*)\}": r"\1",
    r" \\times 10\^\{(-?\d+)\}": r"e\1",
    r"\^\{\*\}|\\qquad": "",
    r"\\left\|": "abs(",
    r"\\frac\{": "div(",
    r"\}\{": ",",
    r"\\left[(\[]|\{": "(",
    r"\\right[)\]|]|\}": ")",
    r"\\cdot|\\,": "·",
    r"\\Theta": "step",
    r"\\Phi": "cdf",
    r"\bM\(": "mills(",
    r"sgn": "sign",
    r"\bh_": "h",
    r"\\": "",
}


def latex_as_infix(text):
    words, bars = re.split(r"(\\left\||\\right\|(?:\^\{)?)", text), []
    for i in range(1, len(words), 2):
        if words[i] == r"\left|":
            bars.append(i)
        elif words[i] == r"\right|":
            bars.pop()
        else:
            words[bars.pop()], words[i] = "pow(", ","
    text = "".join(words)
    for pattern, replacement in LATEX_AS_INFIX.items():
        text = re.sub(pattern, replacement, text)
    return text


def test_latex_reads_back(cases):
    for one in cases:
        with_stars = one.written("latex")
        as_mathematics = "\n".join(f.latex for f in formulas(one.program, one.language))
        for text in (with_stars, as_mathematics):
            one.check_text(latex_as_infix(text), "LaTeX")


def labels(drawing, form):
    """In prefix order, each with its number of children."""
    if form == "dot":
        nodes = re.findall(r'(n\d+) \[label="(.*)"\]', drawing)
        return [(label, drawing.count(f" {node} ->")) for node, label in nodes]
    lines = re.findall(r"(?m)^([│├└─ ]*)(.+)", drawing)
    found = []
    for i, (rails, label) in enumerate(lines):
        below = takewhile(len(rails).__lt__, (len(later) for later, _ in lines[i + 1 :]))
        found.append((label, list(below).count(len(rails) + 3)))
    return found


@pytest.mark.parametrize("form", ["tree", "dot"])
def test_a_drawing_reads_back(cases, form):
    for one in cases:
        stack = []
        for label, children in reversed(labels(one.written(form), form)):
            words = " ".join([label, *(stack.pop() for _ in range(children))])
            stack.append(f"({words})" if children and "=" not in label else words)
        assert expand(parse_program(", ".join(stack), one.language)) == expand(one.program)


def test_a_picture_has_a_box_for_each_node(cases):
    for one in cases:
        boxes = ElementTree.fromstring(one.written("svg")).findall("{*}text")
        assert len(boxes) == len(labels(one.written("dot"), "dot"))


def test_python_has_the_values(cases):
    for one in cases:
        module = {}
        exec(one.written("python"), module)
        found = []
        for rule in one.language.rules:
            function = module["modulation" if one.language.plane else rule]
            names = function.__code__.co_varnames[: function.__code__.co_argcount]
            arguments = [one.inputs[name] for name in names]
            if one.language.plane:
                rows = zip(*arguments, strict=True)
                found.append([function(*(value.squeeze().tolist() for value in r)) for r in rows])
            else:
                found.append(function(*arguments))
                assert np.shape(found[-1]) == ((POINTS, 1) if names else ())
                assert not any(np.shares_memory(found[-1], given) for given in arguments)
        one.check(found, "python")


def test_deap_has_the_values(cases):
    for one in cases:
        functions = [to_function(tree, one.language) for tree in trees(one.program)]
        one.check([function(**one.inputs) for function in functions], "DEAP")


def symbols_and_values(one):
    values = {a.name: one.inputs[a.name] for a in one.language.inputs if a.result is Scalar}
    if one.language.plane:
        for u, v in ("JJ", "JS", "SS"):
            values[f"dot({u}, {v})"] = (one.inputs[u] * one.inputs[v]).sum(1)
    return {sympy.Symbol(name, real=True): value.ravel() for name, value in values.items()}


def expressions(one):
    named = by_rule(one.program, one.language).items()
    return {rule: to_expression(tree, one.language) for rule, tree in named}


def test_sympy_reads_back(cases):
    for one in cases:
        text = ", ".join(f"{rule} = {found}" for rule, found in expressions(one).items())
        if not re.search(r"\b(oo|nan)\b", text):  # a rule's numbers must be finite
            one.check_text(text, "SymPy")


def test_sympy_has_the_values_by_lambdify(cases):
    for one in cases:
        given = symbols_and_values(one)
        functions = [sympy.lambdify(list(given), e) for e in expressions(one).values()]
        one.check([function(*given.values()) for function in functions], "lambdify")


def test_sympy_has_the_values_by_subs(cases):
    """One symbol after another, and with whole numbers as a person types them."""
    for one in cases[::3]:  # it is slow
        given = symbols_and_values(one)
        points = [
            {symbol: int(v[i]) if v[i].is_integer() else v[i] for symbol, v in given.items()}
            for i in range(3)
        ]
        found = [[e.subs(point) for point in points] for e in expressions(one).values()]
        one.check(found, "subs")
