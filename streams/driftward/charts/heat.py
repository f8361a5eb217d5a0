"""A grid of figures by week, such as each feature's PSI."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np
from markupsafe import Markup

from driftward.charts import axes, svg
from driftward.charts.axes import Numbers
from driftward.charts.svg import COLOURS, Key, Threshold, element, percent, text

_CELL = 22
_LABEL_LENGTH = 16
_FAINTEST = 0.08


def heat_map(
    title: str,
    rows: Sequence[str],
    weeks: Sequence[date],
    values: Sequence[Numbers],
    threshold: Threshold,
) -> Markup:
    """Cells darken up to twice the threshold. One that reaches it has a dot; a gap, a dash."""
    grid = np.array(values, float).reshape(len(rows), len(weeks))
    if not np.isfinite(grid).any():
        return svg.no_data(title)
    highest = float(grid[np.isfinite(grid)].max())
    darkest = 2 * threshold.value
    names = [f"{week.day} {week:%b}" for week in weeks]
    head, top = svg.heading(title, _keys(darkest, threshold))
    parts, width = [], 1 / len(weeks)
    for row, (label, figures) in enumerate(zip(rows, grid.tolist(), strict=True)):
        y = top + _CELL * row
        parts.append(text(svg.shortened(label, _LABEL_LENGTH), -6, y + 15, "end"))
        for column, value in enumerate(figures):
            middle = percent((column + 0.5) * width)
            if not math.isfinite(value):
                parts.append(text("–", middle, y + 15, "middle", fill_opacity=0.5))
                continue
            tip = svg.tooltip(f"{label}, {names[column]}: {axes.figure(value)}")
            box = {"x": percent(column * width), "y": y, "width": percent(0.94 * width)}
            parts.append(element("rect", tip, **box, height=_CELL - 2, **_fill(value / darkest)))
            if value >= threshold.value:
                parts.append(element("circle", tip, cx=middle, cy=y + 10, r=2.5))
    bottom = top + _CELL * len(rows)
    for column in range(0, len(weeks), math.ceil(len(weeks) / 4)):
        x = percent((column + 0.5) * width)
        parts.append(text(names[column], x, bottom + 13, "middle"))
    left = svg.CHARACTER * min(max(map(len, rows)), _LABEL_LENGTH) + 12
    row, column = divmod(int(np.nanargmax(grid)), len(weeks))
    description = f"Highest: {axes.figure(highest)}, for {rows[row]}, {names[column]}."
    return svg.chart(title, description, bottom + 20, [head, svg.inset(left, 12, *parts)])


def _fill(share: float) -> dict[str, object]:
    opacity = _FAINTEST + (0.85 - _FAINTEST) * min(max(share, 0.0), 1.0)
    return {"fill": COLOURS["main"], "fill_opacity": round(opacity, 2)}


def _keys(darkest: float, threshold: Threshold) -> list[Key]:
    keys = [
        Key(element("rect", x=-8, y=-6, width=16, height=12, **_fill(share)), label)
        for share, label in ((0.0, "0"), (1.0, f"{axes.figure(darkest)} or more"))
    ]
    return [*keys, Key(element("circle", r=2.5), threshold.label)]
