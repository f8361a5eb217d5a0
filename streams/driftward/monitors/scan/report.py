"""What an assessment puts in the tables."""

import numpy as np

from driftward.cells import ABSENT
from driftward.config.scan import ScanSettings
from driftward.events.rows import Rows
from driftward.monitors.clinic.decision import with_decision
from driftward.monitors.clinic.grades import as_decided
from driftward.monitors.governance.audit import Baseline
from driftward.monitors.governance.review import Review, Site, review_week
from driftward.monitors.scan.golden import performance_of
from driftward.monitors.scan.reference import SCORE, column_of
from driftward.monitors.scan.track import Assessment, Track
from driftward.records.clinic import CANNOT_VERIFY, Action, WeeklyPerformance
from driftward.records.drift import Status, WeeklyDrift
from driftward.stats.tables import empty_tables, tabulate
from driftward.windows.weeks import Week, graver, weekly_rows


def performance_row(site: Site, scans: int, track: Track, found: Assessment) -> WeeklyPerformance:
    check, reading, golden = found.check, found.reading, track.model.golden
    row = _row(site, scans, *_why_no_catch_rate(track, found))
    row.reference_version = golden.version if golden else None
    row.cutoff, row.cutoff_source = reading.cutoff, reading.cutoff_source
    if check:
        row.auc, row.trust = check.auc, check.trust
    if found.decision is None or reading.caught is None:
        if found.cutoff_moved:
            row.decision, row.note = "warn", f"the referral cut-off has moved; {row.note}"
        return row
    if not found.drifted:
        rate, row.estimate_low, row.estimate_high = reading.caught.estimate
        row.estimate = rate.mean
    return with_decision(row, found.decision)


def unknown_version_row(site: Site, scans: Rows) -> WeeklyPerformance:
    named = site._replace(model_version=scans.fields["model_version"][-1])
    note = f"{CANNOT_VERIFY}: this model version has no reference"
    return _row(named, len(scans), "cannot_verify", note)


def governance_review(
    site: Site, track: Track, found: Assessment, settings: ScanSettings
) -> Review:
    golden, cutoff, grades = track.model.golden, found.reading.cutoff, found.grades
    held_to = Baseline(track.model.digest, cutoff, None)
    if grades and golden and golden.validation and cutoff is not None:
        held_to = held_to._replace(performance=performance_of(golden, cutoff))
    rating = found.check.rating if found.check else None
    cases, is_fair = as_decided(grades, cutoff), found.sifted.can_vouch
    return review_week(site, rating, cases, held_to, settings.governance, is_fair=is_fair)


def feature_statuses(found: Assessment) -> dict[str, Status]:
    """The engine has its own words for the features that are left out."""
    check = found.check
    if check is None:
        return {}
    statuses: dict[str, Status] = dict.fromkeys(
        check.tested if check.trust is not None else (), "stable"
    )
    statuses |= dict.fromkeys(check.lost, "data_quality")
    return statuses | dict.fromkeys(check.moved, "drifted")


def shows_score(week: Rows) -> bool:
    """Where scans have no features, the score stands in `weekly_drift` for them.

    The week's first scan decides, so that no partial row is ever left behind.
    """
    return bool((week.values[:, :1] == ABSENT).all())


def score_rows(
    site: Site, week: Week, scans: Rows, track: Track, found: Assessment
) -> list[WeeklyDrift]:
    """One row, or none if these scans have no scores."""
    scores, reference = column_of(scans, SCORE), track.baseline.reference
    if np.isnan(scores).all():
        return []
    unjudged: Status = "too_few" if reference else "warming_up"
    status = feature_statuses(found).get(SCORE, unjudged)
    status = graver(week.verdicts.get(SCORE, status), status)
    sides = tabulate(scores[None]), reference.output_tables if reference else empty_tables()
    own = site.monitor, site.source_id, week
    return list(weekly_rows(*own, (SCORE,), *sides, {SCORE: status}, site.partial))


def _row(site: Site, scans: int, decision: Action, note: str) -> WeeklyPerformance:
    return WeeklyPerformance(
        week=site.week,
        monitor=site.monitor,
        source_id=site.source_id,
        partial=site.partial,
        model_version=site.model_version,
        scans=scans,
        decision=decision,
        note=note,
    )


def _why_no_catch_rate(track: Track, found: Assessment) -> tuple[Action, str]:
    """The reason to give if the week turns out to have no decision."""
    if found.drifted:
        return "cannot_verify", f"{CANNOT_VERIFY}: the scans have drifted"
    if track.model.golden is None:
        learning = "; warming up to judge drift" if found.check is None else ""
        return "no_estimate", f"no catch rate without a reference of scores and labels{learning}"
    if track.validation is None:
        return "no_estimate", "no catch rate: the reference has too few scores with labels"
    if found.reading.caught is None:
        return "no_estimate", "no catch rate: the scans have no scores"
    if found.check is None:
        return "too_few", f"{CANNOT_VERIFY} until the new normal has been learned"
    return "too_few", f"{CANNOT_VERIFY}: too few scans to rule out drift"
