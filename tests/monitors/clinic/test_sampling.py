"""Grades that favour referred scans, or the others, must not pass for a fair sample."""

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.monitors.clinic.sampling import Sample, sift
from driftward.monitors.judge import Monitor
from driftward.records.clinic import WeeklyEvidence
from driftward.records.governance import Decision
from tests.support.clinics import (
    CUTOFF,
    HOME,
    RAISED,
    Clinic,
    chosen_for_grading,
    scans,
    validation,
)

SKEWED = (1, "data_quality", "info")
UNDECIDED = "not_enough_evidence"


def run(choose, count=200, weeks=8, hidden=0.0, *, since=1, before=lambda *_: None):
    """Each week's grades come in that week. `hidden` of the unreferred scans are cases too."""
    rng, clinic = np.random.default_rng(3), Clinic(validation(), cutoff=CUTOFF)
    for week in range(1, weeks + 1):
        rows = scans(rng, count, week)
        is_hidden = (rows.fields["referred"] == 0) & (rng.random(count) < hidden)
        rows.fields["truth"][is_hidden & (week >= since)] = 1
        before(clinic, rows, week)
        clinic.grade(choose(np.random.default_rng(week), rows, week), week)
        clinic.feed(rows).restart()
    return clinic.end(weeks)


def switching(first, last_week, then):
    return lambda rng, rows, week: (first if week <= last_week else then)(rng, rows, week)


def shares(referred, others):
    return lambda rng, rows, _: chosen_for_grading(rng, rows, referred, others)


def referrals_and_misses(audited):
    def choose(rng, rows, _):
        known = rows.fields["referred"] + rows.fields["truth"] > 0
        return rows[known | (rng.random(len(rows)) < audited)]

    return choose


def decisions(clinic):
    return sorted(clinic.rows(Decision), key=lambda each: each.week)


def kinds(clinic):
    return {kind for _, kind, _ in clinic.story}


def one_week(usual_share, *, caught, missed, needless, cleared):
    counts = caught, missed, needless, cleared
    referred, label = np.repeat([1.0, 0, 1, 0], counts), np.repeat([1.0, 1, 0, 0], counts)
    ones = np.ones(sum(counts), np.int64)
    referrals, shares = ones * referred.sum(), ones * usual_share
    in_class = np.where(label, np.nan, shares)
    return Sample(ones, referrals, shares, in_class, referred, label, ones / 1, ones > 0)


def test_an_audit_is_weighted_by_its_rate():
    # Of 1,000 scans, 200 were referred and graded. So were 80 healthy ones of the other 800.
    kept, _, skew, _ = sift(one_week(0.2, caught=90, missed=3, needless=110, cleared=80), 0.8)

    assert not kept.any()
    assert skew.if_random.value == pytest.approx(90 / (90 + 30))


def test_a_model_that_refers_the_healthy_more_than_the_ill_is_not_taken_for_a_skew():
    kept, _, skew, _ = sift(one_week(0.49, caught=100, missed=400, needless=400, cleared=100), 0.8)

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
    assert {(each.decision, each.positives) for each in clinic.rows(Decision)} == {(UNDECIDED, 0)}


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
    assert decisions(mended)[-2].sensitivity == decisions(fair)[-2].sensitivity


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


def test_half_a_year_of_fair_grades_does_not_mask_a_new_skew():
    clinic = run(switching(shares(1, 1), 30, shares(1, 0)), 100, 40, hidden=0.09, since=31)

    ((week, kind, _),) = clinic.story
    assert (kind, week in (31, 32)) == ("data_quality", True)
    assert clinic.weeks[40].belief == run(shares(0, 0), 100, 40).weeks[40].belief
    assert decisions(clinic)[39].decision == UNDECIDED


def test_two_opposite_skews_do_not_cancel():
    assert run(switching(shares(1, 0), 8, shares(0, 1)), weeks=16).story == [SKEWED]


def test_thin_fair_weeks_end_the_alarm_for_good():
    clinic = run(switching(shares(1, 0), 12, shares(0.1, 0.1)), 50, 40)

    assert [each.state for each in clinic.alarms] == ["raised", "resolved"]
    assert clinic.story[-1][0] <= 26


