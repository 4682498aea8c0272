"""Runs on recorded trials: what is replayed, what is held out, and what is said of it."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import t as student

import gp_modulation as gpm
from gp_modulation.problems.built_in.choices import simulated_animals
from tests.runs.processes import GPMOD, mpiexec, results
from tests.support import flags

Q = "3 * average(reward, 0.3 * chosen) + 0.5 * average(chosen, 0.5)"
BRIEF = {
    "evolution.population": 30,
    "evolution.generations": 3,
    "evolution.list_nodes": 0,
    "archive.max_nodes": 12,
    "final.personal_rounds": 1,
}


class Bandit(gpm.Problem):
    data: gpm.Recordings = None
    rules = {"value": ["chosen", "reward"]}
    known = {"q": "value = 3 * average(reward, 0.3 * chosen)"}
    memory = 4
    worst = 20.0

    def start(self, random):
        return {"value": np.zeros(2)}

    def step(self, state, rule, random, age):
        trial = self.data.trial(age)
        chosen = np.where(np.arange(2) == trial["choice"], 1.0, 0.0)
        loss = logsumexp(state["value"]) - state["value"] @ chosen
        return {"value": rule.value(chosen=chosen, reward=trial["reward"])}, loss


@pytest.fixture(scope="module")
def trials():
    """Of 8 animals, in 72 sessions of 3 to 150 trials: more than a block of lanes, or of ages."""
    made = simulated_animals(3, animals=8, sessions=9, trials=150)
    made = made[made["trial"] <= 3 + (made["subject"] * made["session"] * 49) % 148]
    return made.assign(subject="Rex" + made["subject"].astype(str)).iloc[:, :5]


def losses_by_hand(trials):
    """Of the rule Q."""
    losses = []
    for _, session in trials.groupby(["subject", "session"], sort=False):
        q, habit = np.zeros(2), np.zeros(2)
        for choice, reward in zip(session["choice"], session["reward"], strict=True):
            value = 3 * q + 0.5 * habit
            losses.append(np.logaddexp(*value) - value[choice])
            q[choice] += 0.3 * (reward - q[choice])
            habit += 0.5 * (np.eye(2)[choice] - habit)
    return pd.Series(losses, trials.index)


def score(data, rule=Q, problem="choices", reference=False, **task):
    settings = {"task": {"data": data, **task}}
    return gpm.evaluate(rule, problem=problem, settings=settings, reference=reference)


@pytest.mark.parametrize("reference", [False, True])
def test_the_cost_is_the_mean_over_trials_and_its_error_is_over_subjects(trials, reference):
    found = score(trials, problem=Bandit, reference=reference, held_out=0)
    by_subject = losses_by_hand(trials).groupby(trials["subject"]).agg(["sum", "size"])
    sums, sizes = by_subject.to_numpy().T
    assert found.cost == pytest.approx(sums.sum() / len(trials), rel=1e-6)
    assert [row["cost"] for row in found.subjects] == pytest.approx(sums / sizes, rel=1e-6)
    equals = sizes.sum() ** 2 / (sizes**2).sum()
    plain = np.linalg.norm(sums - found.cost * sizes) / len(trials) / math.sqrt(1 - 1 / equals)
    widened = plain * student.ppf(0.97725, equals - 1) / 2
    assert found.standard_error == pytest.approx(widened, rel=1e-3)


def test_marked_rows_are_scored_after_all_that_came_before_them(trials):
    is_marked = trials["trial"] % 3 == 0
    found = score(trials.assign(test=is_marked), split="Test")
    assert found.cost == pytest.approx(losses_by_hand(trials)[is_marked].mean(), rel=1e-6)


def test_a_file_as_a_lab_keeps_it_gives_the_clean_ones_score(trials, tmp_path):
    sides = np.where(trials["choice"], "right", "left")
    lab = pd.DataFrame(
        {
            "Rat": trials["subject"],
            "Date": "1" + trials["session"].astype(str) + "/01/2024",
            "TRIAL": 2 * trials["trial"],
            "Side": np.where(trials["trial"] % 7, sides, np.char.upper(sides)),
            "Reward": trials["reward"].astype(str),
            "Notes": np.where(trials["trial"] == 5, "sleepy; fed", ""),
        }
    )
    gaps = lab[::50].assign(TRIAL=lab["TRIAL"] + 1)
    gaps = [
        gaps[::3].assign(Side="none"),
        gaps[1::3].assign(Reward="-1"),
        gaps[2::3].assign(Side="up", Reward=""),
    ]
    file = tmp_path / "lab.csv.gz"
    pd.concat([lab, *gaps]).sample(frac=1, random_state=0).to_csv(file, sep=";", index=False)
    names = {
        "subject": "rat",
        "session": "date",
        "choice": "side",
        "missing": ["None", "reward = -1"],
    }
    assert score(file, split="sessions", **names).cost == score(trials, split="sessions").cost


def renamed(**names):
    return lambda trials: trials.rename(columns=names)


@pytest.mark.parametrize(
    ("change", "task", "message"),
    [
        (renamed(subject="rat"), {}, "no column is called 'subject'(.|\n)*task.subject"),
        (renamed(reward="rewards"), {}, "no column is called 'reward': did you mean 'rewards'"),
        (renamed(reward="Choice"), {}, "2 columns are called 'choice'"),
        (renamed(session="session_id"), {}, "one is called 'session_id'.*task.session"),
        (renamed(session="block"), {}, "have the same 'subject' and 'trial'.*task.session"),
        (lambda t: t.assign(subject=t["subject"].mask(t["trial"] == 2)), {}, "needs its 'subject'"),
        (lambda t: t.assign(reward=t["reward"].mask(t["trial"] == 2, "late")), {}, "task.missing"),
        (
            lambda t: t.assign(session=t["session"].map(lambda n: f"0{n}/0{10 - n}/2024")),
            {},
            "year",
        ),
        (lambda t: t.assign(choice=1), {}, "from 2 to 64 options"),
        (lambda t: t.assign(test=0), {"split": "test"}, "holds out no trial"),
        (lambda t: t.assign(test="no"), {"split": "test"}, "holds text"),
        (lambda t: t, {"split": "animals"}, "no column is called 'animals'"),
        (lambda t: t, {"folds": 9}, "needs as many subjects"),
        (lambda t: t, {"examples": 9}, "a life is a whole session"),
        (lambda t: t[t["subject"] == "Rex1"], {}, 'one subject.*"sessions"'),
        (lambda t: t[t["subject"] < "Rex4"], {}, "no error could be given.*task.folds = 3"),
    ],
)
def test_what_is_missing_or_in_doubt_is_refused_by_name(trials, change, task, message):
    with pytest.raises(gpm.InputError, match=message):
        score(change(trials.astype({"reward": object})), **task)


def test_a_step_cannot_look_ahead(trials):
    class Peeks(Bandit):
        def step(self, state, rule, random, age):
            return super().step(state, rule, random, age + 1)

    with pytest.raises(gpm.InputError, match="only its own trial"):
        score(trials, problem=Peeks)


def test_the_users_own_code_meets_a_whole_session(trials):
    life = gpm.simulate(Bandit(data=trials), Q, settings={"task.held_out": 0})
    own = max((session for _, session in trials.groupby(["subject", "session"])), key=len)
    np.testing.assert_allclose(life.losses, losses_by_hand(own))


def test_personal_numbers_find_each_animals_rate_and_newcomers_are_scored_on_their_second_half():
    animals = simulated_animals(5, animals=24, sessions=6, trials=200)
    animals["test"] = (animals["subject"] > 16) | (animals["trial"] > 190)
    found = pd.DataFrame(score(animals, "q-forgetting", split="test", personal=True).subjects)
    assert found["trials"].tolist() == [60] * 16 + [600] * 8
    rates = animals.groupby("subject")["rate"].first()
    assert np.corrcoef(found["theta2"] + found["theta3"], rates)[0, 1] > 0.8


def test_personal_numbers_do_not_depend_on_the_scale_of_the_loss(trials):
    class Scaled(Bandit):
        worst = 20_000.0

        def step(self, state, rule, random, age):
            state, loss = super().step(state, rule, random, age)
            return state, 1000 * loss

    plain, scaled = (score(trials, problem=one, personal=True) for one in (Bandit, Scaled))
    assert scaled.cost == pytest.approx(1000 * plain.cost, rel=1e-3)


def choices_of(run):
    result = run.result
    rivals = [one["rule"] for one in result["tuned"].values()]
    front = [one["program"] for one in result["front"]]
    return run.history, front, result["recommended"]["program"], rivals, result["personal"]


@pytest.fixture(scope="module")
def marked(trials):
    return trials.assign(test=(trials["session"] > 7) | (trials["trial"] % 20 == 0))


@pytest.fixture(scope="module")
def run(marked, tmp_path_factory):
    settings = BRIEF | {"task.split": "test", "task.personal": True}
    return gpm.evolve(Bandit(data=marked), tmp_path_factory.mktemp("run"), settings=settings)


def test_nothing_held_out_touches_the_search_the_tuning_or_the_choice(run, marked, tmp_path):
    flipped = marked.assign(choice=marked["choice"] ^ marked["test"])
    settings = BRIEF | {"task.split": "test", "task.personal": True}
    other = gpm.evolve(Bandit(data=flipped), tmp_path, settings=settings, threads=1)
    assert choices_of(other) == choices_of(run)
    assert [row["q theta2"] for row in other.subjects] == [row["q theta2"] for row in run.subjects]
    assert other.result["cost"] > run.result["cost"]


def test_the_table_of_subjects_adds_up_to_the_result(run, gpmod):
    table, result = pd.DataFrame(run.subjects), run.result
    for column, figures in (("cost", result["recommended"]), ("q cost", result["tuned"]["q"])):
        assert np.average(table[column], weights=table["trials"]) == pytest.approx(figures["cost"])
    assert gpm.evaluate(run).cost == result["recommended"]["cost"]
    Path("table.csv").write_text(gpmod("show", run.path, "--subjects").out)
    pd.testing.assert_frame_equal(pd.read_csv("table.csv"), table)


def test_a_run_is_never_scored_on_its_searched_trials_as_if_they_were_new(run, marked):
    with pytest.raises(gpm.InputError, match="as if they were new"):
        score(marked.assign(subject=marked["subject"] + "x"), run, Bandit)
    with pytest.raises(gpm.InputError, match="built into the stored problem"):
        gpm.evaluate(run, settings={"task.split": "subjects"})
    assert score(simulated_animals(9, 4, 2, 50), run, Bandit, held_out=0).cost > 0


def test_the_other_commands_work_on_a_run(run, gpmod):
    assert gpmod("traits", run.path, "--json").json[0]["lesions"]
    (tuned,) = gpmod("tune", "--config", run.path, "--set", "task.personal=false", "--json").json
    assert tuned["cost"] < tuned["given"]["cost"]
    for form in ("python", "latex"):
        assert "chosen" in gpmod("show", run.path, "--format", form).out
    assert "nodes" in gpmod("show", run.path, "--simplify").out


@pytest.mark.slow
def test_a_report_names_no_subject_unless_asked(run):
    def texts():
        return {file.name: file.read_text() for file in [page, *run.path.glob("figures/*")]}

    page = run.report()
    assert {"subjects.svg", "session.svg", "personal.csv"} <= texts().keys()
    assert not any("Rex" in text for text in texts().values())
    run.report(names=True)
    assert "Rex3" in texts()["subjects.csv"] and "Rex" in texts()["report.html"]


@pytest.mark.slow
def test_folds_hold_out_each_subject_once_and_resume_on_islands(trials, gpmod):
    trials.to_csv("trials.csv", index=False)
    settings = BRIEF | {"task.data": "trials.csv", "task.folds": 2, "evolution.islands": 2}
    first = gpmod("run", "choices", *flags(settings), "--out", "whole", "--threads", 1)
    assert "8 subjects, 72 sessions" in first.err and "personal data" in first.err
    assert "The folds" in first.out and "where chance is 0.5000" in first.out
    gpmod("run", "choices", *flags(settings | {"evolution.generations": 2}), "--out", "parts")
    Path("trials.csv").unlink()
    assert gpmod("resume", "parts", "--set", "evolution.generations=3").status == 0
    whole, parts = (Path(name, "result.json").read_text() for name in ("whole", "parts"))
    assert whole == parts
    result = json.loads(whole)
    table = pd.DataFrame(result["subjects"])
    assert table["held_out"].all() and table["trials"].sum() == len(trials)
    assert np.average(table["cost"], weights=table["trials"]) == pytest.approx(result["cost"])
    one, other = sorted(fold["cost"] for fold in result["folds"])
    assert one < result["cost"] < other
    assert gpmod("report", "whole").status == 0
    assert Path("whole/figures/predictions.csv").exists()


@pytest.mark.slow
def test_coin_tosses_get_a_small_rule_that_is_not_said_to_beat_chance(gpmod):
    choice, reward = np.random.default_rng(0).integers(2, size=(2, 1000))
    coins = pd.DataFrame({"subject": np.arange(1000) // 100, "choice": choice, "reward": reward})
    coins.to_csv("coins.csv", index=False)
    settings = flags({"task.data": "coins.csv", "evolution.generations": 12})
    assert gpmod("study", "choices", *settings, "--seeds", 1, "--out", "study").status == 0
    assert gpm.open_run("study/seed-1").result["size"] <= 5
    assert gpmod("report", "study").status == 0
    assert "cannot be shown to beat chance" in Path("study/seed-1/report.html").read_text()


@pytest.mark.slow
def test_ranks_give_the_bytes_of_one_process(trials, gpmod, start):
    trials.to_csv("trials.csv", index=False)
    words = "run", "choices", *flags(BRIEF | {"task.data": "trials.csv", "task.personal": "true"})
    assert gpmod(*words, "--out", "alone").status == 0
    start(*mpiexec("mpich", 2), *GPMOD, *words, "--out", "ranks").expect(0)
    assert results("ranks") == results("alone")
