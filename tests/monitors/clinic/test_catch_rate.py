import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.events.rows import concatenate
from driftward.files.reference import read_reference
from driftward.monitors.clinic.decision import believe
from driftward.records.clinic import WeeklyEvidence
from driftward.simulate.clinics import START
from driftward.times import HOUR, MINUTE, WEEK
from tests.support.clinics import CUTOFF, HOME, RAISED, Clinic, scans, validation


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def weeks_of(rng, count, weeks, **options):
    return concatenate([scans(rng, count, week, **options) for week in weeks])


def watched(**settings):
    return Clinic(validation(), **{"cutoff": CUTOFF} | settings)


def test_estimate_and_band_hold_on_real_scores(real_data):
    golden = read_reference(real_data / "retina_validation.csv", ScanSettings())
    test = read_reference(
        real_data / "retina_test.csv", ScanSettings(fields={"dataset": "dataset"})
    )
    datasets, sizes = np.unique(test.rows.feature("dataset"), return_counts=True)
    eyepacs = test.rows.feature("dataset") == datasets[sizes.argmax()]
    rows, is_case = test.rows[eyepacs].aligned(())[:27_000], test.labels[eyepacs][:27_000] == 1
    week, place = np.divmod(np.arange(27_000), 50)
    rows.time = START + week * WEEK + place * 3 * HOUR
    caught = is_case & (rows.fields["score"] >= 0.089)

    clinic = Clinic(golden, cutoff=0.089).feed(rows).end(540)

    weeks, evidence = list(clinic.weeks.values())[:540], clinic.rows(WeeklyEvidence)[:540]
    estimate, low, high = np.array([(w.estimate, w.estimate_low, w.estimate_high) for w in weeks]).T
    cases = np.bincount(week, is_case)
    realised = (np.bincount(week, caught) / np.maximum(cases, 1))[cases > 0]
    pooled = np.average(estimate, weights=[week.expected_cases for week in evidence])
    assert pooled == pytest.approx(0.880, abs=0.02)
    assert np.mean((low[cases > 0] <= realised) & (realised <= high[cases > 0])) >= 0.85
    assert np.mean(high - low) <= 0.35
    assert clinic.story == []


@pytest.mark.parametrize(
    ("configured", "stated", "source"),
    [(CUTOFF, CUTOFF, "configured"), (None, CUTOFF, "referrals"), (None, None, "assumed")],
)
def test_cutoff_is_configured_or_read_or_assumed(rng, configured, stated, source):
    clinic = watched(cutoff=configured).feed(weeks_of(rng, 200, [1, 2], cutoff=stated))
    week = clinic.weeks[1]
    assert (week.cutoff_source, week.decision) == (source, "keep")
    assert week.cutoff == pytest.approx(CUTOFF, abs=0.02)
    assert week.estimate == pytest.approx(0.9, abs=0.04)
    assert ("assumed cut-off" in week.note) == (source == "assumed")


@pytest.mark.parametrize("configured", [CUTOFF, None])
def test_raised_cutoff_is_named_in_its_first_week(rng, configured):
    clinic = watched(cutoff=configured).feed(weeks_of(rng, 50, range(1, 5)))
    clinic.feed(scans(rng, 50, 5, cutoff=RAISED)).end(5)
    assert [(week, kind) for week, kind, _ in clinic.story] == [(5, "harm")]
    assert "cut-off has risen" in clinic.alarms[0].summary


def test_lowered_cutoff_warns_even_without_a_reference(rng):
    clinic = Clinic().feed(weeks_of(rng, 50, range(1, 5)), scans(rng, 50, 5, cutoff=0.005)).end(5)
    assert clinic.story == [(5, "harm", "warning")]
    assert "cut-off has fallen" in clinic.alarms[0].summary


def test_a_busy_week_shows_a_raised_cutoff_before_it_ends(rng):
    rows = scans(rng, 1500)
    rows.fields["referred"][1000:] = rows.fields["score"][1000:] >= RAISED
    assert watched().feed(rows).story == [(1, "harm", "warning")]


@pytest.mark.parametrize("seed", range(10))
def test_scattered_overrides_raise_nothing(seed):
    rng = np.random.default_rng(seed)
    rows = weeks_of(rng, 50, range(1, 13))
    overridden = rng.random(len(rows)) < 0.04
    rows.fields["referred"][overridden] = 1 - rows.fields["referred"][overridden]
    assert watched().feed(rows).story == []


