from pathlib import Path

import pytest

from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.common.errors import InputError
from gp_modulation.runs.configuration import built_in_names, locate, override, read_table
from gp_modulation.runs.settings import validate


def built_in(name):
    return validate(BackpropSettings, read_table(locate(name)))


def test_each_of_the_papers_conditions_is_built_in_for_both_mappings():
    found = set()
    for settings in (built_in(name) for name in built_in_names() if name.startswith("backprop")):
        learning = settings.learning
        found.add(
            (settings.task.mapping, learning.cost, *learning.offsets, *learning.fixed.items())
        )
    conditions = [("sse", "spo1", "spo2", "toff"), ("ce", "spo1", "toff"), ("sse", ("toff", 0.1))]
    conditions += [(cost, *offsets) for cost in ("sse", "ce") for offsets in ([], ["toff"])]
    assert found == {(mapping, *rest) for mapping in ("what", "quasireg") for rest in conditions}


def test_backprop_is_the_papers_main_result():
    learning = {"offsets": ["spo1", "spo2", "toff"]}
    assert built_in("backprop") == BackpropSettings(learning=learning)


def test_the_manual_lists_every_built_in_condition():
    manual = (Path(__file__).parents[2] / "docs/backprop.md").read_text("utf-8")
    names = [name for name in built_in_names() if name.startswith("backprop")]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_values_are_read_as_typed_by_hand():
    typed = {"task.mapping": "QuasiReg", "task.outputs": "sum", "learning.fixed.eta_HO": 1}
    settings = validate(BackpropSettings, override({}, typed))
    assert (settings.task.mapping, settings.task.outputs) == ("quasireg", ("sum",))
    assert settings.learning.fixed == {"eta_ho": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learning.fixed.tof": 0.1}, "did you mean 'toff'"),
        ({"learning.fixed.toff": 0.5}, "from 0 to 0.49"),
        ({"learning.fixed.alpha": float("nan")}, "from 0 to 0.99"),
        ({"learning.fixed": 0.1}, "should be a table"),
        ({"learning.fixed.spo2": 0.1, "learning.cost": "ce"}, "no slope"),
        ({"learning.offsets": ["spo3"]}, "spo1"),
        ({"learning.hidden": 10**9}, "10000"),
        ({"task.outputs": 0}, "at least 1"),
        ({"task.outputs": True}, "at least 1"),
        ({"task.outputs": []}, "column names"),
        ({"evolution.population": 3}, "4"),
    ],
)
def test_a_bad_setting_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        validate(BackpropSettings, override({}, changes))
