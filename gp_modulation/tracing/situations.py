"""A sample of the inputs that a problem's rules are shown."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.scoring.scorer import Situations
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.rule_functions import KeptNumbers, rule_functions

SAMPLE_REPLICAS = 16
_MOST_AGES, _SAMPLE_SIZE = 1000, 4000


def situations_in(
    reference: Reference,
    rules: Mapping[str, Sequence[str]],
    program: Program,
    examples: int,
    replicas: int = SAMPLE_REPLICAS,
) -> Situations:
    """Each input has a row for every age, and a column for each of some uses of the rule."""
    functions = rule_functions(program, rules)
    shown: dict[str, list[np.ndarray]] = {rule: [] for rule in functions}
    ages = min(examples, _MOST_AGES)
    uses = max(SAMPLE_REPLICAS, _SAMPLE_SIZE // ages)

    def watched(rule: str, memory: KeptNumbers, /, **inputs: np.ndarray) -> Any:
        if inputs:
            shown[rule].append(_at_most(uses, np.array(list(map(np.ravel, inputs.values())))))
        return functions[rule](memory, **inputs)

    def by_input(rule: str, inputs: Sequence[str]) -> np.ndarray:
        if not shown[rule]:
            return np.zeros((len(inputs), 1, 1))
        return _at_most(uses, np.hstack(shown[rule]).reshape(len(inputs), ages, -1))

    watching = {rule: partial(watched, rule) for rule in functions}
    for _ in islice(reference.losses(watching, np.uint64(0), 0, replicas), ages):
        pass
    return [
        dict(zip(inputs, by_input(rule, inputs), strict=True)) for rule, inputs in rules.items()
    ]


def _at_most(count: int, columns: np.ndarray) -> np.ndarray:
    """Evenly spaced columns."""
    if columns.shape[-1] <= count:
        return columns
    return columns[..., np.linspace(0, columns.shape[-1] - 1, count).astype(int)]
