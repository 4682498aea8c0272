"""Each kind of page, in a real browser."""

import csv
import io
import json
import os
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import gp_modulation as gpm
from gp_modulation.analysis.ancestry import largest_jumps
from gp_modulation.report import slider
from gp_modulation.scoring.figures import Estimate
from tests.report.support import CUT_OFF, LONG_ROOT, data_of, program
from tests.support import SMALL, flags

FIXTURES = Path(__file__).parents[1] / "fixtures"
MARKUP = "<img src=x onerror=alert(1)> & $a_$ <b>bold"
BRIEF = SMALL | {"task.examples": 30}

# The size on the screen of the smallest text, leaving out figures, and trees that shrink to fit.
SMALLEST_TEXT = """() => {
  const size = (element) => parseFloat(getComputedStyle(element).fontSize);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const zoom = ({ a, b }) => Math.hypot(a, b);
  const drawn = all(".pair svg text").map((text) => size(text) * zoom(text.getScreenCTM()));
  return Math.min(...drawn, ...all("p, td, th, button, math").map(size));
}"""
CLIPBOARD = """async () => {
  for (let tries = 0; tries < 500; tries++) {
    const text = await navigator.clipboard.readText();
    if (text) return text;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        # Without its cache of whole pages, Back loads a page anew and restores its inputs.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def visit(browser):
    """Opens a page on a phone's screen. The browser must neither complain nor reach out."""
    context = browser.new_context(
        viewport={"width": 400, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, incidents = context.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda incident: incidents.append(str(incident)))
    page.on("request", lambda r: r.is_navigation_request() or incidents.append(r.url))

    def open_page(folder):
        page.goto(Path(folder, "report.html").resolve().as_uri())
        check_is_sound(page)
        return page

    yield open_page
    context.close()
    assert incidents == []


def check_is_sound(page):
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert page.evaluate(SMALLEST_TEXT) >= 11
    assert page.evaluate(CUT_OFF) == []
    links = "[...document.links].filter(link => !link.download).map(link => link.href)"
    for address in map(urlparse, page.evaluate(links)):
        assert address.scheme == "file" and Path(unquote(address.path)).is_file()
        assert not address.fragment or page.locator(f"#{address.fragment}").count() == 1


def figures(folder, form="svg"):
    return {path.stem for path in Path(folder, "figures").glob(f"*.{form}")}


def rows(page, title):
    return page.locator(f"section:has(> h2:text-is('{title}')) tbody tr")


def copied(page, holder, button):
    page.evaluate("navigator.clipboard.writeText('')")
    holder.get_by_role("button", name=button).first.click()
    return page.evaluate(CLIPBOARD)


def stored(name):
    return gpm.open_run(shutil.copytree(FIXTURES / name, Path(name).name))


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """A run of the paper's scheme that improves, with its page."""
    improving = {
        "evolution.generations": 12,
        "evolution.start_depths": [0, 2],
        "evolution.population": 200,
        "final.report_replicas": 2048,
    }
    path = tmp_path_factory.mktemp("pages") / MARKUP
    run = gpm.evolve("paper", path, settings=SMALL | improving, threads=1)
    run.report(threads=1)
    return run


def test_a_page_opens_with_the_task_and_the_answer_and_keeps_its_name_as_text(paper, visit):
    page = visit(paper.path)
    assert page.inner_text("h1") == MARKUP
    assert "N = 11" in page.inner_text("#task")
    assert f"{paper.result['gap']:.1%} higher" in page.inner_text("#verdict")
    assert Estimate(**paper.result).cost_text in rows(page, "How it compares").first.inner_text()
    assert page.locator("#winner rect").count() == paper.result["size"]
    terms = set(page.locator("dt").all_inner_texts())
    assert terms >= {"cost", "gap", "the bound", "replica", "held-out", "surprise", "performance"}
    assert "Caticha" in page.inner_text("#terms")


def test_each_figure_is_saved_with_its_data(paper):
    names = {"modulation", "symbols", "invasions", "progress", "curves", "recovery"}
    assert figures(paper.path) == names
    for picture in Path(paper.path, "figures").glob("*.svg"):
        ElementTree.parse(picture)
        with picture.with_suffix(".csv").open(encoding="utf-8") as file:
            assert len(list(csv.reader(file))) > 10


def test_dark_mode_darkens_the_page_and_its_figures(paper, visit):
    page = visit(paper.path)
    for scheme, is_dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        for part in ("#answer", "figure img", "#costs", "#tree"):
            picture = Image.open(io.BytesIO(page.locator(part).first.screenshot()))
            greys = np.asarray(picture.convert("L"))
            assert (np.median(greys) < 60) == is_dark and np.ptp(greys) > 120, (scheme, part)
    heat_map = page.get_by_alt_text("The best rule's symbols")
    assert heat_map.evaluate("image => getComputedStyle(image).filter") == "none"


def test_any_generation_can_be_reached(paper, visit):
    page = visit(paper.path)
    for field, generation in (("#generation", 0), ("#typed", 11)):
        page.fill(field, str(generation))
        assert page.inner_text("#summary").startswith(f"Generation {generation}:")
        assert page.input_value("#generation") == page.input_value("#typed") == str(generation)
        assert page.locator("#tree rect").count() == paper.history[generation]["best_size"]
        assert page.locator("#curves polyline").count() == 4
        assert copied(page, page.locator("#formula"), "Copy text").startswith("F = ")
    page.fill("#typed", "999")
    page.press("#typed", "Enter")
    assert page.input_value("#typed") == "11"
    jump = page.locator("#jumps button").first
    jump.click()
    assert page.inner_text("#summary").startswith(f"Generation {jump.inner_text()}:")
    assert page.locator("#tree .changed").count() > 0


def test_after_back_the_slider_shows_the_generation_of_its_thumb(paper, visit):
    page = visit(paper.path)
    page.fill("#generation", "3")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#summary")).to_contain_text("Generation 3:")
    assert page.input_value("#generation") == page.input_value("#typed") == "3"


def test_the_slider_gives_the_winner_the_cost_of_the_tables(paper, visit):
    page, winner = visit(paper.path), paper.result["best_program"]
    generation = next(r["generation"] for r in paper.history if r["best_program"] == winner)
    page.fill("#typed", str(generation))
    assert f"cost {Estimate(**paper.result).cost_text}" in page.inner_text("#summary")


def test_a_page_that_is_sent_on_alone_gives_its_figures_and_data(paper, visit, tmp_path):
    shutil.copy(paper.path / "report.html", tmp_path)
    page = visit(tmp_path)
    for name in ("curves.svg", "curves.csv"):
        with page.expect_download() as download:
            page.click(f"a[download='{name}']")
        assert download.value.path().read_bytes() == (paper.path / "figures" / name).read_bytes()


def test_what_the_figures_find_is_in_the_text_and_their_data_has_their_words(paper, visit):
    answer = visit(paper.path).inner_text("#answer")
    onset = next(row for row in data_of(paper.path, "invasions") if row["method"] == "by lesion")
    when = f"took hold in generation {onset['onset']}" if onset["onset"] else "never took hold"
    assert f"By lesion, surprise {when}" in answer and "from a new teacher" in answer
    assert "without surprise" in answer
    for name, column in (("modulation", "rule"), ("curves", "curve")):
        assert "the bound" in {row[column] for row in data_of(paper.path, name)}
    assert float(data_of(paper.path, "recovery")[0]["standard error of the bound"]) > 0


def test_an_archives_page_has_its_whole_front_and_its_restarts(gpmod, visit, monkeypatch):
    restless = {"evolution.generations": 9, "archive.patience": 1, "evolution.islands": 2}
    changes = BRIEF | restless | {"task.label_noise": 0.1, "store.populations_every": 0}
    run = gpm.evolve("archive", "run", settings=changes, threads=1)
    monkeypatch.setattr(slider, "_MOST_SPANS", 2)
    assert gpmod("report", "run", "--figures", "pdf").status == 0
    assert "front" in figures("run", "pdf") and not figures("run")
    assert Path("run/figures/front.pdf").read_bytes().startswith(b"%PDF")

    page = visit("run")
    assert "0.1" in page.inner_text("#task") and "2 islands" in page.inner_text("#answer")
    front = rows(page, "The front").all()
    assert len(front) > 1 and "“Recommended” is" in page.inner_text("#aside")
    assert "jumps up" not in page.inner_text("#terms")
    texts = []
    for row, record in zip(front, run.result["front"], strict=True):
        assert Estimate(**record).gap_text in row.inner_text()
        texts.append(copied(page, row, "Copy text"))
    scores = gpm.evaluate(texts, settings=BRIEF | {"task.label_noise": 0.1}, threads=1)
    gaps = [record["gap"] for record in run.result["front"]]
    assert [score.gap for score in scores] == pytest.approx(gaps, abs=0.01)
    front[-1].locator("summary").click()
    expect(front[-1].locator("rect")).to_have_count(run.result["front"][-1]["size"])

    restarts = np.count_nonzero(np.diff([record["starts"] for record in run.history]))
    assert page.locator("#costs .restart").count() == restarts > 0
    ends = {run.history[0]["best_program"], run.history[-1]["best_program"]}
    left_out = next(r["generation"] for r in run.history if r["best_program"] not in ends)
    page.fill("#typed", str(left_out))
    assert f"--generation {left_out}" in page.inner_text("#remark")


def test_an_unfinished_mixture_has_an_answer_and_a_large_rule_is_seen_whole(gpmod, visit):
    only = {"evolution.generations": 1, "evolution.population": 1, "mixture.examples": [10, 20]}
    changes = SMALL | only | {"evolution.start_from": [LONG_ROOT], "evolution.max_depth": 30}
    gpm.evolve("paper", "run", settings=changes | {"store.populations_every": 0}, threads=1)
    Path("run/result.json").unlink()
    with Path("run/history.jsonl").open("a") as history:
        history.write('{"generation": 1, "best')
    assert gpmod("report", "run").status == 0
    assert figures("run") == {"modulation", "progress", "curves", "curves-2", "recovery"}

    page = visit("run")
    assert page.inner_text("#verdict").startswith("Not finished")
    assert rows(page, "The parts of the mixture").count() == 2
    assert copied(page, page.locator("#winner"), "Copy LaTeX").startswith(r"F = \frac{1}{\sqrt{")
    expect(page.locator("#winner .as-text")).to_be_visible()
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("new Promise(done => requestAnimationFrame(done))")
        assert page.evaluate(CUT_OFF) == []
    page.check("#winner .fit input")
    assert page.locator("#winner .tree svg").bounding_box()["width"] > 400

    Path("run/history.jsonl").write_text("")
    assert gpmod("report", "run").status == 0
    assert "nothing to draw yet" in visit("run").inner_text("#verdict")


def test_a_committees_page_has_the_front(gpmod):
    brief = BRIEF | {"evolution.generations": 2, "store.populations_every": 0}
    gpmod("run", "committee", *flags(brief), "--out", "run")
    assert gpmod("report", "run").status == 0
    assert figures("run") == {"modulation", "curves", "front", "progress"}


def test_a_problems_page_has_a_formula_for_each_rule(gpmod, visit):
    stored("format-2/problem").report(threads=1)
    page = visit("problem")
    assert "'bayes'" in page.inner_text("#verdict")
    for part in ("#answer", "#winner", "#formula"):
        equations = page.locator(f"{part} .equation").all()
        assert [copied(page, one, "Copy text")[:3] for one in equations] == ["F =", "G ="]
    assert rows(page, "How it compares").last.locator(".equation").count() == 2


def test_a_study_has_a_row_and_a_link_for_each_run(gpmod, visit):
    vary = "--vary", "evolution.selection=tournament,none", "--threads", 1
    gpmod("study", "paper", *flags(BRIEF), "--seeds", "1-3", *vary, "--out", MARKUP)
    last = Path(MARKUP, "evolution.selection=none")
    (last / "seed-2/result.json").unlink()
    shutil.rmtree(last / "seed-3")
    assert gpmod("report", MARKUP).status == 0
    assert figures(MARKUP) == {"curves", "modulations", "gaps", "onsets"}

    page = visit(MARKUP)
    assert "4 of 6 runs finished" in page.inner_text("#state")
    first = Path(MARKUP, "evolution.selection=tournament").iterdir()
    good = sum(gpm.open_run(path).result["good"] for path in first)
    assert f"{good} of 3 (95% interval" in rows(page, "The conditions").first.inner_text()
    finished, stopped, missing = rows(page, "Runs with evolution.selection = none").all()
    assert "stopped" in stopped.inner_text() and "missing" in missing.inner_text()
    gap = Estimate(**gpm.open_run(last / "seed-1").result).gap_text
    assert gap in finished.inner_text()
    formula = copied(page, finished, "Copy LaTeX")
    finished.get_by_role("link", name="seed 1").click()
    assert gap in rows(page, "How it compares").first.inner_text()
    assert copied(page, page.locator("#answer"), "Copy LaTeX") == formula
    check_is_sound(page)
    page.click("#study")
    expect(page.locator("h1")).to_have_text(MARKUP)


def test_a_study_keeps_a_runs_own_page_until_it_is_stale_and_stays_in_its_folder(gpmod):
    shutil.copytree(FIXTURES / "format-1/study", "study")
    shutil.copytree("study/seed-1", "outside")
    summary = json.loads(Path("study/summary.json").read_text())
    summary["runs"].append(summary["runs"][0] | {"path": "../outside"})
    Path("study/summary.json").write_text(json.dumps(summary))
    current, stale = (Path(f"study/seed-{seed}/report.html") for seed in (1, 2))
    current.write_text("its own"), stale.write_text("its own")
    os.utime(stale, (0, 0))
    assert gpm.open_study("study").report(figures="png", threads=1).exists()
    assert current.read_text() == "its own" and "<math" in stale.read_text()
    assert "gaps" in figures("study", "png") and not Path("outside/report.html").exists()


def test_a_backprop_page_gives_its_result_in_words(gpmod, visit):
    run = stored("format-1/backprop")
    assert gpmod("report", "backprop").status == 0
    page = visit("backprop")
    assert "the mapping" in page.inner_text("#verdict")
    assert f"{run.result['genes']['spo2']:.3g}" in page.inner_text("#answer .typeset")
    assert set(page.locator("dt").all_inner_texts()) >= {"spo1", "spo2", "toff"}
    assert "Bullinaria" in page.inner_text("#terms")
    assert page.locator("img").count() == len(figures("backprop")) > 1


def test_a_backprop_study_marks_its_unfinished_runs(gpmod, visit):
    brief = {"evolution.years": 10, "evolution.population": 8, "learning.hidden": 4}
    gpmod("study", "backprop-ce", *flags(brief), "--seeds", "1-2", "--threads", 1, "--out", "study")
    Path("study/seed-2/result.json").unlink()
    assert gpmod("report", "study").status == 0
    page = visit("study")
    assert "of 1 finished" in page.inner_text("#verdict")
    finished, stopped = rows(page, "The runs").all()
    assert "stopped" in stopped.inner_text() and "stopped" not in finished.inner_text()
    stopped.get_by_role("link").click()
    expect(page.locator("#verdict")).to_contain_text("Not finished")


def test_an_unknown_form_of_figures_is_refused(paper, gpmod):
    assert gpmod("report", paper.path, "--figures", "gif").status == 2
    with pytest.raises(gpm.InputError, match="svg, pdf, png"):
        paper.report(figures="gif")


def test_jumps_are_falls_of_the_record_not_returns_to_it():
    assert largest_jumps([700, 650, 690, 650, 600, 599.9]) == [1, 4]
