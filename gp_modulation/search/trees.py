"""Random trees, and the cuts and changes that make one program from others.

Programs are arrays of nodes, as in `language.forest`. A function that makes one writes it to the
start of `out`, and returns its length. A set of atoms is a row of `Grammar.sets`.
"""

import numpy as np

from gp_modulation.language.forest import end_of_branch, number_node, place_of
from gp_modulation.language.program import MAX_DEPTH, MAX_NODES
from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.streams import below, uniform
from gp_modulation.search.grammar import (
    ALTERNATIVES,
    CHANGEABLE,
    COPIES,
    KEEPS,
    OF_TYPE,
    OWN_DEPTH,
    OWN_NODES,
    RETURNS,
    SCALAR,
    TAKES,
    USABLE,
    USABLE_LEAVES,
    USABLE_OPERATORS,
    VISIBLE,
    Grammar,
)


@loop
def random_node(stream: np.ndarray, grammar: Grammar, atoms: np.ndarray) -> int:
    """One of the atoms, each as likely as the next. A number is drawn afresh."""
    wanted = below(stream, size_of(atoms))
    for place in range(len(atoms) - 1):
        wanted -= atoms[place]
        if wanted < 0:
            return ~place
    return number_node((2 * uniform(stream) - 1) * grammar.constant_range)


@inline
def size_of(atoms: np.ndarray) -> int:
    size = 0
    for place in range(len(atoms)):
        size += atoms[place]
    return size


@loop
def random_tree(
    stream: np.ndarray,
    grammar: Grammar,
    rule: int,
    depths: tuple[int, int],
    room: int,
    out: np.ndarray,
) -> int:
    """A tree for one rule, of at most `room` nodes.

    It has no leaf above the first depth that could be avoided, and none below the second.
    """
    full_to, deepest = depths[0], min(depths[1], grammar.max_depth)
    levels, types = grammar.scratch[0], grammar.scratch[1]  # of the arguments that are missing
    levels[0], types[0], missing, length = 0, SCALAR, 1, 0
    while missing:
        missing -= 1
        level, kind = levels[missing], types[missing]
        row = USABLE
        if level >= deepest or length + missing + 1 + grammar.widest > room:
            row = USABLE_LEAVES
        elif level < full_to and size_of(grammar.sets[rule, USABLE_OPERATORS + kind]):
            row = USABLE_OPERATORS
        out[length] = random_node(stream, grammar, grammar.sets[rule, row + kind])
        place = place_of(out[length])
        length += 1
        for argument in range(grammar.arities[place] - 1, -1, -1):
            levels[missing], types[missing] = level + 1, grammar.atoms[place, TAKES + argument]
            missing += 1
    return length


@loop
def ramped_program(
    stream: np.ndarray, grammar: Grammar, least: int, most: int, out: np.ndarray
) -> int:
    """Ramped half-and-half: each rule gets a random depth, and a full or a freely grown tree."""
    rules = len(grammar.sets)
    while True:
        length = 0
        for rule in range(rules):
            depth = least + below(stream, most - least + 1)
            full_to = depth if below(stream, 2) else least
            room = grammar.max_nodes // rules
            length += random_tree(stream, grammar, rule, (full_to, depth), room, out[length:])
        if most == 0 or is_allowed(grammar, out[:length]):
            return length
        most //= 2  # its definitions expand too far, or it keeps too many numbers
        least = min(least, most)


@loop
def is_allowed(grammar: Grammar, program: np.ndarray) -> bool:
    """Whether it is within the limits, also when expanded, and each rule reads only its inputs."""
    if len(program) > grammar.max_nodes:
        return False
    depths, expanded_depths, expanded_sizes = (
        grammar.scratch[0],
        grammar.scratch[1],
        grammar.scratch[2],
    )
    top = kept = 0
    for position in range(len(program) - 1, -1, -1):
        place = place_of(program[position])
        kept += grammar.atoms[place, KEEPS]
        depth, deepest, size = 0, 0, grammar.atoms[place, OWN_NODES]
        for argument in range(grammar.arities[place]):
            top -= 1
            depth = max(depth, depths[top] + 1)
            deepest = max(deepest, expanded_depths[top])
            size += grammar.atoms[place, COPIES + argument] * expanded_sizes[top]
        deepest += grammar.atoms[place, OWN_DEPTH]
        if depth > grammar.max_depth or deepest > MAX_DEPTH or size > MAX_NODES:
            return False
        depths[top], expanded_depths[top], expanded_sizes[top] = depth, deepest, size
        top += 1
    if kept > grammar.max_memory and not _fits_in_memory(grammar, program):
        return False
    total = 0
    for tree in range(top):
        total += expanded_sizes[tree]
    return total <= MAX_NODES and (top == 1 or _reads_only_its_inputs(grammar, program))


