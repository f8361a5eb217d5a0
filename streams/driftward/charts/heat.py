"""A grid of figures, such as each feature's PSI in each week."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np
from markupsafe import Markup

from driftward.arrays import Floats
from driftward.charts import axes, svg
from driftward.charts.axes import Numbers
from driftward.charts.svg import COLOURS, Key, Threshold, element, percent, text

_CELL = 22
_LABEL_LENGTH = 16
_FAINTEST = 0.08


def heat_map(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str | date],
    values: Sequence[Numbers] | Floats,
    *,
    threshold: Threshold | None = None,
    darkest: float | None = None,
) -> Markup:
    """Cells darken from zero to `darkest`. One at the threshold has a dot; an empty one, a dash."""
    grid = np.array(values, float).reshape(len(rows), len(columns))
    if not np.isfinite(grid).any():
        return svg.no_data(title)
    highest = float(grid[np.isfinite(grid)].max())
    darkest = darkest or (2 * threshold.value if threshold else highest) or 1.0
    marked_from = threshold.value if threshold else math.inf
    names = [f"{c.day} {c:%b}" if isinstance(c, date) else c for c in columns]
    head, top = svg.heading(title, _keys(darkest, threshold))
    parts, width = [], 1 / len(columns)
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
            if value >= marked_from:
                parts.append(element("circle", tip, cx=middle, cy=y + 10, r=2.5))
    bottom = top + _CELL * len(rows)
    for column in range(0, len(columns), math.ceil(len(columns) / 4)):
        x = percent((column + 0.5) * width)
        parts.append(text(svg.shortened(names[column], 8), x, bottom + 13, "middle"))
    left = svg.CHARACTER * min(max(map(len, rows)), _LABEL_LENGTH) + 12
    row, column = divmod(int(np.nanargmax(grid)), len(columns))
    description = f"Highest: {axes.figure(highest)}, for {rows[row]}, {names[column]}."
    return svg.chart(title, description, bottom + 20, [head, svg.inset(left, 12, *parts)])


def _fill(share: float) -> dict[str, object]:
    opacity = _FAINTEST + (0.85 - _FAINTEST) * min(max(share, 0.0), 1.0)
    return {"fill": COLOURS["main"], "fill_opacity": round(opacity, 2)}


def _keys(darkest: float, threshold: Threshold | None) -> list[Key]:
    keys = [
        Key(element("rect", x=-8, y=-6, width=16, height=12, **_fill(share)), label)
        for share, label in ((0.0, "0"), (1.0, f"{axes.figure(darkest)} or more"))
    ]
    return [*keys, Key(element("circle", r=2.5), threshold.label)] if threshold else keys
