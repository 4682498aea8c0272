"""The optimal rule of each environment, as a program: "the bound" that gaps are measured from.

It is σ_B F = Jλ² ∂ ln P(σ_B | h)/∂h, where P is the chance of the label given the student's
fields. A fixed teacher lets it read ρ off |J|. For a moving one it is told the true ρ.
"""

import math
from dataclasses import replace
from functools import lru_cache

from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program
from gp_modulation.perceptron.language import OVERLAP, PERCEPTRON, perceptron_rule
from gp_modulation.perceptron.task import Task

BEATEN = "the bound is the optimum only as N grows, and on this task a rule beats it"

_LONG_LIFE = 100  # examples per input
_SAFE_GROWTH = 25  # of ln |J|; a student dies at about 35
_LEAST_OVERLAP = 0.1
_INFORMED = replace(PERCEPTRON, hidden={})
"""The language in which a rule may read the true ρ."""


def means_bound(rule: str) -> bool:
    """Whether a RULE asks for the optimum of whichever task it is given."""
    return rule.strip().lower() == "bound"


def bound_name(task: Task) -> str:
    return "informed" if task.teacher_moves else "bound"


def bound_caveat(task: Task) -> str | None:
    """Why gaps mislead on this task, if they do."""
    life = task.examples / task.dimension
    if task.drift * life - math.log(_LEAST_OVERLAP) * len(task.switch_at) > _SAFE_GROWTH:
        return (
            "the informed rule's J grows as the teacher moves, and may pass the limit of 1e15 in a "
            "life this long; gaps are then too small"
        )
    if life > _LONG_LIFE and not task.teacher_moves:
        return (
            f"the bound caps ρ at 0.9995, which suits lives of up to about {_LONG_LIFE}·N "
            "examples; for this one it is not optimal, and gaps are too small"
        )
    return None


def objective_caveat(task: Task) -> str | None:
    """At large N the bound has the least error at every age, and so suits any objective."""
    if task.objective == "integrated":
        return None
    return (
        f"for the {task.objective} error the bound is the optimum only as N grows; at "
        f"N = {task.dimension} it is a point of comparison, which rules may beat"
    )


@lru_cache(256)
def optimal_rule(task: Task) -> Program:
    kappa, omega = task.label_noise, task.field_correlation
    if (kappa, omega, task.units, task.teacher_moves) == (0, 1, 1, False):
        return perceptron_rule("variational")
    rho = f"min(max(rho, {_LEAST_OVERLAP}), 0.9995)" if task.teacher_moves else OVERLAP
    width = f"sqrt(1 - ({omega} * {rho})^2)"
    z, z2, z3 = (f"(sigma_B * {h} * ({omega} * {rho} / {width}))" for h in ("h", "h2", "h3"))
    if task.units == 3:
        pivotal = f"(cdf({z2}) * cdf(-{z3}) + cdf(-{z2}) * cdf({z3}))"
        chance = f"({pivotal} * cdf({z}) + cdf({z2}) * cdf({z3}))"
    else:
        pivotal, chance = "1", f"cdf({z})"
    slope = f"mills({z})"
    if kappa or task.units == 3:
        # Scaled up, so that the protection of the division sets in only where float32 ends.
        floor = kappa / (1 - 2 * kappa) + 1e-30
        slope += f" * (1e20 * {pivotal} * cdf({z})) / (1e20 * ({floor} + {chance}))"
    rule = f"{omega} * (1 - {rho}^2) / {width} * {slope}"
    if task.teacher_moves:
        rule += f" * |J| / {rho}"
    return parse_program(rule, _INFORMED)
