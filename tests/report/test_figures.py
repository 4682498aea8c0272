"""What makes a figure fit for a paper, tried on awkward names and numbers."""

import io
import re
import xml.etree.ElementTree as ElementTree
from itertools import chain, combinations, count
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.text import Text

from gp_modulation.analysis.lesions import Lesion
from gp_modulation.evolution.curves import Curve
from gp_modulation.evolution.evidence import Outcome
from gp_modulation.evolution.learner import Axes
from gp_modulation.evolution.results import Candidate
from gp_modulation.perceptron.analysis.onsets import Census
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.pages.invasions import invasions_figure
from gp_modulation.perceptron.pages.rule_figures import modulation_figure
from gp_modulation.perceptron.pages.study_figures import (
    Onsets,
    gaps_figure,
    modulations_figure,
    onsets_figure,
)
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.words import ERROR_AGAINST_TIME
from gp_modulation.report.bands import Name, Panel, across, band_figures
from gp_modulation.report.comparisons import Comparison, lines_figure, matrix_figure
from gp_modulation.report.curves import curves_figure
from gp_modulation.report.figures import new_figure, paper_style, picture_of
from gp_modulation.report.history import front_figure, progress_figure, symbols_figure
from gp_modulation.report.labels import text_width, wrapped
from gp_modulation.report.program_figures import costs_figure, lesions_figure
from gp_modulation.scoring.score import Measure
from gp_modulation.search.population import Population
from tests.support import forest_of

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["short", "W" * 90, "_a $\\oops{$ <b>&\x07 " + "task.label_noise = 0.1, " * 6 + "end"]
STARTS = [1, 1, 1, 2, 2, 2, 2, 3]
HISTORY = [
    SimpleNamespace(
        generation=g,
        best_cost=600.0 - g,
        median_cost=650.0,
        starts=starts,
        best_size=g + 1,
        mean_size=4.0,
    )
    for g, starts in enumerate(STARTS)
]


def curves(names=NAMES, title=NAMES[2]):
    t = np.geomspace(0.1, 100, 9)
    own = [Curve.exact(name, t, 0.5 / (1 + t) ** (1 + n), name) for n, name in enumerate(names)]
    return curves_figure(own, ERROR_AGAINST_TIME, title)


def measures(names):
    t = np.arange(1.0, 50)
    curve = Curve("a", t, Measure(1 / t, 1 / t), measures=dict.fromkeys(names, Measure(t, t / 9)))
    return curves_figure([curve], Axes())


def study(names=NAMES, seeds=(1, 2, 2**62)):
    numbers = count(1)

    def row(name, seed, n):
        scores = {"gap": 0.002 * n**3, "gap_error": None, "cost": 500 + n, "standard_error": 1}
        scores |= {"yardstick": SimpleNamespace(cost=490), "sample": ""}
        return Outcome(name, seed, SimpleNamespace(**scores, size=9, good=n < 3))

    return {name: [row(name, seed, next(numbers)) for seed in seeds] for name in names}


def onsets():
    found = []
    for n, (name, seed, result, _) in enumerate(chain(*study().values()), 1):
        at = {"surprise": n % 3, "performance": None if n % 4 == 0 else 5 * n}
        found.append(Onsets(name, seed, result.good, {"lesion": at, "count": at}))
    return found


def lesions():
    rises = {name: 9.0**place for place, name in enumerate(NAMES)}
    return [Lesion(rule=n, input=n, rise=r, rise_error=0, constant=1) for n, r in rises.items()]


def front(gaps, baseline="bound"):
    same = {"gap_error": 0.001, "standard_error": 1.0, "program": "h", "infix": "h"}
    rows = [
        Candidate(size=2 * n + 1, gap=g, cost=500 * (1 + g), **same) for n, g in enumerate(gaps)
    ]
    result = SimpleNamespace(shown_front=rows, answer=rows[-1], rival=None, sample="")
    return front_figure(result, baseline)


def comparison(conditions, measure="gap to bound"):
    values = np.geomspace(0.001, 4, 3 * conditions).reshape(3, -1)
    return Comparison(NAMES, values, measure, measure != "cost", NAMES[2])


