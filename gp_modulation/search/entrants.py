"""Where the archive's new programs come from: a race of children, a fit, or pruning.

Each gives *entrants*: tidy and honest programs with their costs on the fixed replicas, which
compete for the places of one start. None changes anything, so all can go on at once.
"""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.language.algebra import tidy
from gp_modulation.language.forest import Forest
from gp_modulation.language.memory import numbers_kept
from gp_modulation.language.program import Program, atoms_in, is_within_limits, rounded
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.edits import Editor
from gp_modulation.search.fitting import fitted
from gp_modulation.search.grammar import Grammar
from gp_modulation.search.honesty import honest_forms
from gp_modulation.search.origin import above
from gp_modulation.search.population import NO_PARENT, first_generation
from gp_modulation.search.pruning import pruned
from gp_modulation.search.race import HASTY, THOROUGH, Cuts, Race
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.starts import Member, Prices, Start
from gp_modulation.search.units import Units

ARCHIVE_REPLICAS = 16
"""The fixed set, times `task.replicas`."""
_WORTH_ANOTHER_FIT = 0.005
_DIGITS = 4


class Scene(NamedTuple):
    """What all the work of one generation starts from."""

    generation: int
    known: dict[Program, float]
    """The costs of the last generation's programs."""
    lenders: Forest
    """The same programs, which lend small branches."""
    prices: Prices
    units: Units | None


class _Descent(NamedTuple):
    """What a `Member` knows of where it comes from."""

    parents: tuple[int, int] = (NO_PARENT, NO_PARENT)
    fitted: bool = False


