"""Takes programs through sessions: on vector lanes, or slowly in float64.

A loss above `worst` counts as `worst`. If a scored loss overflows, all of that session's do.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Input
from gp_modulation.language.compiler import Code, compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.numerics.simd import aligned_zeros
from gp_modulation.parallel.team import Team
from gp_modulation.problems.recorded.kernel import Replay, replay_sessions
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.scoring.batches import deal
from gp_modulation.search.tuning import MOST_NUMBERS
from gp_modulation.tracing.compiler import compile_trace
from gp_modulation.tracing.draws import dealt_rows
from gp_modulation.tracing.graph import Trace
from gp_modulation.tracing.kernel import Workspace
from gp_modulation.tracing.losses import LARGEST_WORST
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.rule_functions import RuleFunction, rule_functions
from gp_modulation.tracing.schedule import LEARNER
from gp_modulation.tracing.scorer import lives_of

_LEARNER_BYTES, _MOST_PROGRAMS = 2**26, 256  # of one thread's batch
_BRIEF_STEPS = 2 * 10**7
"""One worker takes so many in about 0.1 s."""


class Losses(NamedTuple):
    """Of one program, for each scored trial."""

    counted: np.ndarray
    is_clipped: np.ndarray


@lru_cache(256)
def with_personal_inputs(language: Language) -> Language:
    """With an input for each personal number, after all others. Any rule may read them."""
    stem = "theta"
    while any(atom.name.startswith(stem) for atom in language.atoms):
        stem += "_"
    numbers = range(1, MOST_NUMBERS + 1)
    inputs = tuple(Input(f"{stem}{n}", latex=rf"\theta_{{{n}}}") for n in numbers)
    last = list(language.rules)[-1]
    return Language({**language.rules, last: language.rules[last] + inputs}, language.operators)


class Replayer:
    """A *form* is a program that reads `personal_inputs` in the place of its numbers."""

    def __init__(
        self, trace: Trace, language: Language, team: Team, examples: int, worst: float
    ) -> None:
        if team.device != "cpu":
            raise InputError(f"a problem runs on the CPU only, not with --device {team.device}")
        self.trace, self.language, self.team, self.worst = trace, language, team, worst
        self.personal_language = with_personal_inputs(language)
        self.personal_inputs = self.personal_language.inputs[len(language.inputs) :]
        self._examples = examples
        self._compiled = compile_trace(trace, is_wide=examples > trace.float32_life)
        self._lives = lives_of(self._compiled, language, examples, "mean", worst)
        birth, step = ([*dealt_rows(graph.draws), -1][0] for graph in (trace.start, trace.step))
        self._dealt = int(birth), int(step)

    def measuring(self, name: str) -> "Replayer":
        trace = self.trace.measuring(name)
        return Replayer(trace, self.language, self.team, self._examples, LARGEST_WORST)

    def totals(self, forest: Forest, sessions: Sessions, key: np.uint64) -> np.ndarray:
        """The sum of the scored losses, by program and session."""
        code = compile_forest(forest)
        programs = np.arange(len(code.spans))
        numbers = np.empty((len(programs), 0, sessions.size), np.float32)
        totals, _ = self._run(code, forest.language, programs, numbers, sessions, key, False)
        return totals[code.distinct]

    def under_numbers(
        self, form: Program, numbers: np.ndarray, sessions: Sessions, key: np.uint64, whole: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """`numbers` is by try, number and subject. Gives totals by try and session and, if `whole`,
        the loss as the step gave it, by try and entry of the sessions' rows. One not scored is 0.
        """
        code = compile_forest(Forest.of([form], self.personal_language))
        own = np.ascontiguousarray(numbers[:, :, sessions.subjects], np.float32)
        programs = np.zeros(len(numbers), int)
        return self._run(code, self.personal_language, programs, own, sessions, key, whole)

    def of_forms(
        self, forms: Sequence[Program], numbers: np.ndarray, sessions: Sessions, key: np.uint64
    ) -> np.ndarray:
        """The totals, by form and session. `numbers` is by number and subject."""
        code = compile_forest(Forest.of(forms, self.personal_language))
        programs, own = np.arange(len(code.spans)), numbers[:, sessions.subjects].astype(np.float32)
        alike = np.broadcast_to(own, (len(programs), *own.shape))
        totals, _ = self._run(code, self.personal_language, programs, alike, sessions, key, False)
        return totals[code.distinct]

    def _run(
        self,
        code: Code,
        language: Language,
        programs: np.ndarray,
        numbers: np.ndarray,
        sessions: Sessions,
        key: np.uint64,
        whole: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        compiled, team, entries = self._compiled, self.team, len(sessions.rows) * whole
        lives = self._lives._replace(input_registers=len(language.registers))

        def work(hand: np.ndarray) -> list[np.ndarray]:
            space = Workspace.of(compiled, len(language.rules), len(hand), code)
            counted = aligned_zeros(len(space.examples) * lives.lanes).reshape(-1, lives.lanes)
            found: list[np.ndarray] = [
                np.zeros((len(hand), sessions.size)),
                np.zeros((len(hand), entries), np.float32),
            ]
            replay = Replay(
                self._dealt,
                len(self.language.registers),
                np.ascontiguousarray(numbers[hand]),
                counted,
                *found,
            )
            spans, halt = code.spans[programs[hand]], team.halt_flag
            replay_sessions(lives, np.uint64(key), sessions, code.words, spans, replay, space, halt)
            return found

        learner = 4 * lives.lanes * max(1, compiled.rows[LEARNER], compiled.uses)
        most = max(1, min(_MOST_PROGRAMS, _LEARNER_BYTES // learner))
        workers = team.free_workers
        hands = deal(code.effort[programs], workers * math.ceil(len(programs) / (workers * most)))
        steps = len(programs) * len(sessions.rows)
        parts = team.map_arrays(work, hands, brief=steps < _BRIEF_STEPS * len(hands))
        order = np.argsort(np.concatenate(hands))
        totals, losses = (np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True))
        if (has_overflowed := np.isnan(totals)).any():
            trials = np.add.reduceat(sessions.is_scored.astype(int), sessions.starts[:-1])
            totals = np.where(has_overflowed, self.worst * trials, totals)
        return totals, losses

    def counted(self, given: np.ndarray, sessions: Sessions) -> Losses:
        """From the losses as the step gave them."""
        given = np.where(sessions.is_scored, given, 0).astype(float)
        overflows = np.logical_or.reduceat(~(abs(given) <= LARGEST_WORST), sessions.starts[:-1])
        is_clipped = (sessions.by_trial(overflows) | (given > self.worst))[sessions.is_scored]
        return Losses(np.where(is_clipped, self.worst, given[sessions.is_scored]), is_clipped)

    def functions(self, form: Program, numbers: Sequence[np.ndarray]) -> dict[str, RuleFunction]:
        """In float64. Each of the numbers has a value for each session."""
        named = {atom.name: own for atom, own in zip(self.personal_inputs, numbers, strict=False)}
        functions = rule_functions(form, self.trace.rules)
        return {rule: partial(function, **named) for rule, function in functions.items()}

    def in_float64(
        self, functions: Mapping[str, RuleFunction], sessions: Sessions, key: np.uint64
    ) -> np.ndarray:
        """The losses as the step gives them, by entry of the sessions' rows."""
        lengths, losses = sessions.lengths, np.zeros(len(sessions.rows))
        ages = Reference(self.trace, sessions.rows_at).losses(functions, key, 0, sessions.size)
        for lived, own in enumerate(islice(ages, lengths[0])):
            if self.team.halt.reason:
                break
            losses[sessions.starts[:-1][lived < lengths] + lived] = own[lived < lengths]
        return losses
