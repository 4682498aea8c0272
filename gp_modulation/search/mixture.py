"""The `[mixture]` table of a configuration, and the parts that it stands for."""

import json
import math
from collections.abc import Collection, Mapping
from itertools import product
from typing import Any

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.plain import as_list
from gp_modulation.common.text import shortened
from gp_modulation.runs.settings import Model, validate

MAX_PARTS = 64
_UNMIXED = ("replicas", "held_out")
"""They say how a task is measured, and not what it is."""

Condition = dict[str, Any]
"""Some keys of `[task]`, with one value each."""


def checked_mixture(table: Any) -> dict[str, list[Any]]:
    """With its keys in alphabetical order, which fixes the order of the parts."""
    if not isinstance(table, Mapping):
        raise InputError("mixture should be a table of keys of [task], each with a list")
    mixture = {}
    for key, given in sorted(table.items()):
        if isinstance(given, Mapping):
            example = f"mixture.{next(iter(given), 'examples')}=[…]"
            raise InputError(f"mixture.{key} should be a list; name keys of [task] as in {example}")
        values = as_list(given)
        if not values:
            raise InputError(f"mixture.{key} lists no value")
        if key in _UNMIXED:
            raise InputError(f"mixture.{key}: all parts share task.{key}, so it cannot be mixed")
        mixture[key] = values
    if math.prod(map(len, mixture.values())) > MAX_PARTS:
        raise InputError(f"a mixture is limited to {MAX_PARTS} combinations")
    return mixture


def check_keys(mixture: Mapping[str, Any], task_keys: Collection[str]) -> None:
    known = [f"mixture.{key}" for key in task_keys if key not in _UNMIXED]
    for key in mixture:
        if key not in task_keys:
            raise InputError(f"unknown key 'mixture.{key}': {suggestion(f'mixture.{key}', known)}")


def conditions_of(mixture: Mapping[str, list[Any]]) -> list[Condition]:
    """Every combination of the values. Without a mixture there is one, which changes nothing."""
    return [dict(zip(mixture, values, strict=True)) for values in product(*mixture.values())]


def _text(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False, default=str))


def condition_text(condition: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {_text(value)}" for key, value in condition.items())


def task_under(task: Model, condition: Condition) -> Model:
    """The task of one part."""
    try:
        return validate(type(task), task.model_dump() | condition)
    except InputError as error:
        raise InputError(f"the part with {condition_text(condition)}: {error}") from None


def value_texts(task: Mapping[str, Any], mixture: Mapping[str, list[Any]]) -> dict[str, str]:
    """Each key's value for people to read, as in "100 and 1000" where it is mixed."""
    lists = {key: [value] for key, value in task.items()} | dict(mixture)
    return {key: " and ".join(map(_text, values)) for key, values in lists.items()}