class Entrants:
    """Makes those of one search."""

    def __init__(self, settings: SearchSettings, scorer: Scorer) -> None:
        self._settings, self._scorer = settings, scorer
        self._language, self._usable = settings.run_language, settings.usable_atoms
        self._founders, grammar = settings.founders, Grammar.of(settings)
        largest = max([settings.archive.max_nodes, *map(len, self._founders)])
        grammar = grammar._replace(max_nodes=min(grammar.max_nodes, largest))
        self._editor = Editor.of(grammar, self._language)

    def founders(self, scene: Scene) -> list[Member]:
        """The rules of `start_from`."""
        members = self._scored(scene, dict.fromkeys(self._founders, _Descent()))
        if not {member.program for member in members} >= set(self._founders):
            warn_once(
                logging.getLogger(__name__),
                "the cost of a rule in start_from rests on the value of x/0 or log 0, so it enters "
                "only if a small number added to its divisors mends that",
            )
        return members

    def random(
        self, scene: Scene, key: np.uint64, count: int, listed: list[Program]
    ) -> list[Member]:
        """The best of so many random trees, and of the listed programs.

        Half of the trees are negated, so that no sign is preferred. As in the list, half are ten
        times as large as the units say.
        """
        evolution = self._settings.evolution.model_copy(update={"population": count})
        grammar, nobody = self._editor.grammar.for_a_thread(), self._forest([])
        programs = list(first_generation(key, grammar, evolution, nobody)[0])
        if scene.units:
            for slot, child in enumerate(programs):
                units = scene.units.raised(slot // 2 % 2)
                scaled = units.applied(child, self._language, (-1) ** slot)
                programs[slot] = scaled if self._fits(scaled) else child
        children = self._forest(programs + listed)
        parents = np.full(len(children), NO_PARENT)
        slots = self._raced(scene, [], children, parents, HASTY)
        return self._scored(scene, {self._tidied(children[slot]): _Descent() for slot in slots})

    def edited(self, scene: Scene, key: np.uint64, count: int, start: Start) -> list[Member]:
        """The best of so many children of its elites."""
        elites, cuts = start.elites, THOROUGH if start.progress.polishes else HASTY
        editor = self._editor.in_units(scene.units, self._language) if scene.units else self._editor
        pool = self._forest([elite.program for elite in elites]) + scene.lenders
        children, parents = editor.breed(key, pool, scene.prices.of(elites), count)
        found = {}
        for slot in self._raced(scene, elites, children, parents[:, 0], cuts):
            parent, mate = (elites[place] for place in parents[slot])
            found[self._tidied(children[slot])] = _Descent((parent.parents[0], mate.parents[0]))
        return self._scored(scene, found)

    def fitted(self, scene: Scene, elite: Member) -> list[Member]:
        """The elite with better numbers."""
        form, gain = self._fit(scene, elite.program)
        descent = _Descent(elite.parents, gain < _WORTH_ANOTHER_FIT)
        return self._scored(scene, {self._tidied(form): descent})

    def pruned(self, scene: Scene, elite: Member) -> list[Member]:
        """Ever smaller forms of the elite."""
        costs, refit = partial(self._costs_above, scene), partial(self._fit, scene)
        forms = pruned(elite.program, costs, self._tidied, refit)
        return self._scored(scene, dict.fromkeys(forms, _Descent(elite.parents)))

    def idle(self) -> Member:
        """The program that does nothing, for a start that has found no honest one."""
        program = (0.0,) * len(self._language.rules)
        return Member(program, float(self._costs([program])[0]), *_Descent())

    def _fit(self, scene: Scene, program: Program) -> tuple[Program, float]:
        key = derive_key(self._settings.seed, "fit", scene.generation)
        return fitted(program, self._language, self._scorer, key)

    def _raced(
        self, scene: Scene, elites: list[Member], children: Forest, parents: np.ndarray, cuts: Cuts
    ) -> list[int]:
        costs = above(scene.prices.origin, [elite.cost for elite in elites])
        forest = self._forest([elite.program for elite in elites])
        race = Race(forest, costs, children, parents, scene.prices.node_price)
        key = derive_key(self._settings.seed, "replicas", scene.generation)
        return race.finalists(self._scorer, key, cuts)

    def _scored(self, scene: Scene, found: dict[Program, _Descent]) -> list[Member]:
        """The honest ones, with their costs. No known program is scored again."""
        forms = self._honest_forms(
            [one for one in found if one not in scene.known], scene.generation
        )
        forms |= {one: one for one in found if one in scene.known}
        costs = {form: scene.known[form] for form in forms if form in scene.known}
        if new := [form for form in forms if form not in costs]:
            costs |= zip(new, self._costs(new).tolist(), strict=True)
        return [Member(form, costs[form], *found[source]) for form, source in forms.items()]

    def _honest_forms(self, programs: list[Program], index: int) -> dict[Program, Program]:
        """The honest ones and repairs of the others, each as the key to its original."""
        key = derive_key(self._settings.seed, "honest", index)
        forms = honest_forms(programs, self._scorer, self._language, key, self._scorer.replicas)
        return {
            form: source
            for form, source in forms.items()
            if form == source or (self._fits(form) and self._may_become(source, form))
        }

    def _costs(self, programs: list[Program], times: int = ARCHIVE_REPLICAS) -> np.ndarray:
        """On the first of the fixed replicas: so many times `task.replicas`."""
        key = derive_key(self._settings.seed, "archive")
        return self._scorer.costs(self._forest(programs), key, times * self._scorer.replicas)

    def _costs_above(self, scene: Scene, programs: list[Program], times: int) -> np.ndarray:
        return above(scene.prices.origin, self._costs(programs, times))

    def _tidied(self, program: Program) -> Program:
        """Tidied by algebra, unless that brings in an atom or a depth that is not allowed."""
        short = tidy(program, self._language)
        allowed = self._fits(short) and self._may_become(program, short)
        return rounded(short if allowed else program, _DIGITS)

    def _fits(self, program: Program) -> bool:
        grammar = self._editor.grammar
        if len(program) > grammar.max_nodes or not is_within_limits(program, grammar.max_depth):
            return False
        return not grammar.max_memory or numbers_kept(program) <= grammar.max_memory

    def _may_become(self, program: Program, form: Program) -> bool:
        """Whether the form brings in no atom that evolution may not use."""
        return atoms_in(form) <= self._usable | atoms_in(program)

    def _forest(self, programs: Sequence[Program]) -> Forest:
        return Forest.of(programs, self._language)
