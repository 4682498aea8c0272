"""Random learners must do under the tracer what they do under NumPy, or be refused.

Each is traced, and its graph is asked for every step of one of NumPy's lives. That is done without
the checks that loading a problem makes, so those can hide no fault here. Compiling is slow, so only
one learner in 100, and any in doubt, is then loaded as a user's is and tried on new lives.
"""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import gp_modulation as gpm
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.rules import read_rule
from gp_modulation.parallel.team import Team
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.following import Follower, OwnLife
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.rule_functions import rule_functions
from gp_modulation.tracing.scorer import TracedScorer
from gp_modulation.tracing.simulation import ages_of, live
from gp_modulation.tracing.tracer import Traces, traces_of
from validation import Claim
from validation._learners import EXAMPLES, learner_source

LEARNERS, ONE_COMPILED_IN = 20_000, 100
AGREES, TIED, REFUSED, DIFFERS = "agrees", "agrees but for rounding", "refused", "differs"

_KEY = np.uint64(7)
_LANGUAGE = Language({"f": (Input("x"), Input("y"))}, named={"delta": "0.3 * (x - y)"})
_PROGRAM = read_rule("0.4 * x - 0.2 * y * y", _LANGUAGE)
_RULES = rule_functions(_PROGRAM, _LANGUAGE.rules)


def learner(seed: int) -> gpm.Problem:
    names: dict[str, Any] = {}
    exec(compile(learner_source(seed), f"learner_{seed}.py", "exec"), names)
    return names["Learner"]()


def _graph_agrees(problem: gpm.Problem, traces: Traces) -> bool:
    """If birth agrees, and each step from NumPy's own state, then so does the whole life.

    Where NumPy raises an error, the graph's life must fail.
    """
    columns = []
    with suppress(ArithmeticError, IndexError, TypeError, ValueError):
        for state, loss, _ in itertools.islice(ages_of(problem, _RULES, _KEY, 0), EXAMPLES + 1):
            flat = np.concatenate([state[key] for (key,) in traces.paths], axis=None, dtype=float)
            columns.append([*flat, *[0] * traces.may_fail, loss])
    own, reference, lived = np.transpose(columns), Reference(traces.trace), len(columns) - 1
    found = reference.steps(own[:-1], np.arange(1, lived + 2), _RULES, _KEY, 0)
    pairs = (reference.birth(_KEY, 0, 1), own[:-1, :1]), (found[:, :-1], own[:, 1:])
    ends_alike = lived == EXAMPLES or (traces.may_fail and np.isnan(found[-2:, -1]).all())
    return ends_alike and all(np.allclose(*pair, 1e-8, 1e-8, equal_nan=True) for pair in pairs)


def _compiled_agrees(problem: gpm.Problem) -> bool:
    """Raises `InputError` if it is refused. Rounding may tip a comparison in one life in six."""
    task = {"examples": EXAMPLES, "replicas": 1, "objective": "mean", "worst": problem.worst}
    trace = checked_trace(problem, _LANGUAGE)
    scorer = TracedScorer(trace, _LANGUAGE, Team(1), baseline=None, **task)

    def agrees(key: np.uint64) -> bool:
        cost = scorer.scores([_PROGRAM], key, 1)[0].cost
        try:
            losses = live(problem, _RULES, key).losses
        except (ArithmeticError, IndexError, ValueError):
            return scorer.scores([_PROGRAM], key, 1)[0].curve[-1] == problem.worst
        return bool(abs(cost / np.fmin(losses, problem.worst).mean() - 1) < 2e-3)

    return sum(map(agrees, np.arange(6, dtype=np.uint64))) >= 5


def _differs_only_by_rounding(problem: gpm.Problem, traces: Traces) -> bool:
    """As where two numbers are equal but for their last digits, and are then compared."""
    try:
        for key in (_KEY, *np.arange(6, dtype=np.uint64)):
            OwnLife(Follower(problem, traces, key), _RULES, 0).follow(EXAMPLES)
    except gpm.InputError:
        return False
    return True


def verdict(seed: int) -> str:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            problem = learner(seed)
            traces = traces_of(problem)
            agrees = _graph_agrees(problem, traces)
            if not agrees or seed % ONE_COMPILED_IN == 0:
                agrees &= _compiled_agrees(problem)
        except gpm.InputError:
            return REFUSED
        return AGREES if agrees else TIED if _differs_only_by_rounding(problem, traces) else DIFFERS


def verdicts(seeds: Iterable[int]) -> dict[int, str]:
    return {seed: verdict(seed) for seed in seeds}


def claims(work: Path) -> Iterator[Claim]:
    found = verdicts(range(LEARNERS))
    counts, differing = Counter(found.values()), [s for s in found if found[s] == DIFFERS]
    ours = f"{len(differing)}" + f", as with the seeds {differing[:5]}" * bool(differing)
    yield "learners that trace and differ from NumPy", f"0 of {LEARNERS:,}", ours, not differing
    ours = f"{counts[AGREES]:,}; {counts[TIED]} but for rounding; {counts[REFUSED]:,} refused"
    yield "learners that agree with NumPy", "at least 90%", ours, counts[AGREES] >= 0.9 * LEARNERS
