"""Traces a problem, and checks that what is compiled is what the user wrote.

The user's own code is taken through whole lives, under a known program, the best learner that a
brief search finds, and a probe. `following.py` compares each step with the graph, and a difference
there is refused. Here the losses are compared with those of the compiled code. If float32 gives
others, the trace is marked to be compiled in float64. A chaotic learner only loses speed by that.
A program that remembers lives twice: as it is for the losses, and forgetfully for the steps.

The longer lives on which a run's rule is tried would take too long to follow. So they are always
compiled in float64, and the code is compared with the graph at a sample of their ages.
"""

import io
import logging
import math
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS, numbers_kept
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.sums import BLOCK, CURVE
from gp_modulation.scoring.task import age_weights
from gp_modulation.tracing.following import Follower, OwnLife
from gp_modulation.tracing.frozen import repeatable_traces, require_same_trace
from gp_modulation.tracing.graph import RULE, Trace
from gp_modulation.tracing.guards import needs_float64
from gp_modulation.tracing.limits import rehearse
from gp_modulation.tracing.losses import LARGEST_WORST, counted
from gp_modulation.tracing.mistakes import Mistake, first_line, mistake
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.rule_functions import Functions, forgetful, in_float32, rule_functions
from gp_modulation.tracing.scorer import TracedScorer
from gp_modulation.tracing.split import split
from gp_modulation.tracing.tracer import Traces
from gp_modulation.tracing.trials import best_learner, probe

_KEY = derive_key(0, "trial")
_TOLERANCE = 1e-3
"""The share of a life's cost by which float32 may be off."""
_FEWEST_AGES, _MOST_AGES, _LEAPS = 200, 10_000, 300
"""How far the code is followed under each program. The best learner's life is followed whole."""
_COMPILED_WORK = 3 * 10**8
"""In instructions, of one look at many compiled lives."""
_MOST_COMPILED_LIVES, _FEWEST_GUESSES, _MOST_GUESSES = 1024, 4, 200

log = logging.getLogger(__name__)


def checked_trace(
    problem: Problem, language: Language | None = None, lives: Sequence[int] = ()
) -> Trace:
    """Raises `InputError`, with the user's line. The language names the known programs.

    `lives` are the lengths of life that the trace is wanted for, from the shortest up. Only the
    first must work, and by default that is the problem's own.
    """
    lives = lives or [problem.examples]
    rehearse(problem)
    traces = repeatable_traces(problem)
    _check_rules_matter(problem, traces.trace)
    if lives[0] > _MOST_AGES:
        log.info(f"Checking the problem's code over a life of {lives[0]:,} examples.")
    with redirect_stdout(io.StringIO()), np.errstate(all="ignore"):  # it has printed often enough
        trial = _Trial(problem, traces, language or _plain_language(problem))
        try:
            trial.check_life(lives[0])
            trial.check_longer_lives(lives)
        except Mistake:
            require_same_trace(problem, traces)  # which may know the cause better
            raise
    return trial.trace


def _plain_language(problem: Problem) -> Language:
    atoms = {name: Input(name) for names in problem.rules.values() for name in names}
    shown = {rule: tuple(atoms[n] for n in names) for rule, names in problem.rules.items()}
    return Language(shown, PROBLEM_OPERATORS)


def _check_rules_matter(problem: Problem, trace: Trace) -> None:
    live = split(trace.step).live
    called = {trace.step.details[node] for node in trace.step.of_kind(RULE) if node in live}
    for place, (name, inputs) in enumerate(trace.rules.items()):
        if place not in called:
            call = f"rule.{name}({', '.join(f'{one}=…' for one in inputs)})"
            raise mistake(
                first_line(problem.step),
                f"the rule {name} is never called, or its value never reaches a loss. "
                f"Use {call} in the step, or take it out of `rules`",
            )


