"""Losses of any sign, and losses that count as `worst`."""

import numpy as np
import pytest

import gp_modulation as gpm

QUICK = {"evolution.population": 40, "evolution.generations": 6, "evolution.list_nodes": 3}
QUICK |= {f"final.{step}_replicas": 256 for step in ("choose", "check", "report")}


class Level(gpm.Problem):
    """Its loss is minus a log-likelihood, which is negative for a good guess."""

    examples: int = 20
    shift: float = 0.0
    rules = {"move": ["error"]}
    known = {"slow": "move = 0.02 * error"}
    worst = 1000.0

    def start(self, random):
        return {"guess": 0.0}

    def step(self, state, rule, random, age):
        guess = state["guess"] + rule.move(error=1 + 0.03 * random.normal() - state["guess"])
        loss = 0.5 * ((1 - guess) / 0.1) ** 2 + np.log(0.1 * np.sqrt(2 * np.pi))
        return {"guess": guess}, loss + self.shift


class Reward(Level):
    """The larger its guess, the lower its loss, without end."""

    def step(self, state, rule, random, age):
        guess = state["guess"] + rule.move(error=state["guess"] + 1)
        return {"guess": guess}, -guess


class Distance(gpm.Problem):
    scale: float = 1.0
    noise: float = 0.3
    examples: int = 20
    rules = {"move": ["error"]}
    known = {"slow": "move = 0.2 * error"}
    worst = 5.0

    def start(self, random):
        return {"truth": self.scale * random.normal(), "guess": 0.0}

    def step(self, state, rule, random, age):
        reading = state["truth"] + self.noise * self.scale * random.normal()
        guess = state["guess"] + rule.move(error=reading - state["guess"])
        return state | {"guess": guess}, (guess - state["truth"]) ** 2


def test_a_negative_loss_counts_as_itself():
    slow, quick = gpm.evaluate(["slow", "error"], problem=Level)
    assert quick.cost == pytest.approx(0.045 + np.log(0.1 * np.sqrt(2 * np.pi)), abs=0.001)
    assert quick.gap == pytest.approx(quick.cost - slow.cost)
    assert quick.clipped == 0
    assert "%" not in quick.cells()["gap"]


def test_the_reference_counts_negative_losses_alike():
    given = {"problem": Level, "settings": {"task.replicas": 64}}
    fast, exact = gpm.evaluate("error", **given), gpm.evaluate("error", reference=True, **given)
    assert fast.agrees_with(exact)
    assert exact.cost < -1.3


def test_adding_a_constant_changes_neither_the_gap_nor_its_scale():
    low, lower = (gpm.evaluate("error", problem=Level(shift=shift)) for shift in (-100.0, -300.0))
    assert lower.gap == pytest.approx(low.gap, rel=1e-4)
    assert lower.gap_scale == pytest.approx(low.gap_scale, rel=1e-3)


@pytest.mark.parametrize("reference", [False, True])
def test_overflowing_towards_minus_infinity_wins_nothing(reference):
    given = {"problem": Reward, "settings": {"task.replicas": 64}, "reference": reference}
    score = gpm.evaluate("100 * error", **given)
    assert (score.cost, score.clipped) == (pytest.approx(Level.worst), 1)


def test_a_run_finds_the_rule_whose_losses_are_negative():
    run = gpm.evolve(Level, settings=QUICK, progress=False)
    assert run.result["recommended"]["cost"] < -1.33
    assert run.result["good"]


def test_the_clipped_share_is_part_of_a_score_and_of_its_table():
    idle, quick = gpm.evaluate(["0", "error"], problem=Distance)
    assert idle.clipped == pytest.approx(0.0253, abs=0.005)  # the chance that |z| > √5
    assert "clipped" in idle.cells()
    assert "clipped" not in quick.cells()


def test_a_task_that_is_mostly_clipped_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(gpm.InputError, match=r"(99|100)% of the losses of .* slow.*median is 1"):
        gpm.evolve(Distance(scale=1000.0), out=tmp_path / "run", settings=QUICK)
    assert not (tmp_path / "run").exists()


class Late(Level):
    """The known program is slow, but in the end it is as good as any."""

    examples: int = 100
    known = {"slow": "move = 0.05 * error"}

    def step(self, state, rule, random, age):
        guess = state["guess"] + rule.move(error=1 - state["guess"])
        return {"guess": guess}, 1 + abs(1 - guess)


def test_a_rule_whose_advantage_fades_does_not_hold():
    result = gpm.evolve(Late, settings=QUICK, progress=False).result
    validity = result["validity"]
    assert validity["trained"]["gap"] < -0.1 < validity["trials"][-1]["gap"] < 0
    assert validity["trials"][-1]["fades"]
    assert validity["holds"] is False


def test_a_mixture_ranks_negative_costs_by_their_size():
    settings = {"mixture.shift": [0.0, -100.0], "task.replicas": 256}
    scores = gpm.evaluate(["error", "0.5 * error", "slow"], problem=Level, settings=settings)
    assert scores[0].cost < scores[1].cost < scores[2].cost
    assert scores[0].gap == pytest.approx(scores[0].cost - scores[2].cost)