@loop
def _fits_in_memory(grammar: Grammar, program: np.ndarray) -> bool:
    """Whether no rule keeps too many numbers, given that its equal branches share theirs."""
    start = 0
    while start < len(program):
        tree, kept = program[start : end_of_branch(grammar.arities, program, start)], 0
        for point in range(len(tree)):
            own = grammar.atoms[place_of(tree[point]), KEEPS]
            if own and not _stands_earlier(tree, point, end_at(grammar, tree, point)):
                kept += own
        if kept > grammar.max_memory:
            return False
        start += len(tree)
    return True


@loop
def _stands_earlier(tree: np.ndarray, start: int, end: int) -> bool:
    """Whether the same nodes also begin before `start`. If so, they are a branch there too."""
    for other in range(start):
        length = 0
        while start + length < end and tree[other + length] == tree[start + length]:
            length += 1
        if start + length == end:
            return True
    return False


@loop
def _reads_only_its_inputs(grammar: Grammar, program: np.ndarray) -> bool:
    start = 0
    for rule in range(len(grammar.sets)):
        end = end_of_branch(grammar.arities, program, start)
        for position in range(start, end):
            if not grammar.sets[rule, VISIBLE, place_of(program[position])]:
                return False
        start = end
    return True


@loop
def rule_at(grammar: Grammar, program: np.ndarray, point: int) -> int:
    """The rule whose tree holds this point."""
    end = 0
    for rule in range(len(grammar.sets) - 1):
        end = end_of_branch(grammar.arities, program, end)
        if point < end:
            return rule
    return len(grammar.sets) - 1


@inline
def end_at(grammar: Grammar, program: np.ndarray, point: int) -> int:
    """Where the branch that begins at the point ends."""
    return end_of_branch(grammar.arities, program, point)


@loop
def append(out: np.ndarray, length: int, nodes: np.ndarray) -> int:
    for position in range(len(nodes)):
        out[length + position] = nodes[position]
    return length + len(nodes)


@loop
def splice(
    grammar: Grammar, program: np.ndarray, point: int, branch: np.ndarray, out: np.ndarray
) -> int:
    """The program with this branch in place of the one at the point."""
    length = append(out, 0, program[:point])
    length = append(out, length, branch)
    return append(out, length, program[end_at(grammar, program, point) :])


@loop
def random_point(stream: np.ndarray, program: np.ndarray, atoms: np.ndarray) -> int:
    """The position of a random node among those that are one of the atoms, or -1 if none is."""
    found = 0
    for node in program:
        found += atoms[place_of(node)]
    wanted = below(stream, found)
    for position in range(len(program)):
        wanted -= atoms[place_of(program[position])]
        if wanted < 0:
            return position
    return -1


@loop
def change_atom(stream: np.ndarray, grammar: Grammar, program: np.ndarray, out: np.ndarray) -> int:
    """The program with one atom changed to another of its signature, if any has another."""
    length = append(out, 0, program)
    point = random_point(stream, program, grammar.sets[0, CHANGEABLE])
    if point >= 0:
        rule = rule_at(grammar, program, point)
        alternatives = grammar.sets[rule, ALTERNATIVES + place_of(program[point])]
        if size_of(alternatives):
            out[point] = random_node(stream, grammar, alternatives)
    return length


@loop
def cut_points(
    stream: np.ndarray, grammar: Grammar, first: np.ndarray, second: np.ndarray
) -> tuple[int, int]:
    """A random point of the first program, and one of its type in the second, or -1."""
    point = below(stream, len(first))
    kind = grammar.atoms[place_of(first[point]), RETURNS]
    return point, random_point(stream, second, grammar.sets[0, OF_TYPE + kind])
