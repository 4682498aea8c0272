"""The archive scheme's targets, what its parts add, and what it finds in other environments.

The scheme was tuned on seeds 1 to 15 and 101 to 110, and on the plain task alone.
"""

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

from gp_modulation.analysis.transfer import recovery
from gp_modulation.evolution.population import Population
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import lisp
from gp_modulation.language.program import Program
from gp_modulation.language.rules import read_rule
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.team import Team
from gp_modulation.subjects import best_program
from validation import Claim
from validation._studies import study

SEEDS = range(201, 216)
SHORT_RUN = 200
PARTS = {
    "Newton steps": {"archive.fits": 0},
    "pruning": {"archive.prune": False},
    "new starts": {"archive.patience": 0},
}
HASTY_END = {f"final.{use}_replicas": 64 for use in ("choose", "check", "report")}
ENVIRONMENTS = ("field-noise", "drift", "switch", "committee")
KEY = derive_key(0, "validation")


def _gaps(programs: list[str], task: Task, replicas: int = 16_384) -> list[float]:
    scores = Evaluator(task, Team()).scores(list(map(parse_program, programs)), KEY, replicas)
    return [score.gap for score in scores]


def _count(claim: str, gaps: list[float], limit: float, wanted: int) -> Claim:
    count = sum(gap <= limit for gap in gaps)
    ours = f"{count} of {len(gaps)}; median {statistics.median(gaps):.2%}, worst {max(gaps):.2%}"
    return claim, f"{wanted} of {len(gaps)}", ours, count >= wanted


def _steps_to_one_percent(run: RunDirectory) -> float:
    """When the search's best first came within 1%, on replicas that it never saw."""
    firsts = {}
    for record in run.history():
        firsts.setdefault(record["best_program"], record["learning_steps"])
    for program, steps in firsts.items():
        if _gaps([program], Task(), 1024)[0] <= 0.03 and _gaps([program], Task())[0] <= 0.01:
            return steps
    return math.inf


def _early_gaps(runs: list[RunDirectory]) -> tuple[float, float]:
    """The mean gaps of the best rule, and of the best of at most 30 nodes, after a short run."""
    best, short = [], []
    for run in runs:
        members = Population.unpack(run.population(SHORT_RUN - 1))
        ranked = [members.forest[slot] for slot in members.ranking()]
        best.append(lisp(ranked[0]))
        short.append(lisp(next(program for program in ranked if len(program) <= 30)))
    return statistics.mean(_gaps(best, Task())), statistics.mean(_gaps(short, Task()))


def _perseveration(name: str, program: Program) -> Claim:
    """Mean errors over the life with the second teacher."""
    scores = recovery(program, Task(), KEY, Team()).scores
    errors = {rule: score.curve[100:].mean() for rule, score in scores.items()}
    ours = ", ".join(f"{rule} {error:.3f}" for rule, error in errors.items())
    holds = errors["without performance"] > errors["intact"]
    return f"after a switch, {name} perseveres", "more without performance", ours, holds


def claims(work: Path) -> Iterator[Claim]:
    runs = study(work / "archive", "archive", SEEDS)
    results = [run.result() for run in runs]
    yield _count("runs within 0.5% of the bound", [r["gap"] for r in results], 0.005, 15)
    short = [min(row["gap"] for row in r["front"] if row["size"] <= 30) for r in results]
    yield _count("runs with a rule of at most 30 nodes within 1%", short, 0.01, 10)
    steps = statistics.median(map(_steps_to_one_percent, runs))
    yield "median learning steps to get within 1%", "at most 1e9", f"{steps:.2g}", steps <= 1e9

    noisy = [run.result()["gap"] for run in study(work / "label-noise", "label-noise", SEEDS)]
    yield _count("label noise 0.1: runs within 1% of its bound", noisy, 0.01, 14)

    for name in ENVIRONMENTS:
        runs_there = study(work / name, name, (1, 2))
        best = min(runs_there, key=lambda run: run.result()["gap"])
        result, task = best.result(), Task(**best.table()["task"])
        (plain,) = Evaluator(task, Team()).scores([read_rule("variational")], KEY, 65_536)
        rivals = {"hebb": result["hebb"]["gap"], "variational": plain.gap}
        expected = ", ".join(f"{rival} {gap:+.1%}" for rival, gap in rivals.items())
        beats = result["gap"] < min(rivals.values())
        yield f"{name}: the better of two seeds beats", expected, f"{result['gap']:+.2%}", beats
        if name == "switch":
            yield _perseveration("a rule evolved for it", best_program(best))
    yield _perseveration("variational", read_rule("variational"))

    whole = _early_gaps(runs)
    for part, change in PARTS.items():
        changes = change | {"evolution.generations": SHORT_RUN} | HASTY_END
        without = _early_gaps(study(work / f"no-{part.split()[0]}", "archive", SEEDS, changes))
        ours, theirs = ("{:.2%} and {:.2%}".format(*gaps) for gaps in (whole, without))
        claim = f"mean best and short gaps at {SHORT_RUN} generations, by {part}"
        yield claim, f"under {theirs}", ours, sum(whole) < sum(without)
