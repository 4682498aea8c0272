"""Draws the rules in the README and docs/. Run `.venv/bin/python -m scripts.draw_rules`."""

import re
from pathlib import Path
from typing import Any

import numpy as np

import gp_modulation as gpm
from gp_modulation.api.kinds import load_settings
from gp_modulation.language.rules import read_rule
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.pages.rule_figures import draw_beside_bound
from gp_modulation.perceptron.task import Task
from gp_modulation.report.figures import (
    COLOURS,
    GREY,
    draw_with_band,
    looks,
    new_figure,
    paper_style,
    picture_of,
)
from gp_modulation.report.labels import add_legend
from gp_modulation.report.scales import label_logarithmic
from gp_modulation.scoring.score import Measure
from gp_modulation.tracing.rule_functions import rule_functions
from validation import default_rule, error_signal, soft_committee

DOCS = Path(__file__).parent.parent / "docs"
WIDTH = 6.6  # inches: both columns of a journal
MAGNIFIED = 1.3  # on a screen, so as to fill the width of a README

PERCEPTRON_RECOMMENDED = "(1 - tanh((x + 0.02) * (0.33 * t + 0.34))) / (0.25 + 0.07 * t)"
"""The rule that `gpmod run perceptron` recommends."""
COVARIANCE_RECOMMENDED = "F = exp(0.14 - 0.54 * z * exp(0.14 * z)), G = 0.59 - 0.13 * z"
"""The program that `gpmod run covariance` recommends."""


def wide_figure(**options: Any) -> tuple[Any, list[Any]]:
    figure, panels = new_figure(2, **options)
    figure.set_figwidth(WIDTH)
    return figure, panels


def rules(problem: str, program: str) -> dict[str, Any]:
    language = load_settings(problem).run_language
    return rule_functions(read_rule(program, language), language.rules)


def draw_curves(axes: Any, problem: str, programs: dict[str, str], loss: str) -> None:
    scores = gpm.evaluate(list(programs.values()), problem=problem)
    for label, score, look in zip(programs, scores, looks(), strict=False):
        ages = np.arange(len(score.curve)) + 1
        draw_with_band(axes, ages, Measure(score.curve, score.curve_error), label=label, **look)
    axes.set(xlabel="examples seen", ylabel=loss)


def draw_modulation() -> Any:
    figure, panels = wide_figure(sharey=True)
    draw_beside_bound(panels, perceptron_rule(PERCEPTRON_RECOMMENDED), Task())
    panels[0].set_xlabel(panels[1].get_xlabel())
    panels[1].set_ylabel("")
    return figure


def draw_covariance() -> Any:
    """s·F(z/s) and G(z/s) are the same learner for any s, so Opper's is scaled to meet F at 0."""
    figure, panels = wide_figure()
    z, others = np.linspace(-2, 4, 241), {"V": 1.0, "t": 1.0}
    evolved, bayes = rules("covariance", COVARIANCE_RECOMMENDED), rules("covariance", "bayes")
    s = evolved["F"](z=0.0, **others) / bayes["F"](z=0.0, **others)
    curves = {
        "evolved": [rule(z=z, **others) for rule in evolved.values()],
        "Opper's Bayesian learner": [
            s * bayes["F"](z=z / s, **others),
            bayes["G"](z=z / s, **others),
        ],
    }
    for (label, both), look in zip(curves.items(), looks(), strict=False):
        for axes, values in zip(panels, both, strict=True):
            axes.plot(z, values, label=label, **look)
    for axes, name in zip(panels, ("step size, F", "doubt given up, G"), strict=True):
        axes.axvline(0, color=GREY, linewidth=0.5, zorder=0)
        axes.set(xlabel="margin, z   (wrong ← 0 → right)", ylabel=name)
    return figure


def draw_error_signal() -> Any:
    figure, (left, right) = wide_figure()
    programs = {
        "evolved": error_signal.SHORT,
        "cross-entropy": "cross-entropy",
        "squared error": "squared-error",
    }
    o = np.linspace(0, 1, 401)
    for (label, program), look in zip(programs.items(), looks(), strict=False):
        delta = rules("error-signal", program)["delta"]
        left.plot(1 - o, delta(o=o, t=1.0), label=label, **look)
        left.plot(-o, delta(o=o, t=0.0), **look)
    left.axvspan(-0.2, 0.2, color=GREY, alpha=0.15, linewidth=0, label="counts as right")
    left.set(
        xlabel="target minus output, t − o", ylabel="error signal, δ", xticks=np.linspace(-1, 1, 5)
    )
    draw_curves(right, "error-signal", programs, "share of wrong outputs")
    return figure


def draw_soft_committee() -> Any:
    figure, (left, right) = wide_figure()
    programs = {"evolved": soft_committee.SHORT, "gradient": "gradient", "decaying": "decaying"}
    h = np.linspace(-3, 3, 241)
    evolved, gradient = (rules("soft-committee", p)["F"] for p in (programs["evolved"], "gradient"))
    for g, dashes in ((1.5, "solid"), (0.5, "dotted")):
        F = evolved(e=1.0, h=h, g=g, t=1.0)
        left.plot(h, F, color=COLOURS[0], linestyle=dashes, label=f"evolved, g = {g}")
    left.plot(h, gradient(e=1.0, h=h, g=1.0, t=1.0), color=COLOURS[1], linestyle="dashed")
    left.set(xlabel="the unit's own field, h", ylabel="step size over error, F / e")
    draw_curves(right, "soft-committee", programs, "loss, e²/2")
    right.lines[0].set_label("")  # the left panel names it
    right.set_yscale("log")
    label_logarithmic(right.yaxis)
    return figure


def draw_classifier() -> Any:
    figure, panels = wide_figure()
    u = np.linspace(-4, 4, 321)
    curves = (
        ("evolved, m = 0.05", default_rule.SHORT, 0.05, COLOURS[0], "solid"),
        ("evolved, m = 0.35", default_rule.SHORT, 0.35, COLOURS[0], "dashed"),
        ("probit Bayes", "probit", 0.0, COLOURS[1], "dashdot"),
        ("AROW", "arow", 0.0, COLOURS[2], "dotted"),
    )
    for label, program, m, colour, dashes in curves:
        for axes, rule in zip(panels, rules("classifier", program).values(), strict=True):
            values = rule(z=u, V=1.0, t=1.0, u=u, m=m)
            axes.plot(u, values, color=colour, linestyle=dashes, label=label)
    for axes, name in zip(panels, ("step size, F", "doubt given up, G"), strict=True):
        axes.set(xlabel="margin, u, at V = 1   (wrong ← 0 → right)", ylabel=name)
    return figure


PICTURES = {
    "modulation": draw_modulation,
    "covariance": draw_covariance,
    "error-signal": draw_error_signal,
    "soft-committee": draw_soft_committee,
    "classifier": draw_classifier,
}


def magnified(svg: str) -> str:
    """Only the root element gives its size in points."""
    return re.sub(r'="([\d.]+)pt"', lambda size: f'="{MAGNIFIED * float(size[1]):.0f}pt"', svg)


@paper_style()
def main() -> None:
    for name, draw in PICTURES.items():
        figure = draw()
        add_legend(figure)
        svg = magnified(picture_of(figure, "svg").decode())
        (DOCS / f"{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