class _Trial:
    """Finds out for which lives a trace is sound, and in which precision."""

    def __init__(self, problem: Problem, traces: Traces, language: Language) -> None:
        self._problem, self._language = problem, language
        self._follower, self.trace = Follower(problem, traces, _KEY), traces.trace
        self._known = [read_rule(name, language) for name in language.named]
        self._learner = self._probe = probe(language)
        self._lives: dict[tuple[Program, int], OwnLife] = {}
        if needs_float64(self.trace.start) or needs_float64(self.trace.step):
            self.trace = replace(self.trace, float32_life=0)

    def check_life(self, examples: int) -> None:
        brief = min(examples, _MOST_AGES)
        guesses = min(max(self._affordable(brief) // BLOCK, _FEWEST_GUESSES), _MOST_GUESSES)
        scorer = self._scorer(self.trace, brief, self._problem.worst)
        self._learner = best_learner(scorer, self._known, guesses, _KEY)
        programs = dict.fromkeys([*self._known[:1], self._probe], brief) | {self._learner: examples}
        for program, ages in programs.items():
            if self.trace.float32_life and not self._agrees(program, ages):
                self.trace = replace(self.trace, float32_life=0)
            if not self.trace.float32_life and not self._agrees(program, ages):
                self._check_rounded_rules(program, ages)
        self._check_failures(list(programs))

    def check_longer_lives(self, lives: Sequence[int]) -> None:
        if len(lives) > 1:
            self.trace = replace(self.trace, float32_life=min(self.trace.float32_life, lives[0]))
        for shorter, longer in pairwise(lives):
            if self._may_fail_within(longer):
                self.trace = replace(self.trace, longest_life=shorter)
                break
        longest = min(lives[-1], self.trace.longest_life)
        if longest > min(lives[0], _MOST_AGES):
            leap = longest // _LEAPS | 1  # so as to meet odd and even ages
            OwnLife(self._follower, self._functions(self._probe), 0, leap).follow(longest // leap)

    def _may_fail_within(self, examples: int) -> bool:
        """It compiles the graph with the mark of failure for its loss, which needs little of it."""
        if not self._follower.traces.may_fail:
            return False
        step = self.trace.step
        marking = replace(step, outputs=np.append(step.outputs[:-1], step.outputs[-2]))
        scorer = self._scorer(replace(self.trace, step=marking), examples, worst=1.0)
        return bool(self._many_costs(scorer, self._learner).any())

    def _many_costs(self, scorer: TracedScorer, program: Program) -> np.ndarray:
        replicas = min(self._affordable(scorer.examples), _MOST_COMPILED_LIVES)
        return scorer.single_costs([program], _KEY, 0, replicas)[0]

    def _affordable(self, examples: int) -> int:
        """How many compiled lives."""
        work = self.trace.start.instructions + examples * (self.trace.step.instructions + 50)
        return max(1, _COMPILED_WORK // work)

    def _scorer(self, trace: Trace, examples: int, worst: float) -> TracedScorer:
        task: Any = {"examples": examples, "replicas": BLOCK, "objective": "mean", "worst": worst}
        return TracedScorer(trace, self._language, Team(1), baseline=None, **task)

    def _functions(self, program: Program) -> Functions:
        return rule_functions(program, self._language.rules)

    def _own_losses(self, program: Program, replica: int, examples: int) -> np.ndarray:
        """NaN once the life has failed."""
        functions, has_memory = self._functions(program), bool(numbers_kept(program))
        if not (life := self._lives.get((program, replica))):
            life = self._lives[program, replica] = OwnLife(self._follower, functions, replica)
            if has_memory:
                OwnLife(self._follower, forgetful(functions), replica).follow(examples)
        if has_memory:
            life.go_on(examples)
        else:
            life.follow(examples)
        return np.append(life.losses, [np.nan] * examples)[:examples]

    def _agrees(self, program: Program, examples: int) -> bool:
        """In the first lives, and in one among many others whose compiled code breaks down."""
        scorer = self._scorer(self.trace, examples, LARGEST_WORST)
        costs = self._many_costs(scorer, program)
        broken = np.flatnonzero(abs(costs) * examples > LARGEST_WORST / 2)
        replicas = {*range(math.ceil(_FEWEST_AGES / examples)), *broken[:1].tolist()}
        differing = [one for one in sorted(replicas) if not self._life_agrees(scorer, program, one)]
        return not differing

    def _life_agrees(self, scorer: TracedScorer, program: Program, replica: int) -> bool:
        fast = scorer.sums(scorer.forest([program]), _KEY, 1, replica, curves=True)[0, CURVE:]
        own = counted(self._own_losses(program, replica, len(fast)), self._problem.worst)
        errors = abs(counted(fast, self._problem.worst) - own)
        weights = age_weights(self._problem.objective, len(fast))
        is_close = errors @ weights <= _TOLERANCE * (abs(own) @ weights)
        return bool(is_close and not errors[abs(fast) > LARGEST_WORST / 2].any())

    def _check_failures(self, programs: list[Program]) -> None:
        """A guess may ask for a negative spread or the like. That is no fault of the problem."""
        always = all(self._lives[program, 0].failure for program in programs)
        for (program, _), life in self._lives.items():
            if life.failure and (always or life.failure.is_of_index or program in self._known):
                raise life.failure.mistake

    def _check_rounded_rules(self, program: Program, examples: int) -> None:
        """Where even float64 differs, that is chaos, unless most steps feel the rules' float32."""
        functions = forgetful(self._functions(program))
        life, live = OwnLife(self._follower, functions, 0), self._follower.live
        for stretch in life.stretches(min(examples, _FEWEST_AGES)):
            after = stretch.after[live]
            changes = abs(after[:-1] - stretch.before[live[:-1]]).mean(axis=1)
            usual = np.append(
                changes, np.median(abs(after[-1])) + min(abs(self._problem.worst), 1) / 10
            )
            errors = abs(life.from_graph(stretch, in_float32(functions))[live] - after)
            is_off = ~(errors <= 0.01 * usual[:, None] + 1e-5 * abs(after)) & np.isfinite(after)
            is_off &= np.isfinite(usual)[:, None] & self._follower.is_sane(stretch.before)
            if is_off.any(axis=0).mean() > 0.5:
                raise mistake(
                    self._follower.traces.first_call,
                    "a rule computes in float32, with 7 digits and up to 3e38, and this needs "
                    "more. Give it differences and ratios, such as the time since an event",
                )
