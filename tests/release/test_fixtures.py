"""Run directories of each released format must always open and resume. Never make them anew."""

import json
import shutil
from pathlib import Path

import pytest

import gp_modulation
from gp_modulation.runs.checkpoint import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"
RUNS = sorted(path.parent for path in FIXTURES.glob("format-*/*/config.toml"))


def holds(opened, stored):
    """Whether all that was stored is there, with a cost beside each fitness."""
    if isinstance(stored, dict):
        costs = {k.replace("fitness", "cost"): -v for k, v in stored.items() if "fitness" in k}
        return all(key in opened and holds(opened[key], v) for key, v in (stored | costs).items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def test_a_lost_key_or_cost_is_noticed():
    stored = [{"a": 1, "fitness": -2}]
    assert holds([{"a": 1, "fitness": -2, "cost": 2}], stored)
    assert not holds([{"fitness": -2, "cost": 2}], stored) and not holds(stored, stored)


def test_the_present_format_has_its_fixtures():
    kept = {path.name for path in (FIXTURES / f"format-{FORMAT}").iterdir()}
    assert kept >= {"paper", "archive", "backprop", "study", "problem", "islands", "mixture"}
    assert "recordings" in kept


@pytest.mark.slow
@pytest.mark.parametrize("source", RUNS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_run_opens_and_is_extended(source, gpmod):
    shutil.copytree(source, "run")
    run = gp_modulation.open_run("run")
    before = run.history
    assert holds(run.result, json.loads((source / "result.json").read_text()))
    assert holds(before, list(map(json.loads, (source / "history.jsonl").read_text().splitlines())))
    assert gpmod("status", "run", "--json").json["state"] == "finished"
    for command in ("show", "evaluate", "report"):
        assert gpmod(command, "run").status == 0

    unit = "years" if run.config["experiment"] == "backprop" else "generations"
    longer = f"evolution.{unit}={run.config['evolution'][unit] + 10}"
    outcome = gpmod("resume", "run", "--set", longer)
    assert outcome.status == 0 and "falling back" not in outcome.err
    assert len(run.history) > len(before) and run.history[: len(before)] == before
    if "engine" not in outcome.err:  # a change to what a seed gives must raise the engine's number
        gpmod("run", source / "config.toml", "--set", longer, "--out", "anew")
        assert gp_modulation.open_run("anew").history == run.history


@pytest.mark.parametrize("source", sorted(FIXTURES.glob("format-*/study")), ids=str)
def test_a_stored_study_opens_and_is_extended(source, gpmod):
    shutil.copytree(source, "study")
    assert gpmod("status", "study", "--json").json["state"] == "finished"
    assert gpmod("resume", "study", "--set", "evolution.generations=4", "--threads", 1).status == 0
    assert len(gp_modulation.open_run("study/seed-1").history) == 4
