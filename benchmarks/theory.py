"""How long the large-N equations take, once warm."""

import statistics
import time
from collections.abc import Iterator

from gp_modulation.language.program import Program
from gp_modulation.perceptron.language import NAMED_RULES, perceptron_rule
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.equations import Equations, Gain, optimal
from gp_modulation.perceptron.theory.history import LAST_TIME, follow
from validation.limit import winners


def _seconds(rule: Program | Gain, until: float, units: int = 1) -> float:
    start = time.process_time()
    follow(Equations(rule, Environment(units=units)), until=until)
    return time.process_time() - start


def figures() -> Iterator[tuple[str, str, str]]:
    _seconds(optimal, 1)
    groups: dict[str, list[Program | Gain]] = {
        "the named rules and optimal": [optimal, *map(perceptron_rule, NAMED_RULES)],
        "12 evolved rules": [*winners()],
    }
    for name, rules in groups.items():
        for work, until, target in (
            ("curve to t = 100", 100, "under 1 s"),
            ("curve and large-t law", LAST_TIME, ""),
        ):
            times = [_seconds(rule, until) for rule in rules]
            quick = f"{sum(t < 1 for t in times)} of {len(times)} under 1 s"
            measured = f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s; {quick}"
            yield f"Theory: {work}, {name}", target, measured
    committee = _seconds(optimal, 100, units=3)
    yield "Theory: curve to t = 100, optimal in a committee", "under 1 s", f"{committee:.2f} s"
