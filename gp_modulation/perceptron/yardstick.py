"""The optimal rule of each environment, as a program: "the bound" that gaps are measured from.

It is σ_B F = Jλ² ∂ ln P(σ_B | h)/∂h, where P is the chance of the label given the student's
fields. A fixed teacher lets it read ρ off |J|. For a moving one it is told the true ρ.
"""

import math

from gp_modulation.language.atoms import INFORMED
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program, substitute
from gp_modulation.language.rules import OVERLAP, read_rule
from gp_modulation.perceptron.task import Task

_LONG_LIFE = 100  # examples per input
_SAFE_GROWTH = 25  # of ln |J|; a student dies at about 35
_LEAST_OVERLAP = 0.1


def yardstick_name(task: Task) -> str:
    return "informed" if task.teacher_moves else "bound"


def yardstick_caveat(task: Task) -> str | None:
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


def yardstick(task: Task) -> Program:
    kappa, omega = task.label_noise, task.field_correlation
    if (kappa, omega, task.units, task.teacher_moves) == (0, 1, 1, False):
        return read_rule("variational")
    # The parser refuses ρ, so sigma_J, which no optimum reads, holds its place.
    rho = f"min(max(sigma_J, {_LEAST_OVERLAP}), 0.9995)" if task.teacher_moves else OVERLAP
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
    return substitute(parse_program(rule), {"sigma_J": (INFORMED,)})
