"""The report's plots: the course of each thing that moved, with the onset and the alarm marked."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import accumulate

from driftward.charts import Line, Marker, Threshold, line_chart
from driftward.records.drift import WeeklyDrift
from driftward.reports.dossier import Dossier
from driftward.reports.lines import level_and_baseline, weekly_estimate, weekly_median

_MOST_FEATURES = 3


def draw_plots(dossier: Dossier) -> list[str]:
    markers = [Marker(dossier.day_of(dossier.alarm.raised_at), "Alarm")]
    if dossier.onset:
        markers.insert(0, Marker(dossier.onset, "Onset", tone="warning"))
    plots = [*_clinic_plots(dossier, markers), *_model_plots(dossier, markers)]
    if dossier.members:
        plots.append(_spread_plot(dossier, markers))
    for feature in dossier.features[:_MOST_FEATURES]:
        days = [row for row in dossier.days if row.feature == feature]
        weeks = [row for row in dossier.weeks if row.feature == feature]
        if dossier.alarm.kind == "data_quality" and any(row.missing for row in weeks):
            plots.append(_missing_plot(feature, weeks, markers))
        if any(row.level is not None for row in days) and "statistic" not in dossier.evidence:
            title = f"{feature}, day by day"
            plots.append(line_chart(title, level_and_baseline(days), markers=markers))
        elif weeks:
            plots.append(_weekly_plot(feature, weeks, markers))
    return list(map(str.__str__, plots))  # Markup is a subclass, which JSON encoders refuse.


def _weekly_plot(feature: str, weeks: list[WeeklyDrift], markers: list[Marker]) -> str:
    if all(row.p50 is None for row in weeks):  # Categories have no median.
        line = Line("PSI against the reference", [w.week for w in weeks], [w.psi for w in weeks])
    else:
        line = weekly_median(weeks)
    return line_chart(f"{feature}, week by week", [line], markers=markers)


def _missing_plot(feature: str, weeks: list[WeeklyDrift], markers: list[Marker]) -> str:
    shares = [row.missing / max(row.n + row.missing, 1) for row in weeks]
    line = Line("Missing", [row.week for row in weeks], shares)
    return line_chart(f"{feature}, share missing", [line], markers=markers, shares=True)


def _spread_plot(dossier: Dossier, markers: list[Marker]) -> str:
    by_day = Counter(map(dossier.day_of, dossier.members))
    first, last = min(by_day), max(by_day)
    x = [first + timedelta(days=offset) for offset in range(-1, (last - first).days + 1)]
    line = Line("Device alarms so far", x, list(accumulate(by_day[day] for day in x)))
    return line_chart("How the incident spread", [line], markers=markers)


def _model_plots(dossier: Dossier, markers: list[Marker]) -> Iterator[str]:
    if panes := dossier.scores:
        x = [row.time for row in panes]
        lines = [Line("Mean score", x, [row.mean_score for row in panes])]
        if any(row.flag_rate is not None for row in panes):
            lines.append(Line("Share flagged", x, [row.flag_rate for row in panes]))
        yield line_chart("The model's output", lines, markers=markers)
    if weeks := dossier.calibration:
        mondays = [row.week for row in weeks]
        observed = Line("Labelled positive", mondays, [row.positives for row in weeks])
        expected = Line("Expected from the scores", mondays, [row.expected for row in weeks])
        yield line_chart("Positives, week by week", [observed, expected], markers=markers)


def _clinic_plots(dossier: Dossier, markers: list[Marker]) -> Iterator[str]:
    weeks = dossier.performance
    if any(row.estimate is not None for row in weeks):
        standard = dossier.evidence.get("standard")
        yield line_chart(
            "Catch rate, where it can be estimated",
            [weekly_estimate(weeks)],
            markers=markers,
            thresholds=[Threshold(standard, "Standard")] if standard else [],
            shares=True,
        )
    if any(row.auc is not None for row in weeks):
        yield line_chart(
            "How unlike the reference the scans are",
            [Line("Classifier AUC", [row.week for row in weeks], [row.auc for row in weeks])],
            markers=markers,
            thresholds=[Threshold(0.5, "Alike")],
            y_range=(0.3, 1),
        )
