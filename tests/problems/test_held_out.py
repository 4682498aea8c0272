"""Held-out rows stay new, and an error covers which rows they are."""

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.api.kinds import load_settings
from gp_modulation.tables.split import held_out_places
from tests.problems.test_losses import QUICK

RANDOM = np.random.default_rng(0)
NOISE = np.c_[RANDOM.normal(size=(100, 20)), RANDOM.integers(2, size=100)]
SUBJECTS = RANDOM.normal(size=(96, 1)) + 0.5 * RANDOM.normal(size=(96, 30))
SERIES = np.sin(np.arange(400) / 10)[:, None]


class Follower(gpm.Problem):
    data: gpm.Table = SERIES
    rules = {"move": ["error"]}
    known = {"delta": "move = 0.3 * error"}
    worst = 10.0

    def start(self, random):
        return {"guess": 0.0}

    def reading(self, state, random, age):
        return random.deal(self.data)[0]

    def step(self, state, rule, random, age):
        error = self.reading(state, random, age) - state["guess"]
        return state | {"guess": state["guess"] + rule.move(error=error)}, abs(error)


class InOrder(Follower):
    def reading(self, state, random, age):
        return gpm.array(self.data)[age - 1, 0]


class WithReplacement(Follower):
    def reading(self, state, random, age):
        return gpm.array(self.data)[random.integers(len(self.data)), 0]


class Standardised(Follower):
    def read_table(self, table):
        rows = table.numbers()
        return (rows - rows.mean()) / rows.std()


class Sessions(Follower):
    data: gpm.Table = SUBJECTS
    examples: int = 30

    def start(self, random):
        return {"trials": random.deal(self.data), "guess": 0.0}

    def reading(self, state, random, age):
        return state["trials"][age - 1]


def test_noise_cannot_be_learnt():
    score = gpm.evaluate("arow", problem="classifier", settings={"task.table": NOISE})
    assert len(score.curve) == 25
    assert abs(score.cost - 0.5) < 2 * score.standard_error < 0.3


def test_a_life_that_the_user_makes_too_long_is_refused():
    with pytest.raises(gpm.InputError, match="100 held-out rows last for 100 examples"):
        gpm.evaluate("delta", problem=Follower(examples=101))


def test_the_error_of_sessions_is_that_of_their_mean():
    """A life replays one session, so the cost of the rule 0 is known for each."""
    own = abs(SUBJECTS[held_out_places(len(SUBJECTS), 0.25)]).mean(axis=1)
    score = gpm.evaluate("0", problem=Sessions)
    assert score.cost == pytest.approx(own.mean(), rel=0.02)
    assert score.standard_error == pytest.approx(own.std(ddof=1) / np.sqrt(len(own)), rel=0.15)


def test_no_verdict_rests_on_trials_that_were_never_recorded(caplog):
    validity = gpm.evolve(Sessions, settings=QUICK, progress=False).result["validity"]
    assert (validity["holds"], validity["trials"]) == (None, [])
    assert "again" not in caplog.text


@pytest.mark.parametrize(
    ("problem", "cause"), [(InOrder, "in order"), (WithReplacement, "draws anew")]
)
def test_reading_that_a_split_would_spoil_is_refused(problem, cause):
    with pytest.raises(gpm.InputError, match=f"{cause}.*task.held_out = 0"):
        gpm.evaluate("error", problem=problem)


def test_a_series_is_replayed_whole_when_nothing_is_held_out():
    score = gpm.evaluate("error", problem=InOrder, settings={"task.held_out": 0})
    assert score.cost == pytest.approx(abs(np.diff(SERIES[:100, 0], prepend=0)).mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("problem", "key", "table"),
    [(Standardised, "task.data", SERIES), ("classifier", "task.table", NOISE)],
)
def test_a_held_out_cell_does_not_reach_the_search(problem, key, table):
    changed = table.copy()
    changed[np.argmax(held_out_places(len(table), 0.25)), 0] = 999
    one, other = (load_settings(problem, {key: rows}).traced for rows in (table, changed))
    assert one.trace.digest() == other.trace.digest()
    assert one.held_out_trace.digest() != other.held_out_trace.digest()


def test_a_run_is_never_scored_on_its_searched_rows_as_if_they_were_new():
    run = gpm.evolve(Follower, settings=QUICK, progress=False)
    with pytest.raises(gpm.InputError, match="rows that the search of .* saw"):
        gpm.evaluate(run, problem=Follower, settings={"task.held_out": 0.5})
    longer = gpm.evaluate(run, problem=Follower(data=np.vstack([SERIES, [[0.5]]])))
    assert longer.cost == pytest.approx(gpm.evaluate(run).cost, rel=0.02)


@pytest.mark.parametrize("share", [0.1, 0.25, 1 / 3, 0.9])
def test_appending_rows_moves_none_between_the_parts(share):
    short, long = held_out_places(100, share), held_out_places(1000, share)
    assert np.array_equal(short, long[:100])
    assert abs(long.mean() - share) < 0.002
