"""Draws the short rules of docs/results.md. Run `.venv/bin/python -m scripts.draw_rules`."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

import gp_modulation as gpm
from gp_modulation.experiments.registry import load_settings
from gp_modulation.language.rules import read_rule
from gp_modulation.report.figures import COLOURS, GREY, new_figure
from gp_modulation.tracing.reference import rule_functions
from validation import default_rule, error_signal, soft_committee

DOCS = Path(__file__).parent.parent / "docs"


def rules(problem: str, program: str) -> dict[str, Any]:
    language = load_settings(problem).run_language
    return rule_functions(read_rule(program, language), language.rules)


def draw_curves(axes: Any, problem: str, programs: dict[str, str], loss: str) -> None:
    scores = gpm.evaluate(list(programs.values()), problem=problem)
    for label, score in zip(programs, scores, strict=True):
        axes.plot(np.arange(len(score.curve)) + 1, score.curve, label=label, linewidth=1.2)
    axes.set(xlabel="examples", ylabel=loss)
    axes.legend(frameon=False)


def draw_error_signal() -> Any:
    figure, (left, right) = new_figure(2)
    programs = {
        "evolved": error_signal.SHORT,
        "cross-entropy": "cross-entropy",
        "squared error": "squared-error",
    }
    o = np.linspace(0, 1, 401)
    for (label, program), colour in zip(programs.items(), COLOURS, strict=False):
        delta = rules("error-signal", program)["delta"]
        left.plot(1 - o, delta(o=o, t=1.0), color=colour, label=label)
        left.plot(-o, delta(o=o, t=0.0), color=colour)
    left.axvspan(-0.2, 0.2, color=GREY, alpha=0.15, linewidth=0, label="counts as right")
    left.set(xlabel="error t − o", ylabel="error signal δ", xticks=np.linspace(-1, 1, 5))
    left.legend(frameon=False)
    draw_curves(right, "error-signal", programs, "share of wrong outputs")
    return figure


def draw_soft_committee() -> Any:
    figure, (left, right) = new_figure(2)
    programs = {"evolved": soft_committee.SHORT, "gradient": "gradient", "decaying": "decaying"}
    h = np.linspace(-3, 3, 241)
    evolved, gradient = (rules("soft-committee", p)["F"] for p in (programs["evolved"], "gradient"))
    for g, dashes in ((1.5, "solid"), (0.5, "dashed")):
        F = evolved(e=1.0, h=h, g=g, t=1.0)
        left.plot(h, F, color=COLOURS[0], linestyle=dashes, label=f"evolved, g = {g}")
    left.plot(h, gradient(e=1.0, h=h, g=1.0, t=1.0), color=COLOURS[1], label="gradient")
    left.set(xlabel="the unit's own field h", ylabel="F / e")
    left.legend(frameon=False, loc="upper left", fontsize="small")
    draw_curves(right, "soft-committee", programs, "loss e²/2")
    right.set_yscale("log")
    return figure


def draw_classifier() -> Any:
    figure, panels = new_figure(2)
    u = np.linspace(-4, 4, 321)
    curves = (
        ("evolved, m = 0.05", default_rule.SHORT, 0.05, COLOURS[0], "solid"),
        ("evolved, m = 0.35", default_rule.SHORT, 0.35, COLOURS[0], "dashed"),
        ("probit Bayes", "probit", 0.0, COLOURS[1], "solid"),
        ("AROW", "arow", 0.0, COLOURS[2], "solid"),
    )
    for label, program, m, colour, dashes in curves:
        for axes, rule in zip(panels, rules("classifier", program).values(), strict=True):
            values = rule(z=u, V=1.0, t=1.0, u=u, m=m)
            axes.plot(u, values, color=colour, linestyle=dashes, label=label)
    for axes, name in zip(panels, ("step F", "doubt given up, G"), strict=True):
        axes.set(xlabel="margin u, at V = 1", ylabel=name)
    panels[0].legend(frameon=False)
    return figure


if __name__ == "__main__":
    matplotlib.rcParams["svg.hashsalt"] = "rules"  # so that the files repeat
    draw_error_signal().savefig(DOCS / "error-signal.svg", metadata={"Date": None})
    draw_soft_committee().savefig(DOCS / "soft-committee.svg", metadata={"Date": None})
    draw_classifier().savefig(DOCS / "classifier.svg", metadata={"Date": None})
