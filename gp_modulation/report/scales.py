"""Axes whose ticks can be read: gaps in per cent, logarithmic scales and whole numbers."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullFormatter

LINEAR_GAPS = 0.01
"""Where gaps are drawn on a logarithmic scale, it is linear within this distance from 0."""
_NARROW_GAPS = 0.06
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number_text(value: float, digits: int = 6) -> str:
    """As short as can be, with a true minus sign and powers of ten."""
    if value and not 1e-3 <= abs(value) < 1e5 and math.isfinite(value):
        factor, power = f"{value:.{digits - 1}e}".split("e")
        text = f"{float(factor):g}×10{str(int(power)).translate(_SUPERSCRIPTS)}".removeprefix("1×")
    else:
        text = f"{float(f'{value:.{digits}g}') + 0:g}"
    return text.replace("-", "−")


def percent_text(share: float, digits: int = 6) -> str:
    return f"{number_text(round(100 * share, 9), digits)}%"


def gap_text(gap: float) -> str:
    return f"{gap:+.1%}".replace("-", "−") if gap < 100 else f"+{percent_text(gap, 3)}"


def _round_numbers(low: float, high: float, most: int) -> list[float]:
    """Positive numbers between these two, about evenly spaced in their logarithms."""
    powers = range(math.floor(math.log10(low)), min(308, math.ceil(math.log10(high)) + 1))
    for factors in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        found = [float(f"{factor}e{power}") for power in powers for factor in factors]
        if len(found := [value for value in found if low <= value <= high]) <= most:
            return found
    every = math.ceil(len(found) / most)
    return [value for value in found if round(math.log10(value)) % every == 0]


def label_logarithmic(axis: Any, most: int = 7) -> None:
    """Label a logarithmic axis, once its limits are known, with plain numbers."""
    low, high = axis.get_view_interval()
    ticks = _round_numbers(low, high, most)
    few = len(ticks) < 3 and high < 10 * low
    axis.set_major_locator(MaxNLocator(4) if few else FixedLocator(ticks))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number_text(value)))
    axis.set_minor_formatter(NullFormatter())


def label_whole_numbers(axis: Any, most: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def are_wide(gaps: Iterable[float]) -> bool:
    """Whether the small ones would vanish on a linear scale."""
    sizes = [abs(gap) for gap in gaps if math.isfinite(gap)]
    return bool(sizes) and max(sizes) > max(_NARROW_GAPS, 8 * min(sizes))


def wide_gap_ticks(low: float, high: float, most: int) -> list[float]:
    """For a scale that is linear near 0 and logarithmic beyond."""
    lengths = [math.log10(max(1, end / LINEAR_GAPS)) for end in (-low, high)]
    ticks = [0.0]
    for sign, end, length in zip((-1, 1), (-low, high), lengths, strict=True):
        if length:
            own = max(1, round((most - 1) * length / sum(lengths)))
            ticks += [sign * tick for tick in _round_numbers(LINEAR_GAPS, end, own)]
    return sorted(tick for tick in ticks if low <= tick <= high)


def scale_gaps(axes: Any, which: str, gaps: Iterable[float], label: str) -> None:
    """Make the "x" or the "y" axis one of per cent, for these gaps."""
    axis, finite = getattr(axes, f"{which}axis"), [gap for gap in gaps if np.isfinite(gap)]
    if are_wide(finite):
        low, high = min(-0.002, 1.5 * min(finite)), max(0.012, 1.5 * max(finite))
        getattr(axes, f"set_{which}scale")("symlog", linthresh=LINEAR_GAPS, linscale=0.5)
        axes.set(**{f"{which}lim": (low, high)})
        axis.set_major_locator(FixedLocator(wide_gap_ticks(low, high, 9 if which == "y" else 7)))
        label += f"\n(logarithmic beyond {LINEAR_GAPS:.0%})"
    else:
        axis.set_major_locator(MaxNLocator(6, min_n_ticks=4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda gap, _: percent_text(gap)))
    axis.set_label_text(label)
