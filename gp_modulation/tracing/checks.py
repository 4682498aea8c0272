"""Traces a problem, and checks that what is compiled is what the user wrote.

The user's own code is taken through whole lives, under a known program, the best learner that a
brief search finds, and a probe. `following.py` compares each step with the graph, and a difference
there is refused. Here the losses are compared with those of the compiled code. If float32 gives
others, the trace is marked to be compiled in float64. A chaotic learner only loses speed by that.
"""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.objective import age_weights
from gp_modulation.scoring.sums import BLOCK, CURVE
from gp_modulation.tracing.following import Follower, OwnLife, in_float32
from gp_modulation.tracing.frozen import repeatable_traces, require_same_trace
from gp_modulation.tracing.graph import RULE, Trace
from gp_modulation.tracing.guards import needs_float64
from gp_modulation.tracing.limits import rehearse
from gp_modulation.tracing.mistakes import Mistake, first_line, mistake, return_line
from gp_modulation.tracing.problem import LARGEST_WORST, Problem
from gp_modulation.tracing.reference import counted, least_loss, rule_functions
from gp_modulation.tracing.scorer import TracedScorer
from gp_modulation.tracing.split import split
from gp_modulation.tracing.tracer import Traces
from gp_modulation.tracing.trials import best_learner, probe

_KEY = derive_key(0, "trial")
_TOLERANCE = 1e-3
"""The share of a life's cost by which float32 may be off."""
_FEWEST_AGES, _MOST_AGES, _MOST_LINES = 200, 3000, 10**7
"""How far the code is followed under each program. The first life that is wanted is followed whole,
under the best learner. A longer one that cannot be is crossed in leaps, and compiled in float64."""
_COMPILED_WORK = 3 * 10**8
"""In instructions, of one look at many compiled lives."""
_SLOW_CHECK = 20_000  # ages

log = logging.getLogger(__name__)


