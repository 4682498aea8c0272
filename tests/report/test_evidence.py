"""What a study and a run say of their evidence, on a learner with measures."""

import re
from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.api.questions import stored_run
from gp_modulation.evolution.rescoring import held_out_figures
from gp_modulation.parallel.team import Team
from gp_modulation.report.answers import on_recommending
from gp_modulation.report.tables import front_table
from tests.problems.test_measures import Measured
from tests.report.support import data_of, text_of
from tests.support import flags

SETTINGS = {
    "evolution.generations": 1,
    "evolution.population": 10,
    "evolution.list_nodes": 3,
    "archive.max_nodes": 3,
    "final.choose_replicas": 64,
    "final.check_replicas": 8,
    "final.report_replicas": 4096,
}
GOOD, POOR = "language.terminals=error", "language.terminals=none"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One condition is kept from the only input, so it cannot do well."""
    path, vary = tmp_path_factory.mktemp("evidence") / "s", {"language.terminals": [[], ["error"]]}
    found = gpm.study(Measured, path, seeds=[1, 2, 3], vary=vary, settings=SETTINGS, threads=1)
    found.report(threads=1)
    return found


@pytest.fixture(scope="module")
def run(study):
    found = gpm.open_run(study.path / GOOD / "seed-2")
    found.report(threads=1)
    return found


def test_a_study_opens_with_which_setting_is_better_and_how_surely(study):
    verdict, found = text_of(study.path, "verdict"), study.evidence(threads=1)
    gaps = [row["gap_to_rival"] for row in study.table if row["condition"] == GOOD]
    assert f"lowest with language.terminals = error: {np.mean(gaps):+.2%}" in verdict
    assert "clearly better than language.terminals = none (lower on 3 of 3 seeds" in verdict
    assert found["conditions"][GOOD]["spread"]["mean"] == pytest.approx(np.mean(gaps))
    assert [(one["leader"], one["wins"]) for one in found["contrasts"]] == [(GOOD, 3)]


def test_a_study_names_what_recurs_and_the_rule_that_its_seeds_agree_on(study):
    answer, found = text_of(study.path, "answer"), study.evidence(threads=1)["conditions"][GOOD]
    assert "agree on was found by 3 of 3" in answer and "the term error (in 3)" in answer
    assert found["agreed"]["seeds"] == [1, 2, 3] and "error" in found["agreed"]["rule"]


def test_a_studys_curves_are_means_over_its_seeds_with_their_standard_errors(study):
    rows = data_of(study.path, "curves")
    first = {row["curve"]: row for row in rows if float(row["examples seen"]) == 1}
    assert list(first) == [
        "language.terminals = none",
        "language.terminals = error",
        "delta, tuned",
    ]
    few = {"task.replicas": 1}
    guesses = [gpm.evaluate(one, settings=few).measures["guess"].curve[0] for one in study.runs[:3]]
    drawn = first["language.terminals = none"]
    assert float(drawn["guess"]) == pytest.approx(np.mean(guesses), rel=1e-4)
    error = np.std(guesses, ddof=1) / np.sqrt(3)
    assert float(drawn["standard error of guess"]) == pytest.approx(error, abs=1e-4)
    assert drawn["late"] == "" and float(drawn["standard error of mean loss"]) > 0


def test_costs_on_different_tasks_are_not_compared(gpmod):
    class Unrivalled(Measured):
        known = {}

    vary = {"task.examples": [3, 20]}
    found = gpm.study(Unrivalled, "s", seeds=1, vary=vary, settings=SETTINGS, threads=1)
    assert found.evidence(threads=1)["contrasts"] == []


def test_a_seeds_page_names_its_setting_and_links_back_also_when_reported_alone(study, run):
    for page in (run.path, study.path / GOOD / "seed-1"):
        assert text_of(page, "study").endswith("of the study s, with language.terminals = error")
        assert 'href="../../report.html"' in (page / "report.html").read_text()
    study.report(threads=1)
    assert "Generation" in text_of(run.path, "generations")


def test_a_runs_page_has_its_measures_and_says_which_inputs_matter(run):
    row = next(row for row in data_of(run.path, "curves") if row["curve"] == "delta")
    assert (float(row["examples seen"]), float(row["guess"])) == (1, 5)
    assert float(row["standard error of noise"]) == pytest.approx(3 / 64, rel=0.1)
    assert "Measures by examples seen" in (run.path / "report.html").read_text()
    assert re.search(r"rises by [\d.,]+% without error", text_of(run.path, "answer"))
    assert "“Recommended” is the smallest" in text_of(run.path, "aside")


def test_the_first_screen_says_so_if_there_is_a_better_rule_than_the_recommended(run):
    result = stored_run(run.path, Team(1)).result

    def aside(change):
        best = {"best_program": "another", "size": 99, "cost": result.answer.cost + change}
        return on_recommending(result.model_copy(update=best), "rule")

    assert "a better rule exists" in aside(-1) and "99 nodes" in aside(-1)
    assert "a better rule exists" not in aside(1)


def test_evaluate_shows_the_measures_of_each_part_of_a_mixture(gpmod):
    Path("mine.py").write_text(
        "from tests.problems import test_measures\nclass Mine(test_measures.Measured): pass"
    )
    mixture = flags({"task.replicas": 64, "mixture.examples": "[2,20]"})
    out = gpmod("evaluate", "delta", "--config", "mine.py", *mixture, "--plot", "a.svg").out
    guesses = re.findall(r"^guess +delta +(.*)", out, re.MULTILINE)
    assert [line.split()[::3] for line in guesses] == [
        ["5.000", "7.500"],
        ["7.500", "9.990", "10.000"],
    ]
    assert ">guess<" in Path("a.svg").read_text()


def test_the_sliders_costs_agree_with_the_tables_far_better_than_its_few_replicas_would(run):
    stored = stored_run(run.path, Team(1))
    best = stored.parse(stored.result.best_program)
    twin = stored.parse(f"1.0001 * ({stored.result.infix})")
    own, near = held_out_figures(stored, [best, twin])
    alone = stored.scorer.scores([twin], stored.report_key, 1024)[0]
    assert own.cost_text == stored.result.cost_text
    assert abs(near.cost - own.cost) < 0.05 * abs(alone.cost - own.cost)
    assert near.gap == pytest.approx(own.gap, abs=1e-4)


def test_a_front_lists_no_larger_rule_that_does_worse(run):
    stored = stored_run(run.path, Team(1))
    *_, last = front = stored.result.front
    changes = ({"size": 98, "cost": last.cost + 1}, {"size": 99, "cost": last.cost - 1})
    more = [last.model_copy(update=one | {"program": "1"}) for one in changes]

    def sizes(sample):
        result = stored.result.model_copy(update={"front": [*front, *more], "sample": sample})
        return {row[0] for row in front_table(stored.settings, result).rows} & {"98", "99"}

    assert sizes("") == {"99"} and sizes("9 held-out trials") == {"98", "99"}


def test_show_marks_only_a_quotient_whose_cost_rests_on_dividing_by_0(gpmod, run):
    def shown(rule):
        return gpmod("show", rule, "--config", run.path).out

    assert "div(" not in shown("0.1 * error + 1 / (error - 1)")
    assert "div(" in shown("1 / (error - 10)  + 0.1 * error / step(error - 5)")


def test_a_studys_answer_explains_only_the_formulas_that_it_shows(tmp_path):
    class WithAnExponentialRival(Measured):
        known = {"delta": "0.5 * error + 0.01 * exp(error)"}

    settings = SETTINGS | {"language.operators": ["*"]}
    study = gpm.study(WithAnExponentialRival, tmp_path, seeds=[1], settings=settings, threads=1)
    study.report(threads=1)
    assert "argument of exp" in text_of(study.runs[0].path, "answer")
    assert "argument of exp" not in text_of(study.path, "answer")
