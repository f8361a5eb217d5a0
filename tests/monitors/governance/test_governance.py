from datetime import date

import numpy as np
import pytest

from driftward.config.governance import Governance
from driftward.monitors.governance.audit import Baseline
from driftward.monitors.governance.performance import Outcomes, Performance, measure
from driftward.monitors.governance.review import Site, review_week
from driftward.monitors.governance.rules import decide
from driftward.monitors.governance.score import level_of, rate_drift
from driftward.stats.contrast import contrast
from driftward.stats.tables import tabulate
from driftward.times import WEEK

RULES = Governance()
END = 100 * WEEK
SITE = Site("scan", "leeds", date(2026, 3, 2), END, False, "2.1")


def performance(sensitivity=0.723, specificity=0.933, auc=0.9, cases=50_000):
    return Performance(cases, cases, sensitivity, specificity, auc, cases, cases)


def graded(*weeks):
    """Each week, the latest first, is (caught, missed, correctly passed)."""
    counts = np.array(weeks).ravel()
    time = (END - 1 - WEEK * np.arange(len(weeks))).repeat(3).repeat(counts)
    referred, label = (
        np.tile(kind, len(weeks)).repeat(counts) for kind in ([1.0, 0, 0], [1.0, 1, 0])
    )
    return Outcomes(time, np.full(len(time), np.nan), referred, label, np.full(len(time), None))


def review(cases, site=SITE, settings=RULES):
    return review_week(
        site, None, cases, Baseline("abc", 0.5, performance(0.9, cases=500)), settings
    )


@pytest.mark.parametrize(
    ("score", "level"),
    [(0, "none"), (0.29, "none"), (3 / 10, "minor"), (7 / 10, "moderate"), (9 / 10, "major")],
)
def test_levels(score, level):
    assert level_of(score, 1, RULES) == level


def test_a_tiny_shift_in_a_large_window_is_scored_but_raises_nothing():
    rng = np.random.default_rng(0)
    reference, current = (tabulate(rng.normal(mean, size=(1, 200_000))) for mean in (0, 0.02))
    rating = rate_drift(["x"], contrast(reference, current), RULES)
    assert (rating.score, rating.level, rating.severity) == (1, "major", None)


@pytest.mark.parametrize(
    ("current", "drift", "rule"),
    [
        (performance(0.428), "major", "P1"),
        (performance(0.655), "none", "P2"),
        (performance(specificity=0.59), "none", "P2"),
        (performance(0.69), "minor", "P2"),
        (performance(auc=0.87), "none", "P2"),
        (performance(0.708), "minor", "P3"),
        (performance(), "moderate", "P3"),
        (performance(0.708), "none", "P4"),
        (performance(), None, "P4"),
        (performance(), "unknown", None),
        (performance(0.0, cases=8), "none", None),
        (performance(1.0, 1.0, cases=8), "none", None),
        (performance(0.64, cases=50), "none", None),
    ],
)
def test_the_first_matching_rule_decides(current, drift, rule):
    assert decide(current, performance(), drift, RULES).rule == rule


def test_on_the_same_cases_a_drop_needs_no_proof():
    current, reference = performance(0.70, cases=100), performance(0.73, cases=100)
    assert decide(current, reference, "none", RULES).rule is None
    assert decide(current, reference, "none", RULES, same_cases=True).rule == "P2"


@pytest.mark.parametrize("cases", [30, 100, 1000])
def test_noise_alone_seldom_rejects_a_sound_model(cases):
    draws = np.random.default_rng(cases).binomial(cases, [0.723, 0.933], (500, 2)) / cases
    rules = [decide(performance(*d, cases=cases), performance(), "none", RULES).rule for d in draws]
    assert np.mean([rule in ("P1", "P2") for rule in rules]) < 0.05


@pytest.mark.parametrize(
    ("week", "found", "cleared"),
    [
        ((40, 60, 100), {"A1": "critical", "A2": "warning"}, []),
        ((150, 50, 100), {"A2": "warning"}, ["A1"]),
        ((85, 15, 100), {}, ["A1"]),
        ((90, 10, 100), {}, ["A1", "A2"]),
        ((0, 6, 100), {}, []),
    ],
)
def test_performance_alarms(week, found, cleared):
    result = review(graded(week))
    assert {rule: finding.severity for rule, finding in result.findings.items()} == found
    assert result.cleared == cleared


def test_a_running_week_has_a_provisional_decision_and_no_alarm():
    running, closed = (
        review(graded((40, 60, 100)), SITE._replace(partial=p)) for p in (True, False)
    )
    assert not running.findings
    assert running.records[0].partial
    assert running.records[0].decision_id == closed.records[0].decision_id


def test_a_busy_site_is_judged_on_its_week_and_a_quiet_one_on_many():
    busy = review(graded((40, 60, 100), (900, 100, 100))).records[0]
    quiet = review(graded(*[(9, 1, 50)] * 30)).records[0]
    stale = review(graded(*[(0, 0, 0)] * 52, (40, 60, 100)))
    assert (busy.positives, busy.decision, busy.rule) == (100, "reject", "P1")
    assert (quiet.positives, quiet.decision) == (100, "approve")
    assert not stale.records


def test_a_subjects_many_scans_are_one_case():
    cases = graded((90, 10, 100))
    cases.subject[:90] = "one patient"
    found = measure(cases)
    assert (found.positives, found.sensitivity) == (11, 1 / 11)


def test_the_hash_follows_the_thresholds():
    cases = graded((90, 10, 100))
    usual, changed = (
        review(cases, settings=s).records[0] for s in (RULES, Governance(tolerance=0.1))
    )
    assert usual.config_hash != changed.config_hash
    assert (changed.thresholds["tolerance"], changed.reference_hash) == (0.1, "abc")