def test_overriding_the_two_closest_calls_each_week_is_no_move(rng):
    clinic = watched()
    for week in range(1, 13):
        rows = scans(rng, 50, week)
        due = np.flatnonzero(rows.fields["referred"])
        rows.fields["referred"][due[rows.fields["score"][due].argsort()[:2]]] = 0
        clinic.feed(rows)
    assert not any(week.cutoff_moved for week in clinic.rows(WeeklyEvidence))


def test_a_quiet_week_of_five_healthy_scans_raises_nothing(rng):
    healthy = HOME.pick(HOME.scores < CUTOFF)
    quiet = [scans(rng, 5, week, cases=healthy, width=16) for week in (1, 4)]
    clinic = Clinic(validation(width=16), cutoff=CUTOFF)
    clinic.feed(quiet[0], weeks_of(rng, 50, [2, 3], width=16), quiet[1]).end(4)
    assert clinic.story == []
    assert (clinic.weeks[1].decision, clinic.weeks[1].estimate) == ("too_few", None)
    assert clinic.weeks[4].decision == "keep"


def test_a_small_clinic_under_the_standard_is_warned_of_but_not_pulled(rng):
    """It has used too high a cut-off from the start, so there is no move to see."""
    clinic = watched(cutoff=None).feed(weeks_of(rng, 6, range(1, 27), cutoff=RAISED))
    assert [message[1:] for message in clinic.story] == [("harm", "warning")]
    assert "pull" not in {week.decision for week in clinic.weeks.values()}


def test_a_small_clinic_whose_grades_show_misses_is_warned_of_though_harm_stays_low(rng):
    rows = weeks_of(rng, 4, range(1, 27), cases=HOME.pick(HOME.scores < 0.5))
    clinic = watched()
    for week in range(1, 21):
        clinic.grade(rows[4 * week - 4 : 4 * week - 2], week + 6, labels=1)
    clinic.feed(rows)
    assert [severity for _, kind, severity in clinic.story if kind == "harm"] == ["warning"]
    assert "less than the cost of a review" in clinic.alarms[0].summary
    assert max(week.harm or 0 for week in clinic.weeks.values()) < 25_000


def test_a_harm_alarm_says_when_a_low_prevalence_could_explain_it(rng):
    healthier = HOME.pick(~HOME.labels | (rng.random(len(HOME.labels)) < 0.12))
    clinic = watched().feed(weeks_of(rng, 200, range(1, 6), cases=healthier))
    (alarm, *_) = (alarm for alarm in clinic.alarms if alarm.kind == "harm")
    assert "a healthier population" in alarm.summary


def test_grades_count_once_from_when_they_are_known_and_as_last_corrected(rng):
    rows, clinic = scans(rng, 50), watched()
    missed = rows[rows.fields["referred"] == 0]
    clinic.grade(missed[:3], week=3, labels=1)  # Grades may be stored before their scans.
    clinic.grade(missed[:3], week=4, labels=1)
    clinic.grade(missed[:1], week=5, labels=0)
    clinic.feed(rows, weeks_of(rng, 50, range(2, 14)))
    assert [week.missed for week in clinic.rows(WeeklyEvidence)] == [0, 0, 3, 3, *[2] * 6, 0, 0, 0]


def test_grades_reveal_misses_that_scores_cannot(rng):
    rows, clinic = weeks_of(rng, 50, range(1, 10)), watched()
    clinic.grade(rows[:100][rows.fields["referred"][:100] == 0][:20], week=7, labels=1)
    assert clinic.feed(rows).story == [(7, "harm", "critical")]


def test_good_grades_from_before_a_drift_do_not_excuse_it(rng):
    before, after = weeks_of(rng, 50, range(1, 8), width=8), scans(rng, 50, 8, width=8)
    after.fields["embedding"] += 2
    clinic = Clinic(validation(width=8), cutoff=CUTOFF)
    clinic.grade(before[:100][before.fields["referred"][:100] == 1], week=7, labels=1)
    assert clinic.feed(before, after).end(8).story == [(8, "input_drift", "warning")]


@pytest.mark.parametrize(("new_normal", "raised_again"), [(True, False), (False, True)])
def test_a_review_accepts_a_moved_cutoff_or_keeps_the_old_one(rng, new_normal, raised_again):
    clinic = watched().feed(weeks_of(rng, 80, [1, 2]), weeks_of(rng, 80, [3, 4], cutoff=RAISED))
    assert clinic.story
    clinic.review("harm", new_normal=new_normal)
    clinic.feed(weeks_of(rng, 80, range(5, 25), cutoff=RAISED))
    assert bool(clinic.story) == raised_again
    assert clinic.weeks[20].decision != "keep"


