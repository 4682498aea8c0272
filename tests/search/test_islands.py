"""A run's bytes depend on its islands, and never on who computes them."""

import threading
from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from benchmarks._ranks import on_ranks
from gp_modulation.analysis.ancestry import ancestors
from gp_modulation.api.kinds import load_settings
from gp_modulation.api.questions import stored_run
from gp_modulation.common.errors import Failure, Stopped
from gp_modulation.evolution.search import ProgramSearch
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.loop import drive
from gp_modulation.search.advice import idle_ranks_advice
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.settings import Evolution
from tests.runs.processes import GPMOD, mpiexec, results
from tests.support import SMALL, flags

ISLANDS = SMALL | {"evolution.islands": 3, "evolution.migrate_every": 2, "task.examples": 30}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_on(ranks, config, out, changes, watch=lambda team, done: None):
    settings = load_settings(config, changes)

    def job(team):
        search = ProgramSearch(settings, team)
        return drive(search, settings, Path(out), team, True, lambda done, *_: watch(team, done))

    return on_ranks(ranks, job)[0]


@pytest.mark.parametrize("config", ["paper", "archive", "oja"])
def test_threads_ranks_and_extending_change_no_byte(config):
    changes = ISLANDS | {"evolution.list_nodes": 2}
    gpm.evolve(config, "alone", settings=changes, threads=1)
    gpm.evolve(config, "threads", settings=changes, threads=4)
    run_on(2, config, "ranks", changes | {"evolution.generations": 3})
    run_on(5, config, "ranks", changes | {"evolution.generations": 4})
    run_on(3, config, "ranks", changes)
    assert results("alone") == results("threads") == results("ranks")


@pytest.mark.parametrize("ranks", [3, 7])
def test_ranks_that_each_breed_their_own_slots_give_the_history_of_one(ranks):
    changes = SMALL | {"evolution.population": 233, "evolution.generations": 9}
    gpm.evolve("paper", "alone", settings=changes, threads=1)
    run_on(ranks, "paper", "ranks", changes)
    assert results("ranks") == results("alone")


@pytest.mark.slow
def test_real_ranks_share_islands(start, gpmod):
    words = "run", "archive", *flags(ISLANDS | {"evolution.islands": 2})
    start(*mpiexec("openmpi", 3), *GPMOD, *words, "--out", "ranks").expect(0)
    gpmod(*words, "--out", "alone")
    assert results("ranks") == results("alone")


@pytest.mark.parametrize("ranks", [2, 5])
def test_a_stop_on_one_rank_saves_all_islands(ranks):
    def stop(team, done):
        if team.rank == 1 and done == 2:
            team.halt.request()

    assert all(isinstance(end, Stopped) for end in run_on(ranks, "paper", "run", ISLANDS, stop))
    assert RunDirectory("run").checkpoint().steps == 2
    gpm.evolve("paper", "run", settings=ISLANDS, resume=True)
    assert results("run") == results(gpm.evolve("paper", "whole", settings=ISLANDS).path)


@pytest.mark.parametrize("ranks", [2, 5])
def test_a_failure_on_one_island_ends_all_ranks(ranks, monkeypatch):
    step = ArchiveScheme.step

    def failing(scheme, last, index, key):
        if key == derive_key(1, "breed", 2, 1) and scheme._scorer.team.rank == 0:
            raise RuntimeError("the memory is bad")
        return step(scheme, last, index, key)

    monkeypatch.setattr(ArchiveScheme, "step", failing)
    for end in run_on(ranks, "archive", "run", ISLANDS):
        assert isinstance(end, Failure) and "the memory is bad" in str(end)


@pytest.mark.parametrize("config", ["paper", "archive"])
def test_programs_cross_between_islands_only_at_a_migration(config):
    def run_with(every):
        changes = ISLANDS | {"evolution.migrate_every": every}
        return stored_run(gpm.evolve(config, f"every-{every}", settings=changes).path, Team(1))

    run, apart = run_with(3), run_with(100)
    for generation in range(1, 6):
        joined, before = run.population(generation), run.population(generation - 1).forest
        is_as_apart = set(joined.forest) <= {*apart.population(generation).forest, *before}
        assert is_as_apart or generation >= 3
        assert run.history[generation].best_cost == joined.costs.min()
        slots = np.flatnonzero(joined.parents[:, 0] >= 0)
        survivors = [s for s in slots if joined.forest[s] == before[joined.parents[s, 0]]]
        assert max(survivors) > len(joined.forest) / 2  # so parents are found on later islands
    assert list(joined.forest) != list(apart.population(5).forest)
    best = run.parse(run.result.best.as_evolved)
    assert list(ancestors(best, 5, run.population))[-1].generation == 0


@pytest.mark.parametrize("config", ["paper", "archive"])
@pytest.mark.parametrize("every", [1, 6])
def test_lines_of_descent_stay_whole_through_every_journey(config, every):
    changes = ISLANDS | {"evolution.migrate_every": every, "evolution.generations": 9}
    run, heirs = stored_run(gpm.evolve(config, "run", settings=changes).path, Team(1)), 0
    for generation in range(1, 9):
        now, before = run.population(generation), run.population(generation - 1)
        for program, cost, (parent, mate) in zip(now.forest, now.costs, now.parents, strict=True):
            if np.isinf(cost):
                assert program == before.forest[parent]
            elif mate < 0 <= parent and np.isinf(before.costs[parent]):
                assert generation % every == 0 and len(program) == len(before.forest[parent])
                heirs += 1
    assert heirs


def test_a_run_resumes_exactly_while_programs_travel():
    changes = ISLANDS | {"evolution.migrate_every": 6, "evolution.generations": 8}
    gpm.evolve("archive", "whole", settings=changes)
    for generations in (3, 4, 6, 8):
        run_on(3, "archive", "parts", changes | {"evolution.generations": generations})
    assert results("parts") == results("whole")


def test_islands_run_ahead_of_a_slow_one_until_they_need_its_travellers(monkeypatch):
    changes = ISLANDS | {"evolution.islands": 2, "evolution.migrate_every": 6}
    step, has_run_ahead, order = ArchiveScheme.step, threading.Event(), []

    def held_up(scheme, last, index, key):
        island = int(key == derive_key(1, "breed", index, 1))
        if (island, index) == (1, 0):
            has_run_ahead.wait(60)
        order.append((island, index))
        if (island, index) == (0, 5):
            has_run_ahead.set()
        return step(scheme, last, index, key)

    monkeypatch.setattr(ArchiveScheme, "step", held_up)
    run_on(2, "archive", "run", changes | {"evolution.generations": 7})
    assert order.index((0, 5)) < order.index((1, 0)) < order.index((1, 3)) < order.index((0, 6))


def test_ranks_that_would_idle_are_told_of_islands(caplog):
    assert idle_ranks_advice(Evolution(), 64 * 10_000, 4) is None
    assert idle_ranks_advice(Evolution(), 1024 * 10_000, 15) is None
    assert idle_ranks_advice(Evolution(scheme="archive", islands=128), 64 * 10_000, 128) is None
    assert "evolution.islands=128" in idle_ranks_advice(Evolution(), 64 * 10_000, 128)
