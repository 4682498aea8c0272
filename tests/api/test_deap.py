"""DEAP's own functions, on our sets and trees."""

import copy
import multiprocessing
import pickle
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
from deap import gp

import gp_modulation as gpm

DEFINE = ["softsign(a) = a / (1 + abs(a))", "sure = abs(h) * sqrt(Q)"]
SETS = {
    "the paper's": {},
    "no vectors": {"terminals": ["h", "sigma_B"]},
    "no operator that gives a vector": {"operators": ["+", "dot"]},
    "dot alone": {"terminals": ["J"], "operators": ["dot"]},
    "no dot": {"operators": ["*", "vadd", "scale"]},
    "numbers alone": {"terminals": [], "operators": ["+"]},
    "shorthands": {"terminals": ["x", "Q", "t"], "operators": ["pow", "-", "mills"]},
    "oja": {"problem": "oja"},
}
FEW = {"task.replicas": 1, "task.examples": 2}


def grown(primitives, count=30):
    random.seed(1)
    return [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 1, 4)) for _ in range(count)]


@pytest.mark.parametrize("name", SETS)
def test_trees_are_generated_varied_and_scored(name):
    primitives = gpm.primitive_set(**SETS[name])
    trees = grown(primitives)
    before = list(map(str, trees))
    for first, second in zip(trees[::2], trees[1::2], strict=True):
        gp.cxOnePoint(first, second)
        gp.cxOnePointLeafBiased(first, second, 0.1)
    for tree in trees:
        gp.mutUniform(tree, partial(gp.genFull, min_=0, max_=2), primitives)
        gp.mutNodeReplacement(tree, primitives)
        gp.mutInsert(tree, primitives)
        gp.mutShrink(tree)
        gp.mutEphemeral(tree, "one")
    assert list(map(str, trees)) != before
    scores = gpm.evaluate(trees, problem=SETS[name].get("problem"), settings=FEW, threads=1)
    assert len(scores) == 30 and all(np.isfinite(score.fitness) for score in scores)


@pytest.mark.parametrize("name", SETS)
def test_a_tree_equals_its_text_read_back_and_its_copies(name):
    primitives, problem = gpm.primitive_set(**SETS[name]), SETS[name].get("problem")
    trees = grown(primitives, 2 if problem else 20)
    for tree in trees:
        parsed = gpm.parse(str(tree), problem=problem)
        assert (parsed["dw"] if problem else parsed) == tree
        assert gp.PrimitiveTree.from_string(str(tree), primitives) == tree
        assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree
    assert grown(pickle.loads(pickle.dumps(primitives)), len(trees)) == trees
    assert grown(copy.deepcopy(primitives), len(trees)) == trees


def test_trees_that_differ_are_unequal():
    assert gpm.parse("0.5 * h") != gpm.parse("0.25 * h") != gpm.parse("h * 0.25")


@pytest.mark.parametrize("text", ["mul(0.5, h)", "mul(-2, h)", "1e-3"])
def test_a_number_that_was_read_is_an_ephemeral_constant(text):
    primitives = gpm.primitive_set()
    for tree in gpm.parse(text), gp.PrimitiveTree.from_string(text, primitives):
        (mutant,) = gp.mutEphemeral(copy.deepcopy(tree), "all")
        assert mutant != tree and len(mutant) == len(tree)
        assert gp.mutUniform(mutant, partial(gp.genFull, min_=1, max_=1), primitives)


def test_nodes_have_the_names_of_their_atoms():
    assert [node.name for node in gpm.parse("h * sigma_B")] == ["mul", "h", "sigma_B"]


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.array, lambda x: np.array([x])])
def test_a_constant_may_be_left_by_an_optimiser(kind):
    changed, replaced = gpm.parse("0.1 * h"), gpm.parse("0.1 * h")
    changed[1].value = kind(0.5)
    replaced[1] = gp.Terminal(kind(0.5), False, replaced[1].ret)
    assert gpm.render(changed) == gpm.render(replaced) == "(* 0.5 h)"
    assert changed == replaced and gpm.render(gpm.parse("0.1 * h")) == "(* 0.1 h)"
    assert gp.compile(changed, gpm.primitive_set(["h"]))(4.0) == 2


def test_a_tree_is_never_taken_for_a_folder(tmp_path, monkeypatch):
    tree = gpm.parse("h")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "h").mkdir()
    (tmp_path / "h/config.toml").touch()
    assert gpm.render(tree) == "h"


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (lambda tree: tree[:2], "lacks an argument"),
        (lambda tree: tree[1:], "2 trees"),
        (lambda tree: [], "0 trees"),
        (lambda tree: [*tree[:2], "h"], "primitives and terminals"),
        (lambda tree: [gp.Terminal(np.nan, False, float)], "the number nan"),
        (lambda tree: [gp.Primitive("mine", [float], float), tree[2]], "unknown atom 'mine'"),
    ],
)
def test_a_broken_tree_is_refused(nodes, cause):
    with pytest.raises(gpm.InputError, match=cause):
        gpm.render(gp.PrimitiveTree(nodes(gpm.parse("0.5 * h"))))


def test_sets_and_trees_travel_to_a_new_process_and_back():
    sets = [gpm.primitive_set(define=DEFINE), gpm.primitive_set(problem="oja")]
    trees = [gpm.parse("softsign(0.5 * sure)", define=DEFINE)]
    trees += gpm.parse("0.5 * x / w", problem="oja").values()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        texts = ["softsign(mul(0.5, sure))", "div(mul(0.5, x), w)"]
        assert list(pool.map(gp.PrimitiveTree.from_string, texts, sets)) == trees
        plain = list(map(gp.PrimitiveTree, trees))
        for (mutant,), tree in zip(pool.map(gp.mutEphemeral, plain, ["all"] * 2), trees):  # noqa: B905
            assert mutant != tree and type(mutant[2]) is type(tree[2])
    assert gp.compile(trees[1], pickle.loads(pickle.dumps(sets[1])))(4.0, 0.0, 0.0) == 1


def test_a_set_of_the_released_program_draws_the_released_trees():
    random.seed(1)
    tree = gp.PrimitiveTree(gp.genFull(gpm.primitive_set(), 3, 3))
    assert str(tree) == (
        "sub(abs(sub(1.0438497796503023, 0.6063718908910518)), "
        "div(sub(-1.8866100939119748, -0.2689317283797865), add(-0.9346777581709618, sigma_B)))"
    )