def checked_trace(
    problem: Problem, language: Language | None = None, lives: Sequence[int] = ()
) -> Trace:
    """Raises `InputError`, with the user's line. The language names the known programs.

    `lives` are the lengths of life that the trace is wanted for, from the shortest up. Only the
    first must work, and by default that is the problem's own.
    """
    lines = rehearse(problem)
    traces = repeatable_traces(problem)
    _check_rules_matter(problem, traces.trace)
    with redirect_stdout(io.StringIO()), np.errstate(all="ignore"):  # it has printed often enough
        most_ages = min(_MOST_AGES, _MOST_LINES // max(1, lines))
        trial = _Trial(problem, traces, language or _plain_language(problem), most_ages)
        try:
            return trial.checked(lives or [problem.examples])
        except Mistake:
            require_same_trace(problem, traces)  # which may know the cause better
            raise


def _plain_language(problem: Problem) -> Language:
    atoms = {name: Input(name) for names in problem.rules.values() for name in names}
    return Language({rule: tuple(atoms[n] for n in names) for rule, names in problem.rules.items()})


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

    def __init__(
        self, problem: Problem, traces: Traces, language: Language, most_ages: int
    ) -> None:
        self._problem, self._language, self._most_ages = problem, language, most_ages
        self._follower, self._trace = Follower(problem, traces, _KEY), traces.trace
        self._known = [read_rule(name, language) for name in language.named]
        self._lives: dict[tuple[Program, int], OwnLife] = {}
        if needs_float64(self._trace.start) or needs_float64(self._trace.step):
            self._trace = replace(self._trace, float32_life=0)

    def checked(self, lives: Sequence[int]) -> Trace:
        examples, brief = lives[0], min(lives[0], self._most_ages)
        if examples > _SLOW_CHECK:
            log.info(f"Checking the problem's code over a life of {examples:,} examples.")
        guesses = min(max(_COMPILED_WORK // (BLOCK * self._work(brief)), 4), 200)
        scorer = self._scorer(brief, self._problem.worst)
        learner = best_learner(scorer, self._known, guesses, _KEY)
        programs = dict.fromkeys([*self._known[:1], probe(self._language)], brief)
        programs[learner] = examples
        self._check_losses(brief)

        for program, ages in programs.items():
            if not self._try(program, ages, fewest=-(-_FEWEST_AGES // ages), shorter=0):
                self._check_rounded_rules(program, ages)
        self._check_failures(list(programs))

        for shorter, longer in zip(lives, lives[1:], strict=False):
            failures = self._failures()
            self._try(learner, longer, fewest=int(longer <= self._most_ages), shorter=shorter)
            if longer > self._most_ages:
                self._leap(learner, longer)
            if self._failures() > failures:
                return replace(self._trace, longest_life=shorter)
        return self._trace

    def _work(self, examples: int) -> int:
        return self._trace.start.instructions + examples * (self._trace.step.instructions + 50)

    def _scorer(self, examples: int, worst: float) -> TracedScorer:
        task = {"examples": examples, "replicas": BLOCK, "objective": "mean", "worst": worst}
        return TracedScorer(self._trace, self._language, Team(1), baseline=None, **task)  # type: ignore[arg-type]

    def _life(self, program: Program, replica: int, examples: int) -> OwnLife:
        if (program, replica) not in self._lives:
            functions = rule_functions(program, self._language.rules)
            self._lives[program, replica] = OwnLife(self._follower, functions, replica)
        self._lives[program, replica].follow(examples)
        return self._lives[program, replica]

    def _leap(self, program: Program, examples: int) -> None:
        functions = rule_functions(program, self._language.rules)
        leap = -(-examples // _FEWEST_AGES) | 1  # so as to meet odd and even ages
        OwnLife(self._follower, functions, 0, leap).follow(examples // leap)

    def _try(self, program: Program, examples: int, fewest: int, shorter: int) -> bool:
        """Whether the compiled code agrees with at least so many lives, if need be in float64.

        float32 is then kept only for the shorter life, as it is if no life at all can be followed.
        """
        agrees = all(list(self._comparisons(program, examples, fewest)))
        if examples > self._trace.float32_life or (agrees and fewest):
            return agrees
        self._trace = replace(self._trace, float32_life=shorter)
        return agrees or all(list(self._comparisons(program, examples, fewest)))

    def _comparisons(self, program: Program, examples: int, fewest: int) -> Iterator[bool]:
        """Of the first lives, and of one among many others whose compiled code breaks down."""
        scorer, worst = self._scorer(examples, LARGEST_WORST), self._problem.worst
        many = min(max(_COMPILED_WORK // self._work(examples), 1), 1024)
        (costs,) = scorer.single_costs([program], _KEY, 0, many)
        broken = np.flatnonzero(abs(costs) * examples > LARGEST_WORST / 2)
        for replica in dict.fromkeys([*range(fewest), *broken[:1].tolist()]):
            fast = scorer.sums(scorer.forest([program]), _KEY, 1, replica, curves=True)[0, CURVE:]
            is_broken = abs(fast) > LARGEST_WORST / 2
            ages = examples if replica < fewest else int(is_broken.argmax()) + 1
            losses = self._life(program, replica, ages).losses[:ages]
            own = counted(np.append(losses, [np.nan] * (ages - len(losses))), worst)
            errors = abs(counted(fast[:ages], worst) - own)
            weights = age_weights(self._problem.objective, ages)
            is_close = errors @ weights <= _TOLERANCE * (abs(own) @ weights)
            yield bool(is_close and not errors[is_broken[:ages]].any())

    def _failures(self) -> int:
        return sum(life.failure is not None for life in self._lives.values())

    def _check_failures(self, programs: list[Program]) -> None:
        """A guess may ask for what cannot be, such as a negative spread. Its life then just fails."""
        always = all(self._lives[program, 0].failure for program in programs)
        for (program, _), life in self._lives.items():
            if life.failure and (always or life.failure.is_of_index or program in self._known):
                raise life.failure.mistake

    def _check_rounded_rules(self, program: Program, examples: int) -> None:
        """Where even float64 differs, that is chaos, unless most steps feel the rules' float32."""
        functions = rule_functions(program, self._language.rules)
        life, live = OwnLife(self._follower, functions, 0), self._follower.live
        for stretch in life.stretches(min(examples, _FEWEST_AGES)):
            after = stretch.after[live]
            changes = abs(after[:-1] - stretch.before[live[:-1]]).mean(axis=1)
            usual = np.append(changes, np.median(abs(after[-1])) + min(self._problem.worst, 1) / 10)
            errors = abs(life.from_graph(stretch, in_float32(functions))[live] - after)
            is_off = ~(errors <= 0.01 * usual[:, None] + 1e-5 * abs(after)) & np.isfinite(after)
            is_off &= np.isfinite(usual)[:, None] & self._follower.is_sane(stretch.before)
            if is_off.any(axis=0).mean() > 0.5:
                raise mistake(
                    self._follower.traces.first_call,
                    "a rule computes in float32, with 7 digits and up to 3e38, and this needs more. "
                    "Give it differences and ratios, such as the time since the last event",
                )

    def _check_losses(self, examples: int) -> None:
        zeros = (0.0,) * len(self._language.rules)
        losses = np.array(self._life(next(iter(self._known), zeros), 0, examples).losses)
        for age in np.flatnonzero(losses < least_loss(self._problem.worst)):
            program = "the first known program" if self._known else "every rule 0"
            raise mistake(
                return_line(self._problem.step),
                f"with {program}, the loss is {losses[age]:.4g} at age {age + 1}. A loss may not be "
                "negative: subtract the least that it can be, as in best_reward - reward",
            )
