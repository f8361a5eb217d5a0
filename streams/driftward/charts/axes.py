"""Scales for numbers and dates, and the axes drawn from them."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from driftward.arrays import Floats, Ints
from driftward.charts.svg import CHARACTER, INK, element, percent, text

Position: TypeAlias = float | date | datetime
Positions: TypeAlias = Sequence[Position] | Floats | Ints
Numbers: TypeAlias = Sequence[float | None] | Floats | Ints
Value = TypeVar("Value", float, Floats)

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_MONDAY = 4 * _DAY  # 1970 began on a Thursday
_TIME_STEPS = (
    *(1, 5, 15, _MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR),
    *(days * _DAY for days in (1, 2, 7, 14, 28)),
)


class Scale(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def share(self, value: Value) -> Value:
        return (value - self.low) / (self.high - self.low)

    @property
    def label_width(self) -> float:
        return CHARACTER * max((len(label) for _, label in self.ticks), default=0) + 14


def coordinate(position: Position) -> float:
    """A number as it is; a date or time as seconds, on its own wall clock."""
    if isinstance(position, datetime):
        return position.replace(tzinfo=UTC).timestamp()
    if isinstance(position, date):
        return datetime(position.year, position.month, position.day, tzinfo=UTC).timestamp()
    return float(position)


def coordinates(positions: Positions) -> Floats:
    if isinstance(positions, np.ndarray):
        return positions.astype(np.float64)
    return np.array([coordinate(position) for position in positions])


def figure(value: float) -> str:
    """A number in few characters.

    >>> [figure(value) for value in (0.12345, 62.0, 1234.5, 2_500_000)]
    ['0.123', '62', '1,234', '2.5e+06']
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def number_scale(low: float, high: float, *, widen: bool, shares: bool = False) -> Scale:
    """Ticks at round numbers. With `widen`, the scale grows to end on one at each side."""
    if high - low <= 1e-9 * abs(high):
        reach = abs(high) / 20 or 1.0
        low, high = low - reach * (low != 0), high + reach
    magnitude = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(m * magnitude for m in (1, 2, 5, 10) if (high - low) / (m * magnitude) <= 5.001)
    if widen:
        low, high = step * math.floor(low / step + 1e-9), step * math.ceil(high / step - 1e-9)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return Scale(low, high, [(k * step, _tick_label(k * step, step, shares)) for k in multiples])


def time_scale(low: float, high: float) -> Scale:
    """Ticks at round times, on Mondays, or on the first of a month."""
    if low == high:
        low, high = low - _DAY, high + _DAY
    step = next((step for step in _TIME_STEPS if (high - low) / step <= 4.5), None)
    if step is None:
        return Scale(low, high, _month_ticks(low, high))
    multiples = range(math.ceil((low - _MONDAY) / step), math.floor((high - _MONDAY) / step) + 1)
    ticks = [float(_MONDAY + k * step) for k in multiples]
    return Scale(low, high, [(tick, _time_label(tick, step)) for tick in ticks])


def vertical_axis(scale: Scale, top: float, height: float) -> str:
    parts = []
    for value, label in scale.ticks:
        y = top + height * (1 - scale.share(value))
        parts.append(element("line", x2="100%", y1=y, y2=y, stroke=INK, stroke_opacity=0.14))
        parts.append(text(label, -6, y + 4, "end", fill_opacity=0.75))
    return "".join(parts)


def horizontal_axis(scale: Scale, y: float, name: str = "") -> str:
    parts = [element("line", x2="100%", y1=y, y2=y, stroke=INK, stroke_opacity=0.45)]
    for value, label in scale.ticks:
        x = percent(scale.share(value))
        parts.append(element("line", x1=x, x2=x, y1=y, y2=y + 4, stroke=INK, stroke_opacity=0.45))
        parts.append(text(label, x, y + 17, "middle", fill_opacity=0.75))
    if name:
        parts.append(text(name, "50%", y + 34, "middle", fill_opacity=0.75))
    return "".join(parts)


def _tick_label(value: float, step: float, shares: bool) -> str:
    if shares:
        return f"{100 * value:.6g}%"
    if 1e3 <= step < 1e9 and value:
        return f"{value / 1e6:g}M" if step >= 1e6 else f"{value / 1e3:g}k"
    return f"{value:.9g}"


def _time_label(seconds: float, step: int) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    if seconds % _DAY == 0:
        return f"{moment.day} {moment:%b}"
    return f"{moment:%H:%M}" if step >= _MINUTE else f"{moment:%H:%M:%S}"


def _month_ticks(low: float, high: float) -> list[tuple[float, str]]:
    first, last = (datetime.fromtimestamp(end, UTC) for end in (low, high))
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    step = next((n for n in (1, 2, 3, 6) if len(months) <= 5 * n), 12 * math.ceil(len(months) / 60))
    days = [date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
    ticks = [(coordinate(day), f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in days]
    return [tick for tick in ticks if tick[0] >= low]
