"""Rules that hold beyond their training, and the check that catches those that live on rounding.

The `robust` configuration was tuned on seeds 1 to 3.
"""

from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import NAMED_RULES, perceptron_rule
from gp_modulation.perceptron.task import Task
from validation import Claim
from validation._studies import study
from validation.limit import winners

SEEDS = range(301, 306)
KEY = derive_key(0, "validation")
AIM = 0.02
TARGETS = {
    Task(label_noise=0.1, examples=100, replicas=65_536): 0.03,
    Task(label_noise=0.1, examples=1000, replicas=32_768): 0.08,
    Task(label_noise=0.1, dimension=50, examples=4500, replicas=4096): 0.08,
}
KNOWN_MISSES = {"  the aim at N = 11, 1,000 examples"}
NOISES = [0.0, 0.1, 0.2]
UNKNOWN_NOISE = {"mixture.label_noise": NOISES, "evolution.generations": 400}
HALF_A_PERCENT = 0.0114
"""Added to the optimal F, this raises its cost by 0.5%."""


def _recommended(run: gpm.Run) -> Program:
    """With its configuration's own atoms written out."""
    return perceptron_rule(gpm.render(run, "lisp"))


def _gaps(programs: list[Program], task: Task) -> list[float]:
    return [score.gap for score in Evaluator(task, Team()).scores(programs, KEY, task.replicas)]


def _listed(gaps: list[float]) -> str:
    return ", ".join(f"{gap:.2%}" for gap in gaps)


def _targets(programs: list[Program]) -> Iterator[Claim]:
    for task, target in TARGETS.items():
        gaps, where = _gaps(programs, task), f"N = {task.dimension}, {task.examples:,} examples"
        yield f"gaps at {where}", f"all under {target:.0%}", _listed(gaps), max(gaps) < target
        within = sum(gap < AIM for gap in gaps)
        yield (
            f"  the aim at {where}",
            f"all under {AIM:.0%}",
            f"{within} of {len(gaps)}",
            max(gaps) < AIM,
        )


def _unknown_noise(work: Path, specialist: Program) -> Iterator[Claim]:
    """Beside a rule that was evolved for a noise of 0.1 alone."""
    (run,) = study(work / "unknown-noise", "robust", SEEDS[:1], UNKNOWN_NOISE)
    for examples in (100, 1000):
        tasks = (Task(examples=examples, label_noise=noise, replicas=16_384) for noise in NOISES)
        mixed, single = zip(
            *(_gaps([_recommended(run), specialist], t) for t in tasks), strict=True
        )
        claim = f"the worst gap over unknown noise, at {examples:,} examples"
        yield claim, f"under {_listed(single)}", _listed(mixed), max(mixed) < max(single)


def _float64_check() -> Iterator[Claim]:
    evaluator, keys = Evaluator(Task(), Team()), [derive_key(seed, "check") for seed in range(100)]
    hidden = f"{HALF_A_PERCENT} * step((1e9 + abs(h)) - 1e9)"
    cheat = perceptron_rule(f"{NAMED_RULES['variational']} + {hidden}")
    caught = sum(not evaluator.confirms(cheat, key, 1024) for key in keys)
    yield (
        "a gain of 0.5% from rounding is caught",
        "on 100 of 100 seeds",
        str(caught),
        caught == 100,
    )
    honest = [*map(perceptron_rule, NAMED_RULES), *winners()]
    verdicts = [evaluator.confirms(rule, key, 1024) for rule in honest for key in keys[:10]]
    claim = "named and evolved rules are confirmed, on 10 seeds"
    yield claim, f"{len(verdicts)} times", str(sum(verdicts)), all(verdicts)


def claims(work: Path) -> Iterator[Claim]:
    yield from _float64_check()
    programs = list(map(_recommended, study(work / "robust", "robust", SEEDS)))
    yield from _targets(programs)
    yield from _unknown_noise(work, programs[0])
