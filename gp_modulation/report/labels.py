"""Text that has to fit a figure: users' names, titles and legends."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import get_data_path
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.transforms import Bbox

from gp_modulation.common.text import printable
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.report.figures import SMALL

LINE = 0.125
"""The height of a line of small text, in inches."""
_TITLE_WIDTH, _LEGEND_WIDTH = 3.2, 2.9
_MOST_ABREAST = 4
_SIDES = {
    (1, 0): ("left", "center"),
    (-1, 0): ("right", "center"),
    (0, 1): ("center", "bottom"),
    (0, -1): ("center", "top"),
}
_GLUE = "\0"  # stands for a space at which no line may break


def plain(text: str) -> str:
    """A user's text as a label in which Matplotlib sees no mathematics, and XML no controls."""
    return re.sub(r"[\0-\t\v-\x1f\ufffe\uffff]", " ", printable(text)).replace("$", r"\$")


@cache
def _letter_width(letter: str) -> float:
    """As a share of the text's size."""
    font = FT2Font(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf")
    font.set_size(100, 72)
    if not font.get_char_index(ord(letter)):
        return 1.2
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16 / 100


def text_width(text: str, size: float = SMALL) -> float:
    """Of its longest line, in inches."""
    return max(sum(map(_letter_width, line)) for line in text.split("\n")) * size / 72


def wrapped(text: str, inches: float, most_lines: int = 3, size: float = SMALL) -> str:
    """A user's text as a label of this width. If it takes too many lines, its middle is left out.

    The end is kept, since that is where the names of a study's conditions tend to differ.
    """
    text = " ".join(printable(text).replace(_GLUE, " ").split())
    text = text.replace(" = ", f"{_GLUE}={_GLUE}")
    for letters in range(max(4, int(250 * inches / size)), 3, -1):
        lines = _lines(text, letters, most_lines)
        label = "\n".join(lines).replace(_GLUE, " ")
        if text_width(label, size) <= inches:
            break
    return plain(label)


def _lines(text: str, letters: int, most: int) -> list[str]:
    lines = textwrap.wrap(text[: letters * (most + 1)], letters, break_on_hyphens=False)
    if len(lines) <= most:
        return lines
    tail = letters // 2 if most == 1 else letters - 1
    return [*lines[: most - 1], f"{lines[most - 1][: letters - tail - 1]}…{text[-tail:]}"]


def line_count(label: str) -> int:
    return label.count("\n") + 1


def legend_text(text: str, most_lines: int = 2) -> str:
    """A user's text as an entry of a legend."""
    return wrapped(text, _LEGEND_WIDTH, most_lines)


def baseline_text(name: str) -> str:
    """What gaps are measured from. Results call the bound "informed" where the teacher moves."""
    return "the bound" if set(name.split(" or ")) <= {"bound", "informed"} else name


def sample_text(result: ProgramResult) -> str:
    """For a caption: where a result's costs were measured."""
    return f"on {result.sample}" if result.sample else "in lives that the search never saw"


def heading(label: str) -> str:
    """The words of one of our own axes, without the symbol or the hint that follows them."""
    return re.split(r", \$| \(", label)[0]


def add_title(figure: Figure, text: str) -> None:
    """Above the panels. The figure grows to make room for it."""
    if text:
        title = wrapped(text, _TITLE_WIDTH, 5)
        figure.suptitle(title, size=SMALL)
        figure.set_figheight(figure.get_figheight() + LINE * line_count(title))


def add_legend(figure: Figure, entries: Iterable[tuple[Any, str]] | None = None) -> None:
    """Below the panels, where it covers no data. The figure grows to make room for it.

    An entry is an artist and its label. By default they are those of all panels, each label once.
    """
    if entries is None:
        found: dict[str, Any] = {}
        for axes in figure.axes:
            for artist, label in zip(*axes.get_legend_handles_labels(), strict=True):
                found.setdefault(label, artist)
        entries = zip(found.values(), found, strict=True)
    if not (listed := list(entries)):
        return
    artists, labels = zip(*listed, strict=True)
    for abreast in range(min(_MOST_ABREAST, len(labels)), 0, -1):
        legend = figure.legend(artists, labels, loc="outside lower center", ncols=abreast)
        box = legend.get_window_extent()
        if box.width / figure.dpi <= figure.get_figwidth() - 0.1 or abreast == 1:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + box.height / figure.dpi + 0.08)


def name_points(axes: Any, points: Sequence[tuple[float, float, float, str]]) -> None:
    """Write names beside markers, each given as x, y, its radius in points, and its name.

    A name takes the first side on which it covers nothing, and is left out if there is none. The
    rest of the figure must be complete, since this depends on where the panel lies.
    """
    axes.figure.get_layout_engine().execute(axes.figure)
    pixels, taken = axes.figure.dpi / 72, []
    for x, y, radius, _ in points:
        centre = axes.transData.transform((x, y))
        taken.append(Bbox([centre - radius * pixels, centre + radius * pixels]))
    for x, y, radius, name in points:
        for (right, up), (ha, va) in _SIDES.items():
            offset = right * (radius + 1.5), up * (radius + 1.5)
            style = {"ha": ha, "va": va, "size": SMALL, "in_layout": False}
            text = axes.annotate(name, (x, y), offset, textcoords="offset points", **style)
            box = text.get_window_extent()
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                taken.append(box.padded(pixels))
                break
            text.remove()
