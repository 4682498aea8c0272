"""A brief fit of a rule's numbers, cheap enough for every generation.

It is four generations of CMA-ES: two wide ones on a glance's replicas, and two narrow ones on more.
Newton's method usually gains less, and nothing where lives are chaotic, since finite differences
are then mostly noise.
"""

from functools import partial

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.adaptation import Cloud, exp, next_cloud
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.tunable import MOST_NUMBERS, tunable

FIT_REPLICAS = 4
"""Times `task.replicas`."""
_WIDE, _NARROW = (0.3, 0.2), (0.12, 0.06)
"""The cloud's width in each generation, in the logarithm of a number."""
_WIDE_POINTS, _NARROW_POINTS = 48, 20
_STRIDES = (0.0, 0.5, 1.0, 1.5)
"""The shares of the cloud's whole way that are compared in the end."""


def fitted(
    program: Program, language: Language, scorer: Scorer, key: np.uint64
) -> tuple[Program, float]:
    """With better numbers if it finds any, and the share of the cost that those save."""
    numbers = tunable(program)[:MOST_NUMBERS]
    if not numbers:
        return program, 0.0
    places = [place for own in numbers for place in own]
    owners = np.repeat(np.arange(len(numbers)), list(map(len, numbers)))
    given = Forest.of([program], language)

    def forms_at(points: np.ndarray) -> Forest:
        return given.with_factors(places, exp(points)[:, owners])

    def costs_at(lives: np.uint64, replicas: int, points: np.ndarray) -> np.ndarray:
        return scorer.costs(forms_at(points), lives, replicas)

    stages = [(width, _WIDE_POINTS, scorer.glance) for width in _WIDE]
    stages += [(width, _NARROW_POINTS, scorer.replicas) for width in _NARROW]
    cloud = Cloud.around_zero(len(numbers), _WIDE[0])
    for generation, (width, points, replicas) in enumerate(stages):
        own, cloud = derive_key(int(key), "fit", generation), cloud._replace(width=width)
        cloud = next_cloud(cloud, partial(costs_at, own, replicas), own, points)
    forms = forms_at(np.outer(_STRIDES, cloud.mean))
    costs = scorer.costs(forms, key, FIT_REPLICAS * scorer.replicas)
    costs = above(origin_of(scorer, [program], costs[:1]), costs)
    return forms[int(np.argmin(costs))], float(1 - costs.min() / costs[0])
