from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest

from driftward.charts import (
    Bar,
    Line,
    Marker,
    Period,
    Sample,
    Threshold,
    bar_chart,
    heat_map,
    line_chart,
    paired_histogram,
)

SVG = "{http://www.w3.org/2000/svg}"


def every_chart(name, values):
    x, limit, sample = list(range(len(values))), Threshold(1, name), Sample(name, np.array(values))
    extras = {"markers": [Marker(0, name)], "periods": [Period(0, 1, name)], "x_label": name}
    return [
        line_chart(name, [Line(name, x, values, values, values)], thresholds=[limit], **extras),
        bar_chart(name, [Bar(name, value, note=name) for value in values], threshold=limit),
        paired_histogram(name, sample, sample),
        heat_map(name, [name], [date(2026, 3, 2)] * len(values), [values], limit),
    ]


def texts(chart):
    return [node.text for node in ElementTree.fromstring(chart).iter(f"{SVG}text")]


def test_text_stays_text():
    name = "\"><script>&'\x00"
    for chart in every_chart(name, [1.0, 2.0]):
        assert "<script" not in chart
        assert texts(chart)[0] == name.replace("\x00", "\ufffd")
        assert ElementTree.fromstring(chart).get("aria-label").startswith(name[:-1])


@pytest.mark.parametrize(
    "values",
    [[0.0], [98.0] * 3, [-5.0, np.nan, 5.0], [1e-300, 2e-300], [1.0, 1e100], [1.0, np.inf]],
)
def test_awkward_values_give_finite_coordinates(values):
    for chart in every_chart("x", values):
        for node in ElementTree.fromstring(chart).iter():
            for name in ("d", "x", "y", "y1", "width", "height"):
                assert "nan" not in node.get(name, "")
                assert "inf" not in node.get(name, "")


@pytest.mark.parametrize("values", [[], [np.nan]])
def test_a_chart_without_data_says_so(values):
    assert all(texts(chart) == ["x", "No data yet"] for chart in every_chart("x", values))


@pytest.mark.parametrize(
    ("start", "span", "labels"),
    [
        (date(2026, 3, 4), timedelta(days=21), ["9 Mar", "16 Mar", "23 Mar"]),
        (date(2026, 9, 15), timedelta(days=250), ["Nov", "2027", "Mar", "May"]),
        (datetime(2026, 3, 4, 20, tzinfo=UTC), timedelta(hours=9), ["21:00", "5 Mar", "03:00"]),
    ],
)
def test_dates_are_ticked_at_round_times(start, span, labels):
    chart = line_chart("x", [Line("", [start, start + span], [0, 1])])
    assert texts(chart)[-len(labels) :] == labels


def test_a_gap_breaks_the_line():
    chart = line_chart("x", [Line("", [0, 1, 2, 3, 4], [0, 1, None, 1, 0])])
    path = next(ElementTree.fromstring(chart).iter(f"{SVG}path"))
    assert path.get("d") == "M0.0,1000 250.0,0M750.0,0 1000.0,1000"


def test_a_long_line_stays_small_and_keeps_its_spike():
    y = np.zeros(100_000)
    y[54_321] = 1
    chart = line_chart("x", [Line("", np.arange(len(y)), y)])
    assert len(chart) < 30_000
    assert ",0 " in chart


def test_one_wild_value_does_not_flatten_a_histogram():
    values = np.random.default_rng(0).normal(62, 4, 1000)
    chart = paired_histogram("x", Sample("a", values), Sample("b", np.append(values, 65535)))
    assert {"60", "70"} <= set(texts(chart))
