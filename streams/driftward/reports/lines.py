"""Stored rows as the lines that the reports and the console both draw."""

from collections.abc import Sequence

from driftward.charts import Line
from driftward.records.clinic import WeeklyPerformance
from driftward.records.drift import WeeklyDrift
from driftward.records.wearable import DailyLevel


def level_and_baseline(days: Sequence[DailyLevel]) -> list[Line]:
    x = [row.day for row in days]
    usual = [row.baseline for row in days], [row.low for row in days], [row.high for row in days]
    return [
        Line("Level", x, [row.level for row in days]),
        Line("Baseline and usual range", x, *usual, tone="good"),
    ]


def weekly_median(weeks: Sequence[WeeklyDrift]) -> Line:
    x, median = [row.week for row in weeks], [row.p50 for row in weeks]
    band = [row.p05 for row in weeks], [row.p95 for row in weeks]
    return Line("Median, with 5th to 95th percentile", x, median, *band)


def weekly_estimate(weeks: Sequence[WeeklyPerformance]) -> Line:
    x, estimate = [row.week for row in weeks], [row.estimate for row in weeks]
    band = [row.estimate_low for row in weeks], [row.estimate_high for row in weeks]
    return Line("Estimate, with 90% band", x, estimate, *band)
