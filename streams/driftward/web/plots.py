"""The charts of a device's page and a clinic's."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby

import numpy as np
from markupsafe import Markup

from driftward import charts
from driftward.charts import Bar, Line, Marker, Period, Sample, Threshold
from driftward.records.alarms import Alarm
from driftward.records.cohorts import WeeklyCohort
from driftward.records.drift import WeeklyDrift
from driftward.reports.lines import level_and_baseline, weekly_estimate, weekly_median
from driftward.store.clinic_views import ClinicHistory
from driftward.store.histories import Counts, DeviceHistory, Distributions
from driftward.web.wording import words

_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)
_PSI_LEVEL = Threshold(0.2, "PSI 0.2")
_HIGH_PSI = Threshold(0.5, "0.5 or more")  # Half of all 50-scan weeks pass 0.2 by chance.
_MOST_FEATURES = 40
_MOST_CATEGORIES = 6
_MOST_LINES = 6


def device_charts(device: DeviceHistory) -> Iterator[Markup]:
    """The trend first, where the feature has one."""
    weeks = [week for week in device.history.drift if week.feature == device.feature]
    x = [week.week for week in weeks]
    if any(day.level is not None for day in device.days):
        yield _trend(device)
    if any(week.p50 is not None for week in weeks):
        yield charts.line_chart("All readings, by week", [weekly_median(weeks)])
    if device.distributions:
        yield _distributions(device.distributions)
    lines = [Line("PSI", x, [w.psi for w in weeks]), Line("KS", x, [w.ks for w in weeks])]
    yield charts.line_chart("Distance from the reference, by week", lines, thresholds=[_PSI_LEVEL])
    yield psi_heat_map(device.history.drift)


def clinic_charts(clinic: ClinicHistory) -> Iterator[Markup]:
    rows = [week.performance for week in clinic.weeks]
    x = [row.week for row in rows]
    unverified = [week.performance.week for week in clinic.weeks if week.cannot_verify]
    if any(row.estimate is not None for row in rows):
        belief = Line("Belief", x, [row.belief for row in rows], tone="accent")
        yield charts.line_chart(
            "Catch rate, estimated without labels",
            [weekly_estimate(rows), belief],
            periods=_periods(unverified, _WEEK, "Cannot verify", last=x[-1]),
            thresholds=[Threshold(clinic.standard, "Standard")],
            y_range=(0, 1),
            shares=True,
        )
    if any(row.harm is not None for row in rows):
        pulls = [Marker(row.week, "Pull", row.harm) for row in rows if row.decision == "pull"]
        yield charts.line_chart(
            f"Expected harm over {clinic.costs.horizon_weeks} weeks",
            [Line("Harm", x, [row.harm for row in rows])],
            markers=pulls,
            thresholds=[Threshold(clinic.costs.review, "Cost of a review")],
        )
    trust = Line("Trust", x, [row.trust for row in rows])
    auc = Line("Drift classifier's AUC", x, [row.auc for row in rows], tone="muted")
    yield charts.line_chart("Trust in the estimate", [trust, auc], y_range=(0, 1))
    if any(week.caught is not None for week in clinic.weeks):
        caught = Line("Caught", x, [week.caught for week in clinic.weeks], tone="good")
        missed = Line("Missed", x, [week.missed for week in clinic.weeks], tone="critical")
        yield charts.line_chart("Referable cases among recent grades", [caught, missed])


def cohort_charts(trend: Sequence[WeeklyCohort]) -> Iterator[Markup]:
    """Of the cohorts with the highest rates of drift in the latest week."""
    worst_first = sorted(trend, key=lambda row: (row.week, row.drift_rate or 0), reverse=True)
    shown = sorted(list(dict.fromkeys(row.value for row in worst_first))[:_MOST_LINES])
    cohorts = {value: [row for row in trend if row.value == value] for value in shown}
    titles = {"drift_rate": "Devices that have drifted", "alarm_rate": "Devices with a new alarm"}
    for rate, title in titles.items() if trend else ():
        lines = [
            Line(value, [row.week for row in own], [getattr(row, rate) for row in own])
            for value, own in cohorts.items()
        ]
        yield charts.line_chart(f"{title}, by week", lines, shares=True)


def psi_heat_map(drift: Sequence[WeeklyDrift]) -> Markup:
    """Of very many features, those that moved most."""
    psi = {(week.feature, week.week): week.psi for week in drift}
    by_size = sorted(drift, key=lambda week: -(week.psi or 0))
    features = list(dict.fromkeys(week.feature for week in by_size))
    shown, weeks = sorted(features[:_MOST_FEATURES]), sorted({week.week for week in drift})
    some = f" (the {len(shown)} highest of {len(features)})" if len(features) > len(shown) else ""
    values = [[psi.get((feature, week)) for week in weeks] for feature in shown]
    return charts.heat_map(f"PSI by feature and week{some}", shown, weeks, values, _HIGH_PSI)


def _trend(device: DeviceHistory) -> Markup:
    days = device.days
    frozen = [day.day for day in days if day.frozen]
    return charts.line_chart(
        "Daily level, at like activity and hour",
        level_and_baseline(days),
        markers=_alarm_markers(device.history.alarms.items, device.feature, days[0].day),
        periods=_periods(frozen, _DAY, "Baseline frozen", last=days[-1].day),
    )


def _alarm_markers(alarms: Iterable[Alarm], feature: str | None, since: date) -> list[Marker]:
    own = (alarm for alarm in alarms if alarm.evidence.get("feature") == feature)
    dated = ((alarm.raised_at.date(), words(alarm.kind)) for alarm in own)
    return [Marker(day, kind) for day, kind in dated if day >= since]


def _periods(starts: list[date], length: timedelta, label: str, last: date) -> list[Period]:
    """One for each run of neighbouring days or weeks."""
    runs = groupby(enumerate(starts), lambda each: each[1].toordinal() - each[0] * length.days)
    spans = ([start for _, start in run] for _, run in runs)
    return [Period(span[0], min(span[-1] + length, last), label) for span in spans]


def _distributions(found: Distributions) -> Markup:
    title = "Reference and current window"
    if found.reference_is_file:
        title = "Current window (the reference is a file)"
    if found.reference.categories is not None:
        return charts.bar_chart(title, _category_bars(found), written="{:.0%}".format)
    samples = (
        Sample(label, np.array(side.values), np.array(side.counts, np.int64))
        for label, side in (("Reference", found.reference), ("Current", found.current))
    )
    return charts.paired_histogram(title, *samples, height=170)


def _category_bars(found: Distributions) -> list[Bar]:
    def shares(side: Counts) -> dict[str, float]:
        counts = zip(side.categories or (), side.counts, strict=True)
        total = sum(side.counts)
        return {category: count / total for category, count in counts}

    before, now = shares(found.reference), shares(found.current)
    commonest = sorted(before | now, key=lambda name: -max(before.get(name, 0), now.get(name, 0)))
    bars = []
    for name in commonest[:_MOST_CATEGORIES]:
        bars += [Bar(name, before.get(name, 0), "muted", "in the reference")] if before else []
        bars += [Bar(name, now.get(name, 0), "main", "now")] if now else []
    return bars
