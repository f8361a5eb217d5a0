"""Grades that favour referred scans, or the others, must not pass for a fair sample."""

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.monitors.clinic.sampling import Sample, sift
from driftward.monitors.judge import Monitor
from driftward.records.clinic import WeeklyEvidence
from driftward.records.governance import Decision
from tests.support.clinics import CUTOFF, RAISED, Clinic, chosen_for_grading, scans, validation

SKEWED = (1, "data_quality", "info")


def run(choose, count=200, weeks=8, hidden=0.0):
    """Each week's grades come in that week. `hidden` of the unreferred scans are cases too."""
    rng, clinic = np.random.default_rng(3), Clinic(validation(), cutoff=CUTOFF)
    for week in range(1, weeks + 1):
        rows = scans(rng, count, week)
        rows.fields["truth"][(rows.fields["referred"] == 0) & (rng.random(count) < hidden)] = 1
        clinic.grade(choose(np.random.default_rng(week), rows, week), week)
        clinic.feed(rows).restart()
    return clinic.end(weeks)


def shares(referred, others):
    return lambda rng, rows, _: chosen_for_grading(rng, rows, referred, others)


def referrals_and_misses(audited):
    def choose(rng, rows, _):
        known = rows.fields["referred"] + rows.fields["truth"] > 0
        return rows[known | (rng.random(len(rows)) < audited)]

    return choose


def kinds(clinic):
    return {kind for _, kind, _ in clinic.story}


def one_week(usual_share, *, caught, missed, needless, cleared):
    counts = caught, missed, needless, cleared
    referred, label = np.repeat([1.0, 0, 1, 0], counts), np.repeat([1.0, 1, 0, 0], counts)
    ones = np.ones(sum(counts), np.int64)
    return Sample(ones, ones * usual_share, referred, label, ones > 0)


def test_an_audit_is_weighted_by_its_rate():
    # Of 1,000 scans, 200 were referred and graded. So were 80 healthy ones of the other 800.
    kept, skew = sift(one_week(0.2, caught=90, missed=3, needless=110, cleared=80), 0.8)

    assert not kept.any()
    assert skew.if_random.value == pytest.approx(90 / (90 + 30))


def test_a_model_that_refers_the_healthy_more_than_the_ill_is_not_taken_for_a_skew():
    kept, skew = sift(one_week(0.49, caught=100, missed=400, needless=400, cleared=100), 0.8)

    assert kept.all()
    assert skew is None


@pytest.mark.parametrize(
    "choose",
    [shares(1, 0), shares(0, 1), shares(1, 0.1), referrals_and_misses(0)],
    ids=["referred", "unreferred", "audit", "reported misses"],
)
def test_skewed_grades_neither_vouch_for_a_healthy_clinic_nor_condemn_it(choose):
    clinic = run(choose)

    assert clinic.story == [SKEWED]
    assert clinic.weeks[8].belief == run(shares(0, 0)).weeks[8].belief
    assert not clinic.rows(Decision)


def test_an_audit_with_reported_misses_raises_no_alarm_about_the_model():
    assert kinds(run(referrals_and_misses(0.1), 1000)) == {"data_quality"}


def test_the_misses_that_an_audit_finds_raise_a_warning():
    last = run(shares(1, 0.1), 1000, hidden=0.09).alarms[-1]

    assert (last.kind, last.severity) == ("data_quality", "warning")
    assert last.evidence["catch_rate_if_random"] == pytest.approx(0.67, abs=0.1)


def test_a_catch_rate_that_is_low_even_as_flattered_counts():
    assert "performance" in kinds(run(referrals_and_misses(0), 1000, hidden=0.09))


@pytest.mark.parametrize(
    "kept",
    [
        lambda rng, truth, referred: rng.random(len(truth)) < 0.3,
        lambda rng, truth, referred: truth == 1,
        lambda rng, truth, referred: (truth == 1) | (rng.random(len(truth)) < 0.1),
        lambda rng, truth, referred: (truth == 1) & (referred == 0),
    ],
    ids=["at random", "cases", "cases and some controls", "missed cases"],
)
def test_grades_chosen_in_other_ways_all_count(kept):
    cases = []

    def choose(rng, rows, _):
        graded = rows[kept(rng, rows.fields["truth"], rows.fields["referred"])]
        cases.append(graded.fields["truth"].sum())
        return graded

    clinic = run(choose)

    evidence = clinic.rows(WeeklyEvidence)[7]
    assert evidence.caught + evidence.missed == sum(cases)
    assert "data_quality" not in kinds(clinic)


def test_fair_weeks_count_whole_after_skewed_ones_and_end_the_alarm():
    def after_twelve_weeks(referred):
        def choose(rng, rows, week):
            return rows if week > 12 else chosen_for_grading(rng, rows, referred, 0)

        return run(choose, weeks=20)

    mended, fair = after_twelve_weeks(1), after_twelve_weeks(0)

    assert [(each.kind, each.state) for each in mended.alarms] == [
        ("data_quality", "raised"),
        ("data_quality", "resolved"),
    ]
    assert mended.rows(Decision)[-2].sensitivity == fair.rows(Decision)[-2].sensitivity


def test_a_new_cutoff_does_not_make_fair_grades_look_skewed():
    rng, clinic = np.random.default_rng(1), Clinic(validation(), cutoff=RAISED)
    for week in range(1, 13):
        if week == 11:
            clinic.monitor = Monitor("scan", ScanSettings(cutoff=CUTOFF), validation())
            clinic.restart()
        rows = scans(rng, 200, week, cutoff=None)
        clinic.grade(rows, week)
        clinic.feed(rows)

    assert "data_quality" not in kinds(clinic.end(12))
