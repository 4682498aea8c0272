"""Drawings of programs as trees."""

from html import escape
from typing import NamedTuple

from gp_modulation.language.printers import spell
from gp_modulation.language.program import Program, arity, rounded

_GLYPHS = {"sigma_B": "σB", "sigma_J": "σJ", "*": "×", "-": "−"}
_CHARACTER, _PADDING, _GAP, _ROW, _BOX = 7.5, 10, 5, 40, 20  # pixels


class Drawing(NamedTuple):
    """Each node's label, box width, centre and parent, in pixels. The report's script reads it."""

    labels: list[str]
    widths: list[int]
    xs: list[int]
    ys: list[int]
    parents: list[int]
    width: int
    height: int


_Outline = list[tuple[float, float]]
"""How far a subtree reaches to the left and the right, at each of its levels."""


def _side_by_side(outlines: list[_Outline]) -> tuple[list[float], _Outline]:
    """Push subtrees together until they meet. Gives each one's shift, and their joint outline."""
    shifts: list[float] = []
    joint: _Outline = []
    for outline in outlines:
        overlaps = [left[1] - right[0] for left, right in zip(joint, outline, strict=False)]
        shifts.append(max(overlaps) + _GAP if overlaps else 0.0)
        moved = [(a + shifts[-1], b + shifts[-1]) for a, b in outline]
        shared = [(left[0], right[1]) for left, right in zip(joint, moved, strict=False)]
        joint = shared + joint[len(shared) :] + moved[len(shared) :]
    middle = shifts[-1] / 2 if shifts else 0.0
    return [shift - middle for shift in shifts], [(a - middle, b - middle) for a, b in joint]


def lay_out(program: Program) -> Drawing:
    """Each parent stands over the middle of its children, and the trees stand side by side."""
    labels = [_GLYPHS.get(text, text) for text in map(spell, rounded(program, 3))]
    widths = [round(_PADDING + _CHARACTER * len(label)) for label in labels]
    shifts, above = [0.0] * len(program), [-1] * len(program)
    stack: list[tuple[int, _Outline]] = []

    def place_under(parent: int, count: int) -> _Outline:
        children = [stack.pop() for _ in range(count)]
        found, outline = _side_by_side([outline for _, outline in children])
        for (child, _), shift in zip(children, found, strict=True):
            shifts[child], above[child] = shift, parent
        return outline

    for node in reversed(range(len(program))):
        below = place_under(node, arity(program[node]))
        stack.append((node, [(-widths[node] / 2, widths[node] / 2), *below]))
    outline = place_under(-1, len(stack))
    start, end = min(a for a, _ in outline), max(b for _, b in outline)
    xs: list[float] = []
    ys: list[int] = []
    for shift, parent in zip(shifts, above, strict=True):
        xs.append(shift + (_GAP - start if parent < 0 else xs[parent]))
        ys.append(_GAP + _BOX // 2 if parent < 0 else ys[parent] + _ROW)
    size = round(end - start + 2 * _GAP), max(ys) + _BOX // 2 + _GAP
    return Drawing(labels, widths, list(map(round, xs)), ys, above, *size)


def svg(program: Program) -> str:
    labels, widths, xs, ys, above, width, height = lay_out(program)
    edges = "".join(f"M{xs[i]} {ys[i]}L{xs[up]} {ys[up]}" for i, up in enumerate(above) if up >= 0)
    nodes = [
        f'<rect x="{x - w / 2:g}" y="{y - _BOX // 2}" width="{w}" height="{_BOX}" rx="6" '
        f'fill="{"#e8e8e8" if arity(node) else "#cfe8f7"}" stroke="#555"/>'
        f'<text x="{x}" y="{y + 4}">{escape(label)}</text>'
        for node, label, w, x, y in zip(program, labels, widths, xs, ys, strict=True)
    ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" '
        'font-family="monospace" font-size="12" text-anchor="middle">'
    )
    paper = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, paper, f'<path d="{edges}" stroke="#555"/>', *nodes, "</svg>"])
