"""A search that knows about personal numbers. It goes on from where the usual one has ended.

To fit every child to every subject would take hundreds of times as long as to score it. So a child
first *inherits* its parent's personal numbers, and only the few that then do best are fitted anew.
An edit may also help some subjects and harm others, as a new personal number would. So the children
are ranked a second time, as if each subject could take either the child or the parent.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from gp_modulation.common.callers import tell_progress
from gp_modulation.language.algebra import tidy
from gp_modulation.language.atoms import Atom
from gp_modulation.language.forest import Forest
from gp_modulation.language.memory import numbers_kept
from gp_modulation.language.program import Program, atoms_in, expand, numbers, rounded, spliced
from gp_modulation.numerics.streams import derive_key
from gp_modulation.problems.recorded.judge import DIGITS, Judge
from gp_modulation.problems.recorded.scorer import KEY
from gp_modulation.problems.recorded.settings import RecordedSettings
from gp_modulation.search.edits import Editor
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.honesty import honest
from gp_modulation.search.sizes import front
from gp_modulation.search.tuning import MOST_NUMBERS, tunable, with_rates

_CHILDREN, _FITTED = 400, 3  # in a round; the second for each of the two rankings
_LOG_2 = 0.693


def refined(
    finalists: Mapping[Program, Program], settings: RecordedSettings, judge: Judge
) -> dict[Program, Program]:
    """The front of the finalists and their descendants, with a typical subject's numbers.

    Each is the key to its member of the archive."""
    refiner, members = _Refiner(settings, judge), dict(finalists)
    costs, turns = {program: judge.cost(program) for program in members}, Counter[Program]()
    best = min(costs, key=costs.__getitem__)
    price = settings.archive.node_price * (judge.scale_of(best) or abs(costs[best]))
    for count in range(settings.final.personal_rounds):
        tell_progress(f"round {count + 1} of the search with personal numbers")
        # A parent that has had its turn must be so much better to get another.
        parent = min(costs, key=lambda one: costs[one] + price * (len(one) + 4 * turns[one]))
        turns[parent] += 1
        key = derive_key(settings.seed, "personal", count)
        for child in refiner.hopeful_children(parent, list(costs), price, key):
            if child not in costs:
                costs[child], members[child] = judge.cost(child), members[parent]
    programs = list(costs)
    kept = (programs[place] for place in front(map(len, programs), costs.values()))
    return {judge.typical(program): members[program] for program in kept}


class _Refiner:
    """Breeds and ranks children."""

    def __init__(self, settings: RecordedSettings, judge: Judge) -> None:
        self._judge, self._language, self._usable = (
            judge,
            settings.run_language,
            settings.usable_atoms,
        )
        self._grammar = Grammar.of(settings)
        most = min(self._grammar.max_nodes, settings.archive.max_nodes)
        self._editor = Editor.of(self._grammar._replace(max_nodes=most), self._language)

    def hopeful_children(
        self, parent: Program, lenders: list[Program], price: float, key: np.uint64
    ) -> list[Program]:
        """Their numbers are a typical subject's."""
        judge, personal = self._judge, self._judge.personal(parent)
        inputs, replayer = judge.replayer.personal_inputs, judge.replayer
        # A child's number is known for an inherited one by its value, so no two may be equal.
        centres = judge.typical_numbers(parent) * (1 + 1e-6 * np.arange(len(personal.numbers)))
        inherited = dict(zip(centres.tolist(), inputs, strict=False))
        centred = judge.with_numbers(parent, centres)
        if len(centred) > self._editor.grammar.max_nodes:
            return []
        pool = Forest.of([centred, *lenders], self._language)
        children = list(dict.fromkeys(self._editor.breed(key, pool, np.zeros(1), _CHILDREN)[0]))
        as_inputs: Any = {number: (atom,) for number, atom in inherited.items()}
        forms = [spliced(expand(child), as_inputs) for child in [centred, *children]]
        totals = replayer.of_forms(forms, personal.numbers, judge.sessions, KEY)
        own, *others = (np.bincount(judge.sessions.subjects, row) for row in totals)

        gains = (own - np.array(others)) / personal.temperature
        halves = gains / 2
        if_free_to_choose = halves + np.sqrt(halves * halves + _LOG_2 * _LOG_2) - _LOG_2
        sizes = np.array(list(map(len, children))) - len(centred)
        charges = price * sizes * judge.sessions.trials / personal.temperature
        has_new_number = np.array([any(numbers(form)) for form in forms[1:]])
        rankings = (
            np.cumsum(gains, axis=1)[:, -1] - charges,
            np.where(has_new_number, np.cumsum(if_free_to_choose, axis=1)[:, -1], -np.inf)
            - charges,
        )
        chosen = [self._best_few(children, ranking) for ranking in rankings]
        found = list(dict.fromkeys([*chosen[0], *chosen[1]]))
        return honest(found, judge, self._language, key, judge.replicas)

    def _best_few(self, children: list[Program], merits: np.ndarray) -> list[Program]:
        """Of different shapes, since a fit would undo any difference in their numbers."""
        shapes: dict[tuple, Program] = {}
        for place in np.argsort(-merits, kind="stable").tolist():
            child = rounded(self._tidied(children[place]), DIGITS)
            if len(tunable(with_rates(expand(child)))) <= MOST_NUMBERS:
                shapes.setdefault(tuple(isinstance(node, Atom) and node for node in child), child)
            if len(shapes) == _FITTED:
                break
        return list(shapes.values())

    def _tidied(self, program: Program) -> Program:
        short = tidy(program, self._language)
        is_allowed = atoms_in(short) <= self._usable | atoms_in(program)
        keeps_no_more = numbers_kept(short) <= numbers_kept(program)
        return short if is_allowed and keeps_no_more and len(short) <= len(program) else program