def bands(titles):
    years = [0, 20_000, 45_000]
    band = across(Name("a", "a gene"), years, [[1e-12, 1e-3, 2], [1e-9, 1, 700]])
    panels = [Panel(t, Name("x", "year"), Name("y", "offset"), [band], True) for t in titles]
    return band_figures("bands", "Bands", "", panels)[0]


FIGURES = {
    "curves": curves,
    "measures": lambda: measures(NAMES),
    "many measures": lambda: measures("abcd"),
    "progress": lambda: progress_figure(HISTORY, {NAMES[1]: 550}),
    "front": lambda: front([3, 0.2, -0.05], NAMES[1]),
    "gaps": lambda: gaps_figure(study()),
    "many gaps": lambda: gaps_figure(study(["all runs"], range(70))),
    "onsets": lambda: onsets_figure(onsets()),
    "costs": lambda: costs_figure(study()),
    "lesions": lambda: lesions_figure(lesions()),
    "lines": lambda: lines_figure(comparison(3), NAMES[1], [10, 11, 900], np.zeros((3, 3))),
    "matrix": lambda: matrix_figure(comparison(6), "rule", NAMES * 2),
    "bands": lambda: bands([*NAMES, "fourth"]),
}


@paper_style()
def faults(figure):
    """Text that is too small, cut off or overlapping, and legends that cover a panel."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn.append((text.get_text(), text.get_size(), text.get_window_extent().padded(-1)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        picture_of(figure, "raw")
    found = [f"size of {text!r}" for text, size, _ in drawn if not 7 <= size <= 9]
    found += [f"cut: {t!r}" for t, _, box in drawn if figure.bbox.count_contains(box.corners()) < 4]
    pairs = combinations(drawn, 2)
    found += [f"{a[0]!r} meets {b[0]!r}" for a, b in pairs if a[2].overlaps(b[2])]
    for legend in [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]:
        if any(legend.get_window_extent().overlaps(axes.bbox) for axes in figure.axes):
            found.append("a legend covers a panel")
    return found


def texts_in(drawn):
    elements = ElementTree.fromstring(drawn.drawn("svg")).findall(".//{*}text")
    return ["".join(element.itertext()).strip() for element in elements]


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_fits_a_column_and_all_its_text_can_be_read(name):
    figure = FIGURES[name]().figure
    assert faults(figure) == []
    assert figure.get_figwidth() == 3.4 and figure.get_figheight() < 10


def test_the_check_notices_each_kind_of_fault():
    figure, (axes,) = new_figure()
    axes.plot([0, 1], label="line")
    axes.legend()
    figure.text(0.5, 0.5, "one", size=5)
    figure.text(0.5, 0.5, NAMES[1])
    found = " ".join(faults(figure))
    assert all(kind in found for kind in ("size of 'one'", "cut: 'WWW", "'one' meets", "legend"))


def test_text_is_text_in_every_format():
    drawn = curves(["a $b$ <c>\x07"], "Learning curves")
    svg, pdf = drawn.drawn("svg").decode(), drawn.drawn("pdf")
    assert "a $b$ <c>" in texts_in(drawn)
    fonts = re.findall(r'style="([^"]*DejaVu[^"]*)"', svg)
    assert fonts and all("Arial" in font and "sans-serif" in font for font in fonts)
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"CreationDate" not in pdf
    png = imread(io.BytesIO(drawn.drawn("png")))
    assert png.shape[1] == 3.4 * 300 and png[0, 0].tolist() == [1, 1, 1, 1]


def test_the_bytes_depend_on_neither_earlier_drawings_nor_the_users_settings():
    first = curves(["a"])
    pictures = {form: first.drawn(form) for form in ("svg", "pdf")}
    theirs = {"font.size": 20, "axes.facecolor": "black", "svg.fonttype": "path"}
    with matplotlib.rc_context(theirs):
        second = curves(["a"])
        assert {form: second.drawn(form) for form in ("pdf", "svg")} == pictures
        assert {key: matplotlib.rcParams[key] for key in theirs} == theirs


def test_a_long_name_keeps_both_its_ends_and_its_settings_whole():
    label = wrapped("start, " + "noise = 0.1, " * 30 + "end", 1.5)
    assert label.startswith("start") and label.endswith("end") and text_width(label) <= 1.5
    assert not re.search(r"\n=|=\n", label)


def test_fig_1_has_one_scale_on_which_a_rules_own_scale_does_not_show():
    task = Task(start_length=1e-9)
    small, large = (modulation_figure(perceptron_rule(rule), task) for rule in ("1", "1000"))
    bound, evolved = large.figure.axes
    assert bound.get_ylim() == evolved.get_ylim()
    assert large.columns["F"][-1] == 1000
    steps = [drawn.figure.axes[1].lines[0].get_ydata() for drawn in (small, large)]
    assert steps[0] == pytest.approx(steps[1], rel=1e-3)
    assert 0.1 < steps[1].max() / evolved.get_ylim()[1] < 1
    assert faults(large.figure) == []


def test_a_studys_rules_are_overlaid_even_if_one_reads_the_overlap_or_dies():
    noisy, drifting = Task(label_noise=0.2), Task(drift=0.1)
    rules = {
        "clean": [(optimal_rule(Task()), Task())],
        "noisy": [(optimal_rule(noisy), noisy)],
        "drifting": [(optimal_rule(drifting), drifting)],
        "dead": [(perceptron_rule("1e30"), Task())],
    }
    old = modulations_figure(rules).figure.axes[1]
    clean, doubting, drifted, dead = (line.get_ydata()[0] for line in old.lines[:4])
    assert doubting < 0.1 * clean  # under noise, a gross error is put down to the label
    assert drifted == pytest.approx(clean, rel=0.2) and np.isnan(dead)


def test_restarts_are_marked_in_every_figure_of_the_history():
    forest, generations = forest_of([perceptron_rule("sigma_B * h")]), range(len(HISTORY))

    class Counted(Census):
        def share(self, generation, trait, threshold=None):
            return super().share(generation, trait, None)

    for drawn in (
        progress_figure(HISTORY, {}),
        symbols_figure(
            [(g, Population.new(forest, np.zeros(1), np.zeros((1, 2)))) for g in generations],
            HISTORY,
        ),
        invasions_figure(Counted(generations, lambda _: forest, None, 1), HISTORY),
    ):
        marks = drawn.figure.axes[0].collections[-1]
        assert [segment[0, 0] for segment in marks.get_segments()] == [3, 7]
        assert "restart" in drawn.caption and "fall" not in drawn.caption
    assert "restart" not in progress_figure(HISTORY[:3], {}).caption


def test_a_figure_and_its_data_hold_costs():
    drawn = progress_figure(HISTORY, {"informed": 550})
    best, _, bound = drawn.figure.axes[0].lines
    assert (best.get_ydata()[0], bound.get_ydata()[0]) == (600, 550)
    assert drawn.columns["best_cost"][0] == 600
    assert "the bound" in [text.get_text() for text in drawn.figure.legends[0].get_texts()]


@pytest.mark.parametrize("gaps", [[0.09, 0.004], [0.008, 0.002], [0.3, 0.25], [40, -0.3]])
def test_the_fronts_axis_has_enough_labels(gaps):
    (axes,) = front(gaps).figure.axes
    low, high = axes.get_ylim()
    ticks = [tick for tick in axes.get_yticks() if low <= tick <= high]
    assert 4 <= len(set(axes.yaxis.get_major_formatter().format_ticks(ticks))) == len(ticks) <= 10


@pytest.mark.parametrize(("draw", "key"), [(gaps_figure, "gap"), (costs_figure, "cost")])
def test_a_studys_dots_are_named_by_their_seeds(draw, key):
    drawn = draw(study(["a", "b"], (7, 12)))
    (axes,) = drawn.figure.axes
    names = {label.get_position()[1]: label.get_text() for label in axes.get_yticklabels()}
    dots = {x: names[y] for bars in axes.containers for x, y in bars[0].get_xydata()}
    assert [dots[value] for value in drawn.columns[key]] == ["seed 7", "seed 12"] * 2


def test_a_small_panel_labels_more_than_the_start_of_a_long_run():
    drawn = bands(["same"] * 4)
    assert {"0", "20,000", "40,000"} <= set(texts_in(drawn))
