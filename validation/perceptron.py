"""That the README's first command gives a short rule that holds, whatever the seed.

Its settings were chosen on seeds 1 and 11 to 16.
"""

from collections.abc import Iterator
from pathlib import Path

from validation import Claim
from validation._studies import study

SEEDS = range(201, 211)
MOST_NODES = 25
HIGHEST_GAPS = {100: 0.02, 1000: 0.05}
"""By examples, in the order of the mixture's parts."""
KNOWN_MISSES = {"rules that hold beyond their training"}


def claims(work: Path) -> Iterator[Claim]:
    results = [run.result for run in study(work / "perceptron", "perceptron", SEEDS)]
    rules = [result["recommended"] for result in results]
    largest = max(rule["size"] for rule in rules)
    yield "the largest recommended rule", f"{MOST_NODES} nodes", str(largest), largest <= MOST_NODES
    for place, (examples, highest) in enumerate(HIGHEST_GAPS.items()):
        gap = max(rule["parts"][place]["gap"] for rule in rules)
        yield (
            f"the worst gap at {examples:,} examples",
            f"{highest:.0%}",
            f"{gap:.1%}",
            gap <= highest,
        )
    holding = sum(result["validity"]["holds"] is True for result in results)
    yield "rules that hold beyond their training", "all", str(holding), holding == len(SEEDS)
