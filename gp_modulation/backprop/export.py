"""Evolved genes as settings for a user's own training code."""

from typing import Any

from gp_modulation.backprop.genes import LAYERS, OFFSETS
from gp_modulation.backprop.settings import Learning

STEEPEST = 0.25
"""The largest slope of the sigmoid."""

_MODULE = '''"""Backpropagation with evolved settings. It needs only NumPy.

ih: input to hidden; hb: hidden biases; ho: hidden to output; ob: output biases.
"""

import numpy as np

SETTINGS = {settings}


def new_network(inputs, outputs, rng):
    """The weights and their last changes, by layer."""
    hidden = SETTINGS["hidden"]
    shapes = dict(ih=(inputs, hidden), hb=(hidden,), ho=(hidden, outputs), ob=(outputs,))
    weights = dict()
    for layer, shape in shapes.items():
        weights[layer] = SETTINGS["initial_range"][layer] * rng.uniform(-1, 1, shape)
    return weights, dict.fromkeys(weights, 0.0)


def forward(weights, x):
    """The hidden and output activities, for a pattern in each row of x."""
    h = (1 + np.tanh((x @ weights["ih"] + weights["hb"]) / 2)) / 2
    return h, (1 + np.tanh((h @ weights["ho"] + weights["ob"]) / 2)) / 2


def train_epoch(weights, changes, inputs, targets, rng):
    """Present every pattern once, in a new order. The weights change in place."""
    order, toff = rng.permutation(len(inputs)), SETTINGS["toff"]
    for rows in order[:, None] if SETTINGS["update"] == "pattern" else [order]:
        x, t = inputs[rows], targets[rows]
        h, o = forward(weights, x)
        delta_o = np.where(t, np.maximum(1 - toff - o, 0), np.minimum(toff - o, 0))
        if SETTINGS["cost"] == "sse":
            delta_o *= o * (1 - o) + SETTINGS["spo2"]
        delta_h = delta_o @ weights["ho"].T * (h * (1 - h) + SETTINGS["spo1"])
        steps = dict(ih=x.T @ delta_h, hb=delta_h.sum(0), ho=h.T @ delta_o, ob=delta_o.sum(0))
        for layer, step in steps.items():
            momentum = SETTINGS["momentum"] * changes[layer]
            changes[layer] = SETTINGS["learning_rate"][layer] * step + momentum
            weights[layer] += changes[layer]
'''


def training_settings(learning: Learning, genes: dict[str, float]) -> dict[str, Any]:
    return {
        "cost": learning.cost,
        "hidden": learning.hidden,
        "update": learning.update,
        "initial_range": {layer: genes[f"iw_{layer}"] for layer in LAYERS},
        "learning_rate": {layer: genes[f"eta_{layer}"] for layer in LAYERS},
        "momentum": genes["alpha"],
        **{name: genes[name] for name in OFFSETS},
    }


def settings_text(learning: Learning, genes: dict[str, float]) -> str:
    """A Python literal, with a key on each line."""
    items = training_settings(learning, genes).items()
    return "".join(["{\n", *(f"    {key!r}: {value!r},\n" for key, value in items), "}"])


def python_module(learning: Learning, genes: dict[str, float]) -> str:
    return _MODULE.format(settings=settings_text(learning, genes))
