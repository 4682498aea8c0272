"""Python gives what the commands print."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.common.digits import brief
from gp_modulation.evolution import cautions
from tests.api.support import FEW
from tests.support import flags

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_evaluate_varies_settings_and_tells_trees_apart(gpmod):
    varied = "--vary", "task.label_noise=0.0,0.2"
    printed = gpmod("evaluate", "h", "h * h", *varied, *flags(FEW), "--json").json
    trees, vary = [gpm.parse("h"), gpm.parse("h * h")], {"task.label_noise": np.array([0, 0.2])}
    assert gpm.evaluate(trees, vary=vary, settings=FEW, plot="lines.svg") == printed
    assert "h * h" in Path("lines.svg").read_text()
    with pytest.raises(gpm.InputError, match="no values"):
        gpm.evaluate("h", vary={"task.examples": []})


def test_between_two_sound_conditions_float64_is_not_asked_again(monkeypatch):
    checked, check = [], cautions.spoilt_by_float32

    def counting(entries, in_haste=False):
        checked.append(not in_haste)
        return check(entries, in_haste)

    monkeypatch.setattr(cautions, "spoilt_by_float32", counting)
    vary, few = {"task.examples": [3, 4, 5, 6]}, {"task.replicas": 4}
    gpm.evaluate("h", vary=vary, settings=few)
    assert sum(checked) == 2
    rows = gpm.evaluate("(1 + 1e8) - 1e8", vary=vary, settings=few)
    assert [row["gap"] for row in rows] == [None] * 4


def test_evaluate_takes_a_study(gpmod):
    study = gpm.open_study(shutil.copytree(FIXTURES / "format-1/study", "study"))
    printed = gpmod("evaluate", "study", *flags(FEW), "--json").json
    assert gpm.evaluate(study, settings=FEW) == printed
    assert study.status == gpmod("status", "study", "--json").json


def test_a_backprop_run_is_scored_and_exported(gpmod):
    run = gpm.open_run(shutil.copytree(FIXTURES / "format-2/backprop", "run"))
    held = {"learning.fixed.alpha": 0}
    assert [gpm.evaluate(run, settings=held)] == gpmod(
        "evaluate", "run", *flags(held), "--json"
    ).json
    assert gpm.render(run, "python") == gpmod("show", "run", "--format", "python").out
    assert run.status == gpmod("status", "run", "--json").json
    with pytest.raises(gpm.InputError, match="on their own"):
        gpm.evaluate([run, "hebb"])


def test_ancestry_gives_the_ancestors_that_show_prints(gpmod, archive_run):
    out = gpmod("show", archive_run.path, "--ancestry", "--best").out
    printed = re.findall(r"Cost (\S+) with (\d+) nodes?, born in generation (\d+)", out)
    found = archive_run.ancestry("best")
    assert printed == [(brief(a["cost"]), str(a["size"]), str(a["generation"])) for a in found]
    assert len(found[-1]["rule"]) == found[-1]["size"] >= len(found[-1]["short"])
    with pytest.raises(gpm.InputError, match="did you mean 'best'"):
        archive_run.ancestry("bset")


@pytest.mark.slow
def test_a_problems_scores_are_drawn_on_their_own_axes(gpmod):
    score = gpm.evaluate("oja", problem="oja", settings=FEW, plot="own.svg")
    gpm.plot_curves({"oja": score}, "labelled.svg")
    assert all("mean loss" in Path(name).read_text() for name in ("own.svg", "labelled.svg"))
    gpm.traits("oja", problem="oja", settings={"task.examples": 10}, plot="lesions.svg")
    assert "rise in cost" in Path("lesions.svg").read_text()
