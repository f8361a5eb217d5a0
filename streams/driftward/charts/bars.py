"""Bars for named figures, and two distributions drawn over each other."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from driftward.arrays import Floats, Ints
from driftward.charts import axes, svg
from driftward.charts.svg import COLOURS, Key, Threshold, Tone, element, percent, text

_BAR_ROW = 32
_BINS = 24
_OUTLINED = {"fill": "none", "stroke": COLOURS["main"], "stroke_width": 2}
_FILLED = {"fill": COLOURS["muted"], "fill_opacity": 0.4}


class Bar(NamedTuple):
    """`note` is written after the value. Say there whatever `tone` stands for."""

    label: str
    value: float | None
    tone: Tone = "main"
    note: str = ""


class Sample(NamedTuple):
    """Numbers, each seen once or as often as `counts` says."""

    label: str
    values: Floats
    counts: Ints | None = None


def bar_chart(
    title: str,
    bars: Sequence[Bar],
    *,
    threshold: Threshold | None = None,
    written: Callable[[float], str] = axes.figure,
) -> Markup:
    """Level bars from zero, each under its label and value."""
    known = [bar.value for bar in bars if bar.value is not None and math.isfinite(bar.value)]
    if not known:
        return svg.no_data(title)
    ends = [0.0, *known, threshold.value if threshold else 0.0]
    scale = axes.number_scale(min(ends), max(ends), widen=False)
    rule = {"stroke": svg.INK, "stroke_dasharray": "2 2"}
    keys = [Key(element("line", y1=-7, y2=7, **rule), threshold.label)] if threshold else []
    head, top = svg.heading(title, keys)
    parts, said = [head], []
    for row, bar in enumerate(bars):
        y, value = top + _BAR_ROW * row, math.nan if bar.value is None else bar.value
        stated = f"{written(value) if math.isfinite(value) else 'no data'} {bar.note}".strip()
        said.append(f"{bar.label}: {stated}.")
        parts.append(text(svg.shortened(bar.label, max(44 - len(stated), 12)), 0, y + 10))
        parts.append(text(stated, "100%", y + 10, "end", font_weight=600))
        parts.append(element("rect", y=y + 15, width="100%", height=9, fill_opacity=0.07))
        if math.isfinite(value):
            start, end = sorted((scale.share(0.0), scale.share(value)))
            box = {"x": percent(start), "y": y + 15, "width": percent(end - start), "height": 9}
            parts.append(element("rect", **box, fill=COLOURS[bar.tone]))
        if threshold:
            x = percent(min(scale.share(threshold.value), 0.998))
            parts.append(element("line", x1=x, x2=x, y1=y + 12, y2=y + 27, **rule))
    return svg.chart(title, " ".join(said), top + _BAR_ROW * len(bars), parts)


def paired_histogram(
    title: str, reference: Sample, current: Sample, *, height: int = 110
) -> Markup:
    """The share of each sample in common bins: the reference filled, the current one outlined.

    The outer bins take in the far tails, so that one wild value does not flatten the picture.
    """
    sides = [_finite(reference), _finite(current)]
    if not any(len(values) for values, _ in sides):
        return svg.no_data(title)
    edges = _edges(sides)
    shares = [
        np.histogram(values.clip(edges[0], edges[-1]), edges, weights=counts)[0]
        / max(counts.sum(), 1)
        for values, counts in sides
    ]
    x = axes.number_scale(edges[0], edges[-1], widen=False)
    y = axes.number_scale(0, float(np.max(shares)), widen=True, shares=True)
    swatch = {"x": -8, "y": -5, "width": 16, "height": 10}
    styles = (reference.label, _FILLED), (current.label, _OUTLINED)
    head, top = svg.heading(title, [Key(element("rect", **swatch, **s), n) for n, s in styles])
    outlines = (
        element("path", d=_steps(y.share(share)), vector_effect="non-scaling-stroke", **style)
        for share, (_, style) in zip(shares, styles, strict=True)
    )
    body = svg.inset(
        y.label_width,
        12,
        axes.vertical_axis(y, top + 6, height),
        axes.horizontal_axis(x, top + 6 + height),
        svg.stretched(len(edges) - 1, 1, top + 6, height, *outlines),
    )
    description = " ".join(
        f"{label} peaks between {axes.figure(edges[peak])} and {axes.figure(edges[peak + 1])}."
        for (label, _), share in zip(styles, shares, strict=True)
        if share[peak := share.argmax()]
    )
    return svg.chart(title, description, top + height + 31, [head, body])


def _finite(sample: Sample) -> tuple[Floats, Ints]:
    values = np.asarray(sample.values, np.float64)
    counts = np.ones(len(values), np.int64) if sample.counts is None else sample.counts
    return values[np.isfinite(values)], counts[np.isfinite(values)]


def _edges(sides: Sequence[tuple[Floats, Ints]]) -> Floats:
    """Bins are a whole number of the values' own steps wide, or they would draw a comb."""
    ends = [
        np.quantile(values, [0.005, 0.995], weights=counts, method="inverted_cdf")
        for values, counts in sides
        if len(values)
    ]
    low, high = float(np.min(ends)), float(np.max(ends))
    distinct = np.unique(np.concatenate([values for values, _ in sides]))
    gaps = np.diff(distinct[(distinct >= low) & (distinct <= high)])
    step = max(float(np.median(gaps)), 1e-9 * abs(high)) if len(gaps) else abs(high) / 20 or 1.0
    width = step * max(math.ceil((high - low) / step / _BINS), 1)
    return low - step / 2 + width * np.arange(math.floor((high - low + step / 2) / width) + 2)


def _steps(shares: Floats) -> str:
    return "M0 1" + "".join(f"V{1 - share:.3f}h1" for share in shares.tolist()) + "V1"
