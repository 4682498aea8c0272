import csv
import json
import os
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from gp_modulation.experiments.programs.ancestry import largest_jumps
from tests.support import SMALL, flags

MARKUP = "<img src=x onerror=alert(1)> & $a_$ <b>bold"


@pytest.fixture
def visit():
    """Opens a page in a real browser, which must neither complain nor reach out."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("GPMOD_SKIP_NOTHING") else pytest.skip)(
            "Chromium is not on the PATH"
        )
    incidents = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda incident: incidents.append(str(incident)))

        def open_page(folder):
            address = Path(folder, "report.html").resolve().as_uri()
            page.on("request", lambda r: r.is_navigation_request() or incidents.append(r.url))
            page.goto(address)
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            return page

        yield open_page
    assert incidents == []


def figures(folder):
    return {path.stem for path in Path(folder, "figures").glob("*.svg")}


def test_a_runs_page_works_offline_and_keeps_its_name_as_text(gpmod, visit):
    improving = {
        "evolution.generations": 15,
        "evolution.start_depths": [0, 2],
        "evolution.population": 300,
    }
    gpmod("run", "paper", *flags(SMALL | improving), "--out", MARKUP)
    assert gpmod("report", MARKUP).status == 0
    assert figures(MARKUP) == {
        "modulation",
        "symbols",
        "invasions",
        "progress",
        "curves",
        "recovery",
    }
    for picture in Path(MARKUP, "figures").glob("*.svg"):
        ElementTree.parse(picture)
        with picture.with_suffix(".csv").open(encoding="utf-8") as file:
            assert len(list(csv.reader(file))) > 10

    page = visit(MARKUP)
    assert page.inner_text("h1") == MARKUP
    history = Path(MARKUP, "history.jsonl").read_text().splitlines()
    for generation in (0, 7, 14):
        page.fill("#generation", str(generation))
        assert page.inner_text("#summary").startswith(f"Generation {generation}:")
        assert page.locator("#tree rect").count() == json.loads(history[generation])["best_size"]
        assert page.locator("#curves polyline").count() == 4
    jump = page.locator("#jumps button").first
    jump.click(timeout=10_000)
    assert page.inner_text("#summary").startswith(f"Generation {jump.inner_text()}:")
    assert page.locator("#tree .changed").count() > 0


def test_a_studys_page_gives_gaps_and_the_order_of_onsets(gpmod, visit):
    vary = ("--vary", "evolution.selection=tournament,none", "--threads", 1)
    gpmod("study", "paper", *flags(SMALL), "--seeds", "1-2", *vary, "--out", "study")
    assert gpmod("report", "study").status == 0
    assert figures("study") == {"gaps", "onsets"}
    text = visit("study").inner_text("body")
    assert "4 of 4 runs finished" in text and "0 of 2 (95% interval 0% to 84%)" in text


def test_a_run_in_progress_without_populations_has_a_page(gpmod):
    gpmod("run", "archive", *flags(SMALL | {"store.populations_every": 0}), "--out", "run")
    Path("run/result.json").unlink()
    with Path("run/history.jsonl").open("a") as history:
        history.write('{"generation": 6, "best')
    assert gpmod("report", "run").status == 0
    assert "The best rule so far" in Path("run/report.html").read_text()
    assert figures("run") == {"modulation", "progress", "curves", "recovery"}
    Path("run/history.jsonl").write_text("")
    assert gpmod("report", "run").status == 0
    assert "nothing to draw yet" in Path("run/report.html").read_text()


def test_a_committees_page_has_the_front(gpmod):
    gpmod("run", "committee", *flags(SMALL | {"task.examples": 40}), "--out", "run")
    assert gpmod("report", "run").status == 0
    assert "front" in figures("run")


def test_a_backprop_run_has_a_page(gpmod):
    gpmod("run", "backprop", "--set", "evolution.years=30", "--out", "run")
    assert gpmod("report", "run").status == 0
    assert Path("run/report.html").read_text().count("<img") == len(figures("run")) > 1


def test_jumps_are_falls_of_the_record_not_returns_to_it():
    assert largest_jumps([700, 650, 690, 650, 600, 599.9]) == [1, 4]
