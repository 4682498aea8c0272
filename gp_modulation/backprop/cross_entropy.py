"""Whether squared error has turned into cross-entropy.

Its signal is (t − o)·(o·(1 − o) + spo2), and that of cross-entropy is t − o. So the two differ
only by a constant factor if spo2 dwarfs the slope o·(1 − o).
"""

from typing import Literal

from gp_modulation.backprop.export import STEEPEST
from gp_modulation.backprop.genes import LAYERS
from gp_modulation.backprop.settings import Learning
from gp_modulation.common.digits import percent

Likeness = Literal["yes", "partly", "no"]
DWARFING = 4 * STEEPEST
"""From this spo2 on, the slope adds at most a quarter to a step."""


def likeness(spo2: float) -> Likeness:
    if spo2 >= DWARFING:
        return "yes"
    return "partly" if spo2 > STEEPEST else "no"


def on_cross_entropy(learning: Learning, genes: dict[str, float]) -> str:
    if learning.cost == "ce":
        return "These networks were given cross-entropy, so it did not have to evolve."
    spo2 = genes["spo2"]
    question = "Has squared error turned into cross-entropy, whose signal is t − o?"
    offset = f"The evolved offset spo2 = {spo2:.3g}"
    if "spo2" in learning.held:
        question = "Does squared error act as cross-entropy, whose signal is t − o?"
        offset = f"The offset spo2 was held at {spo2:.3g}, and did not evolve. It"
    slope = f"the slope o·(1 − o), which is at most {STEEPEST:g}"
    if likeness(spo2) == "no":
        return f"{question} No. {offset} does not outweigh {slope}."
    more = percent(STEEPEST / spo2)
    if likeness(spo2) == "partly":
        return f"{question} Partly. {offset} outweighs {slope}, but that still adds up to {more}."
    rates = ", ".join(f"eta_{layer} {genes[f'eta_{layer}'] * spo2:.3g}" for layer in LAYERS)
    return (
        f"{question} Yes. {offset} dwarfs {slope}. So each step is that of cross-entropy, or up to "
        f"{more} more, with the rates {rates}."
    )