def test_a_mended_cutoff_stays_resolved(rng):
    clinic = watched().feed(weeks_of(rng, 80, [1, 2, 3], cutoff=RAISED))
    clinic.review("harm", new_normal=False)
    assert clinic.feed(weeks_of(rng, 80, range(4, 8))).story == []


def test_a_model_validated_under_the_standard_is_only_noted(rng):
    clinic = watched(cutoff=RAISED).feed(weeks_of(rng, 400, range(1, 9), cutoff=RAISED))
    assert clinic.story == [(1, "harm", "info")]


@pytest.mark.parametrize("seed", [14, 56, 71, 75])
def test_five_scans_a_week_at_a_cutoff_that_was_always_too_high_are_warned_of(seed):
    """With these seeds no pool of eight cases is ever sure by itself."""
    rows = weeks_of(np.random.default_rng(seed), 5, range(1, 21), cutoff=RAISED)
    assert [message[1:] for message in watched(cutoff=None).feed(rows).story] == [
        ("harm", "warning")
    ]


@pytest.mark.parametrize(("graded_in", "is_pooled"), [(3, True), (4, False)])
def test_a_case_counts_as_graded_or_as_expected_and_never_as_both(rng, graded_in, is_pooled):
    rows, clinic = weeks_of(rng, 100, range(1, 6)), watched()
    clinic.grade(rows[:100][rows.fields["truth"][:100] == 1][:5], week=graded_in)
    *_, oldest, older, week = clinic.feed(rows).rows(WeeklyEvidence)[:graded_in]
    expected = oldest.expected_cases + older.expected_cases + week.expected_cases
    assert week.caught + week.missed == 5
    assert week.pooled_cases == pytest.approx(expected - 5 * is_pooled)


@pytest.mark.parametrize("delay", range(5))
def test_a_grade_takes_the_place_of_its_expected_case_in_the_belief(rng, delay):
    weeks = [scans(rng, 100, week) for week in range(1, 7)]
    plain, graded = watched(), watched()
    for week, rows in enumerate(weeks, 1):
        graded.grade(rows[:50], week + delay)
    before, after = (c.feed(*weeks).end(6).rows(WeeklyEvidence)[5] for c in (plain, graded))

    cases = [rows.fields["truth"][:50].sum() for rows in weeks[: 6 - delay]]
    left = 1 - sum(cases[3:]) / before.pooled_cases  # Weeks 4 to 6 are pooled.
    assert after.caught + after.missed == sum(cases)
    assert sum(believe(after)) == pytest.approx(sum(believe(before)) * left + sum(cases), abs=1)


def test_with_every_case_graded_the_belief_is_the_grades(rng):
    rows, clinic = scans(rng, 100), watched()
    referred = rows.fields["referred"] == 1
    clinic.grade(rows[referred][:20], week=1, labels=1)
    clinic.grade(rows[~referred][:10], week=1, labels=1)
    assert clinic.feed(rows).end(1).weeks[1].belief == pytest.approx(20 / 30, abs=0.01)


def test_a_graded_scan_without_a_score_takes_nothing_from_the_pool(rng):
    rows, clinic = scans(rng, 100), watched()
    rows.fields["score"][:5] = np.nan
    clinic.grade(rows[:5], week=1, labels=1)
    week = clinic.feed(rows).end(1).rows(WeeklyEvidence)[0]
    assert (week.caught + week.missed, week.pooled_cases) == (5, week.expected_cases)


def test_a_grade_is_pooled_by_its_local_week_when_the_clocks_change(rng):
    """Week 12 ends an hour early, so week 9's last hour is within three weeks of that end."""
    rows, clinic = weeks_of(rng, 100, range(9, 14)), watched(timezone="Europe/London")
    rows.time[99] = START + 9 * WEEK - 30 * MINUTE
    clinic.grade(rows[99:100], week=12, labels=1)
    pooled = clinic.feed(rows).rows(WeeklyEvidence)[1:4]
    assert pooled[-1].caught + pooled[-1].missed == 1
    assert pooled[-1].pooled_cases == pytest.approx(sum(week.expected_cases for week in pooled))
