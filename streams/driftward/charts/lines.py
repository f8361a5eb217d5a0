"""Lines over time or over a number, with bands, markers, shaded periods and thresholds."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from driftward.arrays import Floats
from driftward.charts import axes, svg
from driftward.charts.axes import Numbers, Position, Positions, Scale
from driftward.charts.svg import COLOURS, Key, Threshold, Tone, element, percent

_TONES: tuple[Tone, ...] = ("main", "warning", "good", "accent", "muted", "critical")
_DASHES = (None, "7 4", "2 3", "10 3 2 3", "4 6", "14 4")
_SHAPES: dict[Tone, str] = {
    "main": "M-4-4h8v8h-8z",
    "muted": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "good": "M0 6L-6-4H6z",
    "warning": "M0-6L6 4H-6z",
    "critical": "M0-7L6 0 0 7-6 0z",
    "accent": "M-2-6h4v4h4v4H2v4h-4V2h-4v-4h4z",
}
_HEIGHT = 170  # pixels, of the area between the axes
_UNITS = 1000  # of the stretched box in which paths are drawn


class Line(NamedTuple):
    """None or NaN in `y` leaves a gap. `low` and `high` draw a band around the line."""

    label: str
    x: Positions
    y: Numbers
    low: Numbers | None = None
    high: Numbers | None = None
    tone: Tone | None = None


class Marker(NamedTuple):
    """An event: a point at `y`, or an upright rule without one. Each tone has its own shape."""

    x: Position
    label: str
    y: float | None = None
    tone: Tone = "critical"


class Period(NamedTuple):
    start: Position
    end: Position
    label: str


class _Plot(NamedTuple):
    x: Scale
    y: Scale
    top: float

    def across(self, position: Position) -> str:
        return percent(self.x.share(axes.coordinate(position)))

    def down(self, value: float) -> float:
        return self.top + _HEIGHT * (1 - min(max(self.y.share(value), 0.0), 1.0))


def line_chart(
    title: str,
    lines: Sequence[Line],
    *,
    markers: Sequence[Marker] = (),
    periods: Sequence[Period] = (),
    thresholds: Sequence[Threshold] = (),
    x_label: str = "",
    y_range: tuple[float, float] | None = None,
    shares: bool = False,
) -> Markup:
    """`x` ascends, in numbers, dates or times. Name the unit in `title`; `shares` shows percent."""
    ys = [np.array(part, float) for line in lines for part in line[2:5] if part is not None]
    if not any(np.isfinite(y).any() for y in ys):
        return svg.no_data(title)
    marked = [t.value for t in thresholds] + [m.y for m in markers if m.y is not None]
    y = axes.number_scale(*y_range or _extent([*ys, np.array(marked)]), widen=True, shares=shares)
    head, top = svg.heading(title, _keys(lines, markers, periods, thresholds))
    plot = _Plot(_x_scale(lines, markers, periods), y, top + 6)
    body = svg.inset(
        y.label_width,
        18,
        *(_period(period, plot) for period in periods),
        axes.vertical_axis(y, plot.top, _HEIGHT),
        axes.horizontal_axis(plot.x, plot.top + _HEIGHT, x_label),
        *(_line(line, index, plot) for index, line in enumerate(lines)),
        *(_threshold(threshold, index, plot) for index, threshold in enumerate(thresholds)),
        *(_marker(marker, plot) for marker in markers),
    )
    description = " ".join(_describe(line) for line in lines)
    return svg.chart(title, description, plot.top + _HEIGHT + (42 if x_label else 25), [head, body])


def _extent(columns: Sequence[Floats]) -> tuple[float, float]:
    values = np.concatenate(columns)
    finite = values[np.isfinite(values)]
    return float(finite.min()), float(finite.max())


def _x_scale(lines: Sequence[Line], markers: Sequence[Marker], periods: Sequence[Period]) -> Scale:
    ends = [line.x[end] for line in lines if len(line.x) for end in (0, -1)]
    ends += [marker.x for marker in markers] + [end for period in periods for end in period[:2]]
    low, high = _extent([axes.coordinates(ends)])
    if isinstance(ends[0], date):
        return axes.time_scale(low, high)
    return axes.number_scale(low, high, widen=False)


def _keys(
    lines: Sequence[Line],
    markers: Sequence[Marker],
    periods: Sequence[Period],
    thresholds: Sequence[Threshold],
) -> list[Key]:
    sample = {"x1": -10, "x2": 10}
    keys = [
        *(Key(element("line", **sample, **_stroke(ln, i)), ln.label) for i, ln in enumerate(lines)),
        *(Key(element("line", **sample, **_rule(i)), t.label) for i, t in enumerate(thresholds)),
        *(Key(_shade(p, x=-8, y=-6, width=16, height=12), p.label) for p in periods),
        *(Key(_shape(marker.tone), marker.label) for marker in markers),
    ]
    return [key for key in dict.fromkeys(keys) if key.label]


def _stroke(line: Line, index: int) -> dict[str, object]:
    colour = COLOURS[line.tone or _TONES[index % len(_TONES)]]
    return {"stroke": colour, "stroke_width": 2, "stroke_dasharray": _DASHES[index % len(_DASHES)]}


def _rule(index: int) -> dict[str, object]:
    dashes = ("3 3", "9 3", "1 3")
    return {"stroke": svg.INK, "stroke_opacity": 0.7, "stroke_dasharray": dashes[index % 3]}


def _line(line: Line, index: int, plot: _Plot) -> str:
    x = _UNITS * plot.x.share(axes.coordinates(line.x))

    def down(values: Numbers) -> Floats:
        y: Floats = _UNITS * (1 - plot.y.share(np.array(values, np.float64)).clip(0, 1))
        return y

    stroke, y, parts = _stroke(line, index), down(line.y), []
    if line.low is not None and line.high is not None:
        low, high = down(line.low), down(line.high)
        outline = (
            f"M{_points(x[run], high[run])} {_points(x[run][::-1], low[run][::-1])}z"
            for run in _runs(low + high)
        )
        parts.append(element("path", d="".join(outline), fill=stroke["stroke"], fill_opacity=0.16))
    runs = _runs(y)
    pen = {"fill": "none", "vector_effect": "non-scaling-stroke", "stroke_linejoin": "round"}
    path = "".join(f"M{_points(x[run], y[run])}" for run in runs)
    parts.append(element("path", d=path, **pen, **stroke))
    if dots := "".join(f"M{_points(x[run], y[run])}h.01" for run in runs if len(y[run]) == 1):
        dot = {"stroke": stroke["stroke"], "stroke_width": 6, "stroke_linecap": "round"}
        parts.append(element("path", d=dots, **pen, **dot))
    return svg.stretched(_UNITS, _UNITS, plot.top, _HEIGHT, *parts)


def _runs(values: Floats) -> list[slice]:
    edges = np.diff(np.isfinite(values), prepend=False, append=False).nonzero()[0]
    return [slice(start, end) for start, end in edges.reshape(-1, 2)]


def _points(x: Floats, y: Floats) -> str:
    """Where points crowd into one unit of width, only their lowest and highest can be seen."""
    if len(x) > 2 * _UNITS:
        columns = np.diff(x.astype(int), prepend=-1).nonzero()[0]
        extremes = np.minimum.reduceat(y, columns), np.maximum.reduceat(y, columns)
        x, y = x[columns].repeat(2), np.column_stack(extremes).ravel()
    return " ".join(f"{a:.1f},{b:.0f}" for a, b in zip(x.tolist(), y.tolist(), strict=True))


def _shade(period: Period, **box: object) -> str:
    colour = COLOURS["muted"]
    return element("rect", svg.tooltip(period.label), fill=colour, fill_opacity=0.16, **box)


def _period(period: Period, plot: _Plot) -> str:
    start, end = (plot.x.share(axes.coordinate(position)) for position in period[:2])
    width = percent(max(end - start, 0.003))
    return _shade(period, x=percent(start), width=width, y=plot.top, height=_HEIGHT)


def _threshold(threshold: Threshold, index: int, plot: _Plot) -> str:
    y = plot.down(threshold.value)
    return element("line", x2="100%", y1=y, y2=y, **_rule(index))


def _shape(tone: Tone) -> str:
    return element("path", d=_SHAPES[tone], fill=COLOURS[tone])


def _marker(marker: Marker, plot: _Plot) -> str:
    parts = [svg.tooltip(marker.label), _shape(marker.tone)]
    if marker.y is None:
        parts.append(element("line", y2=_HEIGHT, stroke=COLOURS[marker.tone]))
    y = plot.top if marker.y is None else plot.down(marker.y)
    return element("svg", *parts, x=plot.across(marker.x), y=y, overflow="visible")


def _describe(line: Line) -> str:
    y = np.array(line.y, float)
    y = y[np.isfinite(y)]
    if not len(y):
        return ""
    first, last, low, high = (axes.figure(value) for value in (y[0], y[-1], y.min(), y.max()))
    return f"{line.label or 'The line'} goes from {first} to {last}, between {low} and {high}."
