"""A site's weekly review: its drift score, the decision on its model, and alarms A1 and A2."""

from datetime import date
from typing import NamedTuple

import numpy as np

from driftward.alarms.book import Finding
from driftward.config.governance import Governance
from driftward.monitors.governance.audit import Baseline, Occasion, record_decision
from driftward.monitors.governance.performance import Outcomes, Performance, measure
from driftward.monitors.governance.rules import Check, alarm_checks
from driftward.monitors.governance.score import DriftRating
from driftward.records.alarms import Severity
from driftward.records.base import Record
from driftward.records.governance import DriftScore
from driftward.stats.subjects import number_subjects
from driftward.times import WEEK, to_datetime

_SEVERITIES: dict[str, Severity] = {"A1": "critical", "A2": "warning"}


class Site(NamedTuple):
    """`time` is the end of the week, even while the week is partial."""

    monitor: str
    source_id: str
    week: date
    time: int
    partial: bool
    model_version: str | None


class Review(NamedTuple):
    """`findings` go by rule. A rule that is neither found nor `cleared` stays as it was."""

    records: list[Record]
    findings: dict[str, Finding]
    cleared: list[str]


def review_week(
    site: Site,
    rating: DriftRating | None,
    cases: Outcomes,
    baseline: Baseline,
    settings: Governance,
    *,
    is_fair: bool = True,
) -> Review:
    """A site without labels gets no decision; a partial week gets no alarms."""
    records: list[Record] = [_score_record(site, rating)] if rating else []
    cases = _latest_weeks(cases, site.time, settings)
    if is_fair and not len(cases.time):
        return Review(records, {}, [])
    performance = measure(cases)
    occasion = Occasion(
        site.monitor,
        to_datetime(site.time),
        site.model_version,
        site.source_id,
        site.week,
        site.partial,
        labels_from=to_datetime(int(cases.time.min())) if len(cases.time) else None,
    )
    records.append(
        record_decision(occasion, performance, rating, baseline, settings, is_fair=is_fair)
    )
    checks = [] if site.partial else alarm_checks(performance, baseline.performance, settings)
    findings = {c.rule: _finding(c, performance, baseline, settings) for c in checks if c.proven}
    return Review(records, findings, [check.rule for check in checks if not check.breached])


def _latest_weeks(cases: Outcomes, end: int, settings: Governance) -> Outcomes:
    """As few whole weeks as hold `pooled_cases` subjects of each class, so a busy site is quick."""
    age = (end - 1 - cases.time) // WEEK
    oldest = 0
    for label in (0, 1):
        in_class = cases.label == label
        order = np.argsort(age[in_class])
        seen = np.maximum.accumulate(number_subjects(cases.subject[in_class][order]))
        enough = age[in_class][order][seen + 1 >= settings.pooled_cases]
        oldest = max(oldest, enough[0] if len(enough) else settings.label_weeks)
    return cases[~np.isnan(cases.label) & (age <= min(oldest, settings.label_weeks - 1))]


def _score_record(site: Site, rating: DriftRating) -> DriftScore:
    return DriftScore(
        week=site.week,
        monitor=site.monitor,
        source_id=site.source_id,
        drift_score=rating.score,
        level=rating.level,
        alarm_level=rating.alarm_level,
        features=rating.features,
        tested=rating.tested,
        drifted=list(rating.drifted),
        partial=site.partial,
    )


def _finding(
    check: Check, performance: Performance, baseline: Baseline, settings: Governance
) -> Finding:
    estimate = performance.estimate("sensitivity", settings.confidence)
    evidence = {
        "rule": check.rule,
        "sensitivity": estimate.value,
        "interval": [estimate.low, estimate.high],
        "positives": performance.positives,
        "reference": baseline.performance.sensitivity if baseline.performance else None,
        "floor": settings.sensitivity_floor,
    }
    return Finding("performance", _SEVERITIES[check.rule], f"{check.breach}.", evidence)
