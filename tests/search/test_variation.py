"""Properties of the genetic operators, seen in the generations that they breed."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gp_modulation.api.kinds import settings_in
from gp_modulation.common.errors import InputError
from gp_modulation.language.forest import Forest
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import lisp
from gp_modulation.language.program import arity, atoms_in, branch_end, depth, kind, numbers
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.language import PAPER_TERMINALS
from gp_modulation.search.edits import Editor
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.paper import Generation, PaperScheme
from gp_modulation.search.population import NO_PARENT, Population, first_generation
from tests.support import OPERATORS

GREEDY = ["ninth(a) = a^9", "mix(a, b, c) = a * b - c", "sure = abs(h) * Q"]


def family(seed=1, errors=None, **changes):
    """A random generation in which slot i is the i-th fittest, its children and their parents."""
    chosen = settings_in(Path(), {"seed": seed, "evolution": {"population": 200}}, changes)
    key, size = derive_key(seed, "test"), chosen.evolution.population
    founders = Forest.of([], chosen.run_language)
    forest, none = first_generation(key, Grammar.of(chosen), chosen.evolution, founders)
    errors = np.tile(np.arange(size)[:, None], 3) if errors is None else errors
    last = Generation(
        Population.new(forest, np.arange(size, dtype=float), none), errors.astype("f4")
    )
    children, parents = PaperScheme(chosen, None).breed(last, key, 1)
    return chosen, forest, list(children), parents


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    terminals=st.lists(st.sampled_from([*PAPER_TERMINALS, "x", "sure"])),
    operators=st.lists(st.sampled_from([*OPERATORS, *["ninth", "mix"] * 5]), min_size=1),
    limits=st.tuples(st.integers(1, 8), st.integers(3, 40)),
    size=st.integers(1, 25),
)
def test_every_child_is_well_typed_and_within_the_limits(seed, terminals, operators, limits, size):
    changes = {"language.terminals": terminals, "language.operators": operators}
    changes |= {"language.define": GREEDY}
    changes |= {"evolution.max_depth": limits[0], "evolution.max_nodes": limits[1]}
    try:
        chosen, forest, children, _ = family(seed, **changes, **{"evolution.population": size})
    except InputError as error:
        assume("no operator can appear" not in str(error))
        raise
    editor = Editor.of(Grammar.of(chosen), chosen.run_language)
    edited, _ = editor.breed(np.uint64(seed), forest, np.zeros(size), 25)
    assert len(children) == size
    for tree in list(forest) + children + list(edited):
        assert parse_program(lisp(tree), chosen.run_language) == tree
        assert depth(tree) <= limits[0] and len(tree) <= limits[1]
        assert {atom.name for atom in atoms_in(tree)} <= {*terminals, *operators}


def test_the_start_is_ramped_and_uses_every_atom():
    chosen, forest, _, _ = family()
    assert {depth(tree) for tree in list(forest)} == {2, 3, 4, 5, 6}
    nodes = [node for tree in list(forest) for node in tree]
    assert atoms_in(nodes) == chosen.usable_atoms
    assert -2 <= min(numbers(nodes)) < -1.9 and 1.9 < max(numbers(nodes)) <= 2


def test_the_fittest_tenth_is_copied():
    _, forest, children, parents = family()
    assert children[:20] == list(forest)[:20]
    assert parents[:20].tolist() == [[slot, NO_PARENT] for slot in range(20)]


def test_a_mutation_changes_exactly_one_atom_for_one_of_its_signature():
    def signature(node):
        return kind(node), node.arguments if arity(node) else ()

    _, forest, children, parents = family(**{"evolution.mutation": 1})
    for child, (parent, _) in zip(children[20:], parents[20:], strict=True):
        ((old, new),) = [(a, b) for a, b in zip(forest[parent], child, strict=True) if a != b]
        assert signature(old) == signature(new)


def test_a_crossover_swaps_branches_between_an_elite_parent_and_another():
    _, forest, children, parents = family(**{"evolution.mutation": 0})
    crossed = [slot for slot in range(20, 200, 2) if (parents[slot : slot + 2] >= 0).all()]
    assert len(crossed) > 60
    for slot in crossed:
        first, second = (forest[parent] for parent in parents[slot])
        assert parents[slot, 0] < 20 and parents[slot + 1].tolist() == parents[slot, ::-1].tolist()
        assert Counter(first + second) == Counter(children[slot] + children[slot + 1])
        child, branches = (
            children[slot],
            {second[i : branch_end(second, i)] for i in range(len(second))},
        )
        assert any(
            child == first[:i] + child[i : branch_end(child, i)] + first[branch_end(first, i) :]
            and child[i : branch_end(child, i)] in branches
            for i in range(min(len(first), len(child)))
            if child[:i] == first[:i]
        )


def test_tournaments_look_at_a_random_age_past_the_first():
    slots = np.arange(200)
    errors = np.column_stack([abs(slots - 100), slots, 200 - slots])
    winners = family(errors=errors, **{"evolution.mutation": 1})[3][20:, 0]
    assert 60 < (winners < 60).sum() < 120 and 60 < (winners > 140).sum() < 120
    assert (abs(winners - 100) < 20).sum() < 5


def test_ties_go_to_the_earlier_slot():
    winners = family(errors=np.zeros((200, 3)), **{"evolution.mutation": 1})[3][20:, 0]
    assert winners.mean() == pytest.approx(200 / 11, abs=6)


def test_without_selection_the_fit_have_no_more_children():
    winners = family(**{"evolution.selection": "none", "evolution.population": 2000})[3][:, 0]
    assert winners.mean() == pytest.approx(1000, abs=200)
    assert family(**{"evolution.population": 2000})[3][:, 0].mean() < 200
