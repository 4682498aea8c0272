"""What the archive scheme finds in the other environments, and perseveration."""

from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from validation import Claim
from validation._studies import study

ENVIRONMENTS = ("label-noise", "field-noise", "drift", "switch", "committee")
KEY = derive_key(0, "validation")


def _perseveration(name: str, program: Program) -> Claim:
    """Mean errors over the life with the second teacher."""
    scores = recovery(program, Task(), KEY, Team()).scores
    errors = {rule: score.curve[100:].mean() for rule, score in scores.items()}
    ours = ", ".join(f"{rule} {error:.3f}" for rule, error in errors.items())
    holds = errors["without performance"] > errors["intact"]
    return f"after a switch, {name} perseveres", "more without performance", ours, holds


def claims(work: Path) -> Iterator[Claim]:
    for name in ENVIRONMENTS:
        (run,) = study(work / name, name, [1])
        result, task = run.result, Task(**run.config["task"])
        (plain,) = Evaluator(task, Team()).scores([perceptron_rule("variational")], KEY, 65_536)
        rivals = {"hebb": result["hebb"]["gap"], "variational": plain.gap}
        expected = ", ".join(f"{rival} {gap:+.1%}" for rival, gap in rivals.items())
        beats = result["gap"] < min(rivals.values())
        yield f"{name}: the gap of seed 1 is under", expected, f"{result['gap']:+.2%}", beats
        traits = gpm.traits(run.best(), settings={"task": run.config["task"]})
        used = [trait for trait in ("surprise", "performance") if traits[trait]]
        yield f"{name}: its best rule uses", "both traits", " and ".join(used), len(used) == 2
        print(
            f"It recommends {result['recommended']['infix']}: {result['recommended']['gap']:+.2%}"
        )
        if name == "switch":
            yield _perseveration("a rule evolved for it", perceptron_rule(result["best_program"]))
    yield _perseveration("variational", perceptron_rule("variational"))
