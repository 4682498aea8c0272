"""Numbers as people read them."""

import math


def _decimals_for(value: float) -> int:
    """Enough for four significant digits, and at least one."""
    return min(12, max(1, 3 - math.floor(math.log10(abs(value) or 1))))


def brief(value: float) -> str:
    return f"{value + 0.0:.{_decimals_for(value)}f}"


def with_error(value: float, error: float | None) -> str:
    return brief(value) if error is None else f"{brief(value)} ± {error:.{_decimals_for(value)}f}"


def gap_text(gap: float | None, error: float | None = None, scale: float | None = None) -> str:
    """With its sign. A gap is a share, unless it has a scale; then it is a difference."""
    if gap is None:
        return ""
    if scale is not None:
        return f"{'+' if gap >= 0 else ''}{with_error(gap, error)}"
    return f"{gap:+.2%}" if error is None else f"{gap:+.2%} ± {error:.2%}"


def percent(share: float) -> str:
    """For a sentence: two or three digits, and no sign."""
    size = 100 * abs(share)
    if size >= 100:
        return f"{size:,.0f}%"
    return f"{size:.1f}%" if size >= 1 else f"{size:.2g}%"


def counted(count: int, one: str, several: str = "") -> str:
    """Such as "1 node" or "2,000 nodes"."""
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"
