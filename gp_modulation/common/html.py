"""Small tables for a notebook to show."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from gp_modulation.common.text import printable

MOST_ROWS_SHOWN = 60


def html_text(value: Any) -> str:
    """Text that stays text."""
    return escape(printable(str(value)))


def html_table(
    headings: Sequence[str] | None, rows: Iterable[Sequence[Any]], caption: str = ""
) -> str:
    """Without headings, the first cell of each row names it."""

    def line(cells: Sequence[Any], first: str, others: str) -> str:
        style = "" if headings else ' style="text-align: left"'
        tags = [first] + [others] * len(cells)
        row = (f"<{t}{style}>{html_text(c)}</{t}>" for t, c in zip(tags, cells, strict=False))
        return f"<tr>{''.join(row)}</tr>"

    title = f"<p>{html_text(caption)}</p>" if caption else ""
    head = f"<thead>{line(headings, 'th', 'th')}</thead>" if headings else ""
    body = "".join(line(row, "td" if headings else "th", "td") for row in rows)
    # These classes keep MathJax from typesetting a user's dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{title}'
        f"<table>{head}<tbody>{body}</tbody></table></div>"
    )
