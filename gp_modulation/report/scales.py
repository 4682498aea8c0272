"""Axes whose ticks can be read: gaps in per cent, logarithmic scales and whole numbers."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.ticker import FixedLocator, FuncFormatter, Locator, MaxNLocator, NullFormatter

from gp_modulation.report.labels import LINE, text_width

LINEAR_GAPS = 0.01
"""Where gaps are drawn on a logarithmic scale, it is linear within this distance from 0."""
_NARROW_GAPS = 0.06
_BETWEEN_LABELS = 0.08  # inches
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


class _RoomyLocator(Locator):
    """As many round numbers as have room for their labels, however long the axis turns out."""

    axis: Any

    def __init__(self, text: Callable[[float], str], whole: bool) -> None:
        self._text, self._whole = text, whole

    def __call__(self) -> list[float]:
        low, high = sorted(self.axis.get_view_interval())
        box, is_level = self.axis.axes.bbox, self.axis.axis_name == "x"
        inches = (box.width if is_level else box.height) / self.axis.axes.figure.dpi
        for most in range(9, 0, -1):
            rounds = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self._whole, min_n_ticks=1)
            ticks = list(rounds.tick_values(low, high))
            shown = [self._text(tick) for tick in ticks if low <= tick <= high]
            widest = max(map(text_width, shown), default=0) if is_level else LINE
            if inches * (ticks[1] - ticks[0]) / (high - low) >= widest + _BETWEEN_LABELS:
                break
        return ticks


def label_linear(axis: Any, text: Callable[[float], str] = number_text) -> None:
    axis.set_major_locator(_RoomyLocator(text, whole=False))
    axis.set_major_formatter(FuncFormatter(lambda value, _: text(value)))


def label_whole_numbers(axis: Any) -> None:
    axis.set_major_locator(_RoomyLocator(_whole_text, whole=True))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _whole_text(value)))


def _whole_text(value: float) -> str:
    return f"{round(value):,}"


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
        axis.set_major_formatter(FuncFormatter(lambda gap, _: percent_text(gap)))
        label += f"\n(logarithmic beyond {LINEAR_GAPS:.0%})"
    else:
        label_linear(axis, percent_text)
    axis.set_label_text(label)
