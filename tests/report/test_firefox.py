"""Pages in Firefox, opened as files. `test_page.py` goes through them in full, in Chromium."""

import shutil

import pytest

import gp_modulation as gpm
from tests.api.support import TINY
from tests.report.firefox import started, waited_for
from tests.report.support import CUT_OFF, LONG_ROOT, program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """With its own page, and the full page of its first run. Its rule is one long root."""
    long = {"evolution.start_from": [LONG_ROOT], "evolution.max_depth": 30, "task.examples": 20}
    settings = TINY | long | {"evolution.population": 1, "evolution.generations": 2}
    path = tmp_path_factory.mktemp("pages") / "study"
    found = gpm.study("paper", path, seeds=[1, 2], settings=settings, threads=1)
    found.report(threads=1)
    found.runs[0].report(threads=1)
    return found


def test_nothing_is_cut_off_as_the_window_narrows(firefox, study):
    for folder in (study.path, study.runs[0].path):
        firefox.resize(1280)
        firefox.goto((folder / "report.html").as_uri())
        assert firefox.evaluate("[...document.images].every((one) => one.naturalWidth > 0)")
        assert firefox.evaluate(CUT_OFF) == []
        firefox.resize(400)
        waited_for(lambda: firefox.evaluate("innerWidth") <= 500 and not firefox.evaluate(CUT_OFF))
    assert firefox.evaluate("document.querySelector('#winner .typeset').hidden")


def test_the_slider_draws_and_the_links_lead_there_and_back(firefox, study):
    firefox.resize(1280)
    firefox.goto((study.path / "report.html").as_uri())
    firefox.click("td a, th a")
    firefox.goto(firefox.evaluate("location.href") + "#generation-0")
    summary = "document.getElementById('summary').textContent"
    waited_for(lambda: firefox.evaluate(summary).startswith("Generation 0:"))
    nodes = firefox.evaluate("document.querySelectorAll('#tree rect').length")
    assert nodes == study.runs[0].history[0]["best_size"]
    firefox.click("#study")
    assert firefox.evaluate("document.querySelector('h1').textContent") == "study"


def test_a_page_that_is_sent_on_alone_gives_its_figures_and_data(firefox, study, tmp_path):
    shutil.copy(study.path / "report.html", tmp_path)
    firefox.goto((tmp_path / "report.html").as_uri())
    for name in ("curves.csv", "curves.svg"):
        firefox.click(f"a[download='{name}']")
        saved, own = firefox.downloads / name, (study.path / "figures" / name).read_bytes()
        waited_for(lambda saved=saved, own=own: saved.exists() and saved.read_bytes() == own)