@pytest.mark.parametrize(("hidden", "catch_rate"), [(0, 0.9), (0.09, 0.67)])
def test_weeks_count_whole_once_the_slower_side_is_graded_too(hidden, catch_rate):
    def grade_the_others_later(clinic, rows, week):
        clinic.grade(rows[rows.fields["referred"] == 0], week + 6)

    clinic = run(shares(1, 0), weeks=24, hidden=hidden, before=grade_the_others_later)

    evidence, decision = clinic.rows(WeeklyEvidence)[23], decisions(clinic)[23]
    assert evidence.caught / (evidence.caught + evidence.missed) == pytest.approx(
        catch_rate, abs=0.06
    )
    assert decision.specificity == pytest.approx(0.87, abs=0.04)
    assert ("harm" in kinds(clinic)) == bool(hidden)


def test_confirmed_referrals_alone_do_not_erase_harm_that_the_scores_show():
    def withhold_referrals(_, rows, week):
        rows.fields["referred"][(np.arange(len(rows)) % 4 == 0) & (week >= 6)] = 0

    def confirmed(_, rows, __):
        return rows[rows.fields["referred"] + rows.fields["truth"] == 2]

    clinic = run(confirmed, weeks=14, before=withhold_referrals)

    assert kinds(clinic) == {"data_quality", "harm"}
    assert clinic.weeks[14].decision == "pull"


@pytest.mark.parametrize(("sampled", "hidden"), [(0.2, 0), (0.5, 0.09)])
def test_reported_misses_weigh_no_more_than_the_referrals_that_are_sampled(sampled, hidden):
    def choose(rng, rows, _):
        referred, truth = rows.fields["referred"], rows.fields["truth"]
        return rows[np.where(referred, rng.random(len(rows)) < sampled, truth == 1)]

    clinic = run(choose, 1000, 12, hidden)

    evidence = clinic.rows(WeeklyEvidence)[11]
    assert (kinds(clinic) == {"data_quality"}) == (not hidden)
    assert evidence.caught == pytest.approx(2 * evidence.missed, rel=0.25)


@pytest.mark.parametrize("stated", [True, False])
def test_a_new_cutoff_does_not_make_skewed_grades_look_fair(stated):
    rng, clinic = np.random.default_rng(1), Clinic(validation(), cutoff=CUTOFF)
    for week in range(1, 15):
        if week == 11:
            clinic.monitor = Monitor("scan", ScanSettings(cutoff=CUTOFF * 1.001), validation())
            clinic.restart()
        rows = scans(rng, 200, week, cutoff=CUTOFF if stated else None)
        clinic.grade(rows[rows.fields["score"] < CUTOFF], week + 6)
        clinic.feed(rows)

    assert clinic.end(14).story == [(7, "data_quality", "info")]


def test_to_accept_an_audit_is_not_to_accept_the_misses_that_it_finds():
    def accept(clinic, _, week):
        if week == 4:
            clinic.review("skewed_grades", new_normal=True)

    clinic = run(shares(1, 0.1), 1000, 12, hidden=0.09, since=5, before=accept)

    assert [(kind, severity) for _, kind, severity in clinic.story] == [("data_quality", "warning")]


def test_the_scans_of_a_few_subjects_are_no_proof_of_a_skew():
    def two_subjects(_, rows, __):
        rows.fields["subject_id"] = np.where(rows.fields["referred"], "a", "b").astype(object)

    assert run(shares(1, 0), weeks=1, before=two_subjects).story == []
    assert run(shares(1, 0), weeks=1).story == [SKEWED]


def test_a_decision_made_before_the_skew_showed_is_replaced():
    rows = scans(np.random.default_rng(0), 200)
    whole, split = (Clinic(validation(), cutoff=CUTOFF) for _ in range(2))
    for clinic in whole, split:
        clinic.grade(rows[rows.fields["referred"] == 1], week=0)

    split.feed(rows[:12])
    assert [each.positives + each.negatives > 0 for each in split.rows(Decision)] == [True]

    assert repr(split.feed(rows[12:]).end(1).rows(Decision)) == repr(
        whole.feed(rows).end(1).rows(Decision)
    )


def test_a_grade_that_is_sent_again_is_no_newer_for_that():
    sent = []

    def send_all_again(clinic, rows, week):
        for earlier in sent:
            clinic.grade(earlier, week)
        sent.append(rows)

    again, once = run(shares(1, 1), 50, 12, before=send_all_again), run(shares(1, 1), 50, 12)

    assert again.rows(WeeklyEvidence)[11] == once.rows(WeeklyEvidence)[11]


