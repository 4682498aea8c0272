"""A released configuration and seed keep their history and their result.

`histories.json` holds what commit cdef241 gave. Never make it anew. Later releases may add keys.
"""

import json
from pathlib import Path

import pytest

import gp_modulation

PINNED = json.loads(Path(__file__).with_name("histories.json").read_text())


def with_keys_of(old, new):
    """The new value without the keys that were added since the old one."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: with_keys_of(old[key], new[key]) for key in new if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [with_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("name", PINNED)
def test_a_released_run_is_repeated_exactly(name, tmp_path):
    pinned = PINNED[name]
    run = gp_modulation.evolve(pinned["config"], tmp_path, settings=pinned["settings"], threads=1)
    assert with_keys_of(pinned["history"], run.history) == pinned["history"]
    assert with_keys_of(pinned["result"], run.result) == pinned["result"]


def test_only_added_keys_are_overlooked():
    old = [{"a": 1, "b": 2}]
    assert with_keys_of(old, [{"a": 1, "b": 2, "c": 3}]) == old
    assert with_keys_of(old, [{"a": 1}]) != old
    assert with_keys_of(old, [{"a": 1, "b": 3}]) != old
