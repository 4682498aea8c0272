"""What a rule gains on `alignment` if it also reads the error before a weight."""

from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from validation import Claim

WITH_BOTH_ERRORS = "-0.163 * e_post * (pre - 3.5 * e_pre)"
KNOWN_MISSES = {"both errors beat tuned feedback alignment by over 20%"}
LIVES = {"task.replicas": 16_384}


def claims(work: Path) -> Iterator[Claim]:
    rules = ["feedback-alignment", WITH_BOTH_ERRORS]
    plain, both = gpm.tune(rules, problem="alignment", settings=LIVES)
    for one in (plain, both):
        print(f"{gpm.render(one.rule, 'infix')} costs {one.tuned.cost:.4f}")

    gain = 1 - plain.tuned.cost / plain.given.cost
    yield "the known rule is well tuned", "tuning gains under 1%", f"{gain:.2%}", gain < 0.01
    gain = 1 - both.tuned.cost / plain.tuned.cost
    yield "both errors beat tuned feedback alignment", "by over 1%", f"{gain:.1%}", gain > 0.01
    yield "both errors beat tuned feedback alignment by over 20%", "27%", f"{gain:.1%}", gain > 0.2