@pytest.mark.parametrize(("age", "counts"), [(25, True), (26, False)])
def test_grades_of_scans_from_half_a_year_ago_say_nothing_of_this_week(age, counts):
    def grade_the_first_week_late(clinic, rows, week):
        if week == 1:
            clinic.grade(rows, week + age)

    clinic = run(shares(0, 0), 50, 1 + age, before=grade_the_first_week_late)

    assert bool(clinic.rows(WeeklyEvidence)[age].caught) == counts


def test_more_scans_of_the_referred_are_no_skew_where_all_are_graded():
    def three_scans_each(_, rows, week):
        referred = np.flatnonzero(rows.fields["referred"])
        rows.fields["subject_id"] = rows.fields["id"].copy()
        rows.fields["subject_id"][referred] = [f"{week}-{n // 3}" for n in range(len(referred))]

    assert run(shares(1, 1), before=three_scans_each).story == []


@pytest.mark.parametrize("graded_until", [12, 24])
def test_misses_that_are_graded_later_than_caught_cases_do_not_count_alone(graded_until):
    def grade_misses_later(clinic, rows, week):
        cases = rows[(rows.fields["truth"] == 1) & (week <= graded_until)]
        clinic.grade(cases[cases.fields["referred"] == 1], week)
        clinic.grade(cases[cases.fields["referred"] == 0], week + 10)

    clinic = run(shares(0, 0), 400, 24, before=grade_misses_later)

    evidence = clinic.rows(WeeklyEvidence)[23]
    assert evidence.missed / evidence.caught == pytest.approx(1 / 9, abs=0.06)
    assert kinds(clinic) <= {"data_quality"}


def test_misses_that_are_reported_after_grading_has_stopped_do_not_count_alone():
    def report_misses_later(clinic, rows, week):
        if week <= 8:
            clinic.grade(rows[rows.fields["truth"] > rows.fields["referred"]], week + 6)

    clinic = run(switching(shares(1, 0), 8, shares(0, 0)), 500, 20, before=report_misses_later)

    assert kinds(clinic) == {"data_quality"}


@pytest.mark.parametrize(("before", "after", "hidden"), [(0.2, 1, 0.09), (1, 0.2, 0)])
def test_each_weeks_misses_are_set_against_its_own_share_of_graded_referrals(before, after, hidden):
    def choose(rng, rows, week):
        sampled = rng.random(len(rows)) < (before if week <= 16 else after)
        return rows[np.where(rows.fields["referred"], sampled, rows.fields["truth"] == 1)]

    clinic = run(choose, 500, 24, hidden, since=17)

    assert (kinds(clinic) > {"data_quality"}) == bool(hidden)


def test_graded_cases_correct_the_estimate_of_a_healthier_population():
    rng, clinic = np.random.default_rng(0), Clinic(validation(), cutoff=CUTOFF)
    healthier = HOME.pick(~HOME.labels | (rng.random(len(HOME.labels)) < 0.3))
    for week in range(1, 13):
        rows = scans(rng, 500, week, cases=healthier)
        clinic.grade(rows[(rows.fields["truth"] == 1) | (rng.random(500) < 0.1)], week)
        clinic.feed(rows)

    assert not kinds(clinic.end(12)) & {"data_quality", "harm"}


def test_confirmed_referrals_win_no_approval_without_a_reference():
    rng, clinic = np.random.default_rng(0), Clinic(cutoff=CUTOFF)
    for week in range(1, 13):
        rows = scans(rng, 500, week)
        confirmed = rows.fields["referred"] + rows.fields["truth"] == 2
        clinic.grade(rows[confirmed | (rng.random(500) < 0.05)], week)
        clinic.feed(rows)

    assert kinds(clinic.end(12)) == {"data_quality"}
    assert decisions(clinic)[11].decision == UNDECIDED


def test_approval_does_not_return_just_because_the_skewed_grades_have_aged():
    clinic = run(switching(shares(1, 1), 8, switching(shares(1, 0), 12, shares(0, 0))), weeks=22)

    assert {each.decision for each in decisions(clinic)[16:]} == {UNDECIDED}
