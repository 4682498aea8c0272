from pathlib import Path

import pytest

from gp_modulation import evolve, open_run, study
from gp_modulation.api.kinds import run_settings
from gp_modulation.backprop.figures import run_figures, study_figures
from gp_modulation.backprop.page import PAGES, measured_run
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory


def measured(path):
    directory = RunDirectory(path)
    return measured_run(directory, run_settings(directory), Team(1))


@pytest.fixture
def run(tmp_path):
    def run(config, seed=1, years=30, hidden=36):
        settings = {"evolution.years": years, "evolution.population": 8, "learning.hidden": hidden}
        path = tmp_path / f"{config}-{seed}-{hidden}"
        return measured(evolve(config, path, settings=settings, seed=seed).path)

    return run


def drawn(figures):
    for drawn in figures:
        drawn.drawn("svg")
    assert len({drawn.name for drawn in figures}) == len(figures)
    return {drawn.name: drawn for drawn in figures}


def curve(drawn, label, column="middle"):
    pairs = zip(drawn.columns["curve"], drawn.columns[column], strict=True)
    return [value for name, value in pairs if name == label]


def genes(run, name):
    return [record.genes[name] for record in run.history]


def test_a_runs_figures_draw_its_history_and_its_measures(run):
    main = run("backprop")
    figures = drawn(run_figures(main))
    for name in ("spo1", "spo2", "toff", "neutral"):
        assert curve(figures["offsets"], name) == genes(main, name)
    products = [a * b for a, b in zip(genes(main, "eta_ho"), genes(main, "spo2"), strict=True)]
    assert curve(figures["effective-rate"], "η_HO·spo2") == products
    assert curve(figures["genes"], "HO") == genes(main, "iw_ho") + genes(main, "eta_ho")
    assert curve(figures["learning"], "errors") == main.result.errors_by_age
    assert figures["offsets"].figure.axes[0].lines[-1].get_ydata() == [0.25, 0.25]
    for figure in figures.values():
        assert all(words in figure.caption for words in ("spo1 is", "spo2 is", "toff moves"))
        assert "unfinished" not in figure.figure.get_suptitle()


def test_a_run_without_offsets_has_no_figures_of_them(run):
    assert [drawn.name for drawn in run_figures(run("backprop-ce"))] == [
        "learning",
        "genes",
        "errors",
    ]


def test_an_unfinished_run_is_measured_from_its_checkpoint_even_before_its_first_record(
    run, tmp_path
):
    errors = run("backprop", years=3).result.errors_by_age
    (tmp_path / "backprop-1-36/result.json").unlink()
    young = measured(tmp_path / "backprop-1-36")
    (learning,) = drawn(run_figures(young)).values()
    assert curve(learning, "errors") == errors
    assert "unfinished" in learning.figure.get_suptitle()
    assert b"unfinished run" in study_figures({"a": [young]})[0].drawn("svg")


def test_no_title_carries_the_hash_of_a_users_mapping():
    stored = measured(Path(__file__).parents[1] / "fixtures/format-2/backprop")
    for figure in (run_figures(stored)[0], study_figures({"a": [stored]})[1]):
        assert "on xor" in figure.figure.get_suptitle()
        assert "7eabbcde4925" not in figure.title + figure.figure.get_suptitle()


def test_a_study_sets_the_effective_rate_beside_that_of_cross_entropy(run):
    squared = [run("backprop"), run("backprop", seed=2, years=20)]
    crossed, other = run("backprop-ce"), run("backprop-quasireg-sse-toff")
    figures = drawn(study_figures({"a": squared, "b": [crossed], "c": [other]}))
    assert curve(figures["effective-rate-what"], "η_HO of CE") == genes(crossed, "eta_ho")
    long, short = (genes(seed, "spo2") for seed in squared)
    assert curve(figures["offsets-what"], "spo2", "high") == [*map(max, long, short), long[-1]]
    assert set(figures["offsets-quasireg"].columns["curve"]) == {"toff", "neutral"}
    compared = figures["conditions-1"].columns
    assert compared["condition"][2:] == ("CE on What", "SSE with toff on QuasiReg")
    assert compared["stuck_share"][3] == other.result.stuck_share


def test_a_shared_scale_cuts_off_no_curve(run):
    conditions = {str(hidden): [run("backprop-ce", hidden=hidden)] for hidden in (2, 80)}
    for order in (conditions, dict(reversed(conditions.items()))):
        drawn = next(drawn for drawn in study_figures(order) if drawn.name == "learning-what")
        assert all(axes.get_ylim()[1] > max(drawn.columns["high"]) for axes in drawn.figure.axes)


def test_conditions_that_read_alike_are_labelled_by_their_names_as_plain_text(run):
    conditions = {r"$\small{$": [run("backprop-ce", hidden=4)], "large": [run("backprop-ce")]}
    assert drawn(study_figures(conditions))["conditions-1"].columns["condition"] == tuple(
        conditions
    )


def test_the_figures_end_on_the_genes_of_the_table(run, tmp_path):
    main = run("backprop")
    stored = open_run(tmp_path / "backprop-1-36").history[-1]["genes"]
    assert stored != main.result.genes == main.history[-1].genes


def test_a_study_counts_held_and_evolved_offsets_apart(gpmod):
    brief = {"evolution.years": 10, "evolution.population": 8, "learning.hidden": 4}
    vary = {"learning.fixed": [{}, {"spo2": 0.26}, {"spo2": 3}]}
    found = study("backprop", "s", seeds=[1, 2], vary=vary, settings=brief, threads=1)
    runs = [(row["condition"], RunDirectory(found.path / row["path"])) for row in found.table]
    opened = ((name, directory, run_settings(directory)) for name, directory in runs)
    evolved, held = PAGES.study(opened, Team(1)).answer.remarks
    assert "Of the 2 runs in which spo2 evolved, yes in 0" in evolved
    assert "Of the 4 runs in which spo2 was held, yes in 2, partly in 2 and no in 0" in held
