"""All that a new kind of learner supplies: one file like this, and a line that registers it."""

from functools import partial
from pathlib import Path

import numpy as np

from gp_modulation.api.kinds import KINDS
from gp_modulation.evolution.learner import Learner, Words
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.program import compute
from gp_modulation.report.kind import Kind
from gp_modulation.scoring.summed import SummedScorer
from tests.support import SMALL, flags

LANGUAGE, NOTHING = Language({"guess": (Input("reading"),)}), (0.0,)


class Guessing(SummedScorer):
    baseline = NOTHING

    def sums(self, forest, key, replicas, first=0, curves=False, paired=False):
        x = np.random.default_rng(int(key)).normal(size=first + replicas)[first:]
        costs = np.array([np.fmin(abs(compute(p, {"reading": x}) - x * x), 9) for p in forest])
        totals = costs.sum(axis=1)  # it never learns, so its loss is the same at every age
        squares = (costs**2).sum(axis=1)
        by_age = [totals] * self.examples + [squares] * self.examples * paired
        none = 0 * totals  # clipped or negative
        return np.c_[totals, squares, costs @ costs[0], none, none, *by_age]

    def confirms(self, program, key, replicas):
        return True  # it is float64 already

    def situations(self, program):
        return [{"reading": np.linspace(-2, 2, 50)}]


class GuessSettings(ProgramSettings):
    @property
    def learner(self):
        words = Words("It guesses the square of a reading.", "squares")
        scorer = partial(Guessing, LANGUAGE, examples=self.task.examples, replicas=64)
        return Learner(LANGUAGE, lambda team, held_out: scorer(team), {"0": NOTHING}, words)


KIND = Kind(GuessSettings)


def test_it_runs_resumes_and_reports(gpmod, monkeypatch):
    monkeypatch.setitem(KINDS, "guess", __name__)
    Path("guess.toml").write_text('experiment = "guess"\nevolution.scheme = "archive"')
    assert gpmod("run", "guess.toml", *flags(SMALL), "--out", "run").status == 0
    outcome = gpmod("resume", "run", "--set", "evolution.generations=30")
    assert "'0', with its numbers tuned: its cost is 100% lower" in outcome.out
    assert gpmod("report", "run").status == 0
    assert "It guesses the square" in Path("run/report.html").read_text()
