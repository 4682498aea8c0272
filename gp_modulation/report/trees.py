"""Drawings of programs as trees."""

from html import escape
from typing import NamedTuple

from gp_modulation.language.printers import spell
from gp_modulation.language.program import Program, arity, parents, rounded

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


def lay_out(program: Program) -> Drawing:
    """Subtrees are pushed together until their outlines meet, with a parent over their middle."""
    labels = [_GLYPHS.get(text, text) for text in map(spell, rounded(program, 3))]
    widths = [round(_PADDING + _CHARACTER * len(label)) for label in labels]
    shifts = [0.0] * len(program)
    stack: list[tuple[int, list[tuple[float, float]]]] = []  # a root, and each level's extent
    for place in reversed(range(len(program))):
        children = [stack.pop() for _ in range(arity(program[place]))]
        outline = children[0][1] if children else []
        if len(children) == 2:
            (first, left), (second, right) = children
            half = (max(a[1] - b[0] for a, b in zip(left, right, strict=False)) + _GAP) / 2
            shifts[first], shifts[second] = -half, half
            left, right = (
                [(a + by, b + by) for a, b in o] for o, by in ((left, -half), (right, half))
            )
            outline = [(a[0], b[1]) for a, b in zip(left, right, strict=False)]
            outline += left[len(outline) :] + right[len(outline) :]
        stack.append((place, [(-widths[place] / 2, widths[place] / 2), *outline]))
    outline, above = stack[0][1], parents(program)
    start, end = min(a for a, _ in outline), max(b for _, b in outline)
    xs, ys = [_GAP - start], [_GAP + _BOX // 2]
    for place in range(1, len(program)):
        xs.append(xs[above[place]] + shifts[place])
        ys.append(ys[above[place]] + _ROW)
    size = round(end - start + 2 * _GAP), max(ys) + _BOX // 2 + _GAP
    return Drawing(labels, widths, list(map(round, xs)), ys, above, *size)


def svg(program: Program) -> str:
    labels, widths, xs, ys, above, width, height = lay_out(program)
    edges = "".join(f"M{xs[i]} {ys[i]}L{xs[up]} {ys[up]}" for i, up in enumerate(above) if i)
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
