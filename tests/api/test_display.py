"""Formulas and tables for a notebook, and progress bars."""

import io
import shutil
import sys
import threading
from types import SimpleNamespace

import pytest
from deap import gp

import gp_modulation as gpm
from gp_modulation.common.callers import tell_progress
from gp_modulation.report import progress
from tests.api.support import FEW, TINY

MARKUP = "<b onclick='x'>"


def test_a_rule_is_typeset_as_it_stands_now():
    tree = gpm.parse("sigma_B * sqrt(h)")
    assert tree._repr_latex_() == r"$\displaystyle F = \sigma_B\,\sqrt{\left|h\right|}$"
    tree[2:4] = gp.PrimitiveTree.from_string("0.5", gpm.primitive_set())
    assert "0.5" in tree._repr_latex_() and repr(tree) == "sigma_B * 0.5"
    del tree[-1]
    assert tree._repr_latex_() is None and repr(tree).startswith("[")


def test_a_program_is_typeset_with_the_names_of_its_rules():
    typeset = gpm.parse("F = mills(z), G = V", problem="covariance")._repr_latex_()
    assert r"F &= M\left(z\right) \\ G &= V" in typeset


def test_a_run_shows_its_rule_as_true_mathematics(tmp_path):
    rule = "sqrt(h - 1.23456789 * sigma_B)"
    settings = TINY | {"evolution.start_from": [rule], "evolution.generations": 1}
    run = gpm.evolve("paper", tmp_path / "run", settings=settings, threads=1)
    assert "F = √|h − 1.235·σ_B|" in run._repr_html_()


def test_tables_hold_the_figures_and_a_users_text_stays_text(archive_run, tmp_path):
    run = gpm.open_run(shutil.copytree(archive_run, tmp_path / MARKUP))
    settings = TINY | {"task.examples": 5}
    study = gpm.study("paper", tmp_path / f"{MARKUP}s", seeds=7, settings=settings, threads=1)
    scores = gpm.evaluate([run, gpm.parse("h / 3")], problem=run, settings=FEW)
    scores.reverse()
    for thing, expected in (
        (run, f"{run.result['gap']:+.2%}"),
        (study, f"<td>{-study.table[0]['fitness']:.3f}</td>"),
        (scores, f"<td>h / 3</td><td>{scores[0].cost:.2f} ±"),
    ):
        html = thing._repr_html_()
        assert expected in html and "<b " not in html and "&lt;b onclick" in html
    assert f"{scores[0].gap:+.2%}" in scores[0]._repr_html_()
    (run.path / "history.jsonl").write_text("?\n")
    assert "line 1" in run._repr_html_()


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "wanted", "is_shown"),
    [(Terminal, True, True), (Terminal, False, False), (io.StringIO, True, False)],
)
def test_only_a_terminal_gets_a_bar_and_only_if_wanted(
    stream, wanted, is_shown, tmp_path, monkeypatch
):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := stream())
    gpm.evolve("paper", tmp_path, settings=TINY | FEW, threads=1, progress=wanted)
    assert ("generations" in screen.getvalue()) if is_shown else not screen.getvalue()
    assert sys.stderr is screen


class Cell(io.StringIO):
    """A notebook's stream, with an event for when a note has been shown."""

    noted = threading.Event()

    def write(self, text):
        if "a note" in text:
            self.noted.set()
        return super().write(text)


def test_a_notebook_gets_a_bar_once_a_call_turns_out_long(monkeypatch):
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr(sys, "stderr", cell := Cell())
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 3600)
    gpm.evaluate("hebb", settings=FEW)
    assert not cell.getvalue()
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0.01)
    with progress.progress_bar("outer", at_once=False) as show, progress.progress_bar("inner"):
        show(2, 3, "")
        tell_progress("a note")
        assert cell.noted.wait(60)
    assert "2/3 outer" in cell.getvalue() and "inner" not in cell.getvalue()


def test_a_commands_log_is_told_of_long_work_only(gpmod, monkeypatch):
    for seconds in (0, 3600):
        monkeypatch.setattr(progress, "_NOTE_SECONDS", seconds)
        outcome = gpmod("show", "1 + 0 * h", "--simplify", "--set", "task.examples=2")
        assert ("simplifying: checking a form" in outcome.err) == (seconds == 0)
