"""Numbers as people read them."""

import math


def _decimals_for(value: float) -> int:
    """Enough for four significant digits, and at least one."""
    return min(12, max(1, 3 - math.floor(math.log10(abs(value) or 1))))


def brief(value: float) -> str:
    return f"{value + 0.0:.{_decimals_for(value)}f}"


def with_error(value: float, error: float | None) -> str:
    return brief(value) if error is None else f"{brief(value)} ± {error:.{_decimals_for(value)}f}"


def share_text(share: float | None, error: float | None = None) -> str:
    """For a table: with its sign."""
    if share is None:
        return ""
    return f"{share:+.2%}" if error is None else f"{share:+.2%} ± {error:.2%}"


def percent(share: float) -> str:
    """For a sentence: two or three digits, and no sign."""
    size = 100 * abs(share)
    if size >= 100:
        return f"{size:,.0f}%"
    return f"{size:.1f}%" if size >= 1 else f"{size:.2g}%"


def counted(count: int, one: str, several: str = "") -> str:
    """Such as "1 node" or "2,000 nodes"."""
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"
