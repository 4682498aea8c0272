"""Weighing a program's size against its cost."""

import math
from collections.abc import Iterable
from typing import Any

CLASS_WIDTH = 4
NODE_PRICE = 2e-4
"""The share of the cost that a node must save, to be worth having."""


def size_class(size: Any) -> Any:
    return (size - 1) // CLASS_WIDTH


def penalised(cost: Any, size: Any, node_price: float) -> Any:
    """The cost, with a charge for each node."""
    return cost * (1 + node_price * size)


def front(sizes: Iterable[int], costs: Iterable[float], node_price: float = 0.0) -> list[int]:
    """The places of the programs that beat all smaller ones, from the smallest up."""
    programs = list(zip(sizes, costs, strict=True))
    places, lowest = [], math.inf
    for place in sorted(range(len(programs)), key=programs.__getitem__):
        size, cost = programs[place]
        if penalised(cost, size, node_price) < lowest:
            places.append(place)
            lowest = penalised(cost, size, node_price)
    return places
