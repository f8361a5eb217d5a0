import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import ks_2samp

from driftward.cells import category
from driftward.config.scan import ScanSettings
from driftward.events.reference import Reference
from driftward.events.rows import concatenate
from driftward.files.options import ReadOptions
from driftward.files.reference import read_reference
from driftward.monitors.scan.golden import prepare_golden
from driftward.records.drift import SourceStatus, WeeklyDrift
from driftward.records.governance import DriftScore
from driftward.simulate.clinics import START
from tests.stats.test_contrast import psi_by_formula
from tests.support.clinics import CUTOFF, Clinic, reference_of, scans, validation


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def burst(rng, count, **options):
    """Scans that are all stamped within a second."""
    rows = scans(rng, count, cutoff=None, **options)
    rows.time = START + 1 + np.arange(count)
    return rows


@pytest.mark.parametrize(
    ("where", "severity"),
    [
        (lambda rows: rows.values[:, 1000:], "critical"),
        (lambda rows: rows.values[0, 1000:], "info"),
        (lambda rows: rows.fields["score"][1000:], "warning"),
        (lambda rows: rows.fields["embedding"][1000:], "warning"),
        (lambda rows: rows.fields["embedding"][1000:, 0], "warning"),
    ],
    ids=["all features", "one feature", "score", "embedding", "one axis of it"],
)
def test_a_busy_week_shows_a_shift_before_it_ends(rng, where, severity):
    rows = burst(rng, 2000, features=6, width=16)
    where(rows)[:] += 1
    clinic = Clinic().feed(rows[:1000])
    assert clinic.story == []
    clinic.feed(rows[1000:])
    assert len({alarm.alarm_id for alarm in clinic.alarms}) == 1
    assert clinic.story[-1] == (1, "input_drift", severity)
    assert "cannot verify" in clinic.alarms[0].summary


@pytest.mark.parametrize("features", [1, 3])
def test_ordinary_scans_raise_nothing_however_many_looks(rng, features):
    assert Clinic().feed(burst(rng, 40_000, features=features, width=4)).end(1).story == []


def test_one_feature_is_no_false_alarm_every_twentieth_week(rng):
    weeks = [scans(rng, 50, week, features=1) for week in range(1, 121)]
    clinic = Clinic(validation(features=1), cutoff=CUTOFF).feed(*weeks)
    assert any(week.level == "major" for week in clinic.rows(DriftScore))
    assert clinic.story == []


def test_a_tiny_shift_in_a_huge_week_is_scored_but_raises_nothing(rng):
    rows = scans(rng, 30_000, features=1)
    rows.values += 0.06
    golden = reference_of(scans(rng, 30_000, features=1))
    clinic = Clinic(golden, cutoff=CUTOFF).feed(rows).end(1)
    assert (clinic.rows(DriftScore)[0].level, clinic.story) == ("major", [])


@pytest.mark.parametrize(("shifted", "severity"), [(4, "info"), (8, "warning"), (10, "critical")])
def test_the_drift_score_sets_the_severity(rng, shifted, severity):
    golden, rows = burst(rng, 1000, features=10), burst(rng, 300, features=10)
    del golden.fields["score"]
    rows.values[:shifted] += 1
    clinic = Clinic(reference_of(golden)).feed(rows).end(1)
    assert clinic.story[-1] == (1, "input_drift", severity)
    statuses = [row.status for row in clinic.rows(WeeklyDrift)[:10]]
    assert statuses == ["drifted"] * shifted + ["stable"] * (10 - shifted)


def test_a_rescaled_embedding_is_drift_and_a_rounded_one_is_not(rng):
    rows = burst(rng, 1500, width=16)
    embedding = rows.fields["embedding"]
    embedding /= np.linalg.norm(embedding, axis=1, keepdims=True)
    embedding[1000:] = embedding[1000:].round(3)
    assert Clinic().feed(rows).story == []
    embedding[1000:] *= 2
    assert Clinic().feed(rows).story == [(1, "input_drift", "warning")]


def test_a_changed_category_is_drift(rng):
    rows = burst(rng, 1500, features=5)
    is_new = rng.random(1500) < np.where(np.arange(1500) < 1000, 0.1, 0.7)
    rows.values[0] = np.where(is_new, category("new"), category("old"))
    rows.texts = {category(text): text for text in ("new", "old")}
    assert list(Clinic().feed(rows).alarms[0].evidence["moved"]) == ["f0"]


def test_drift_hides_the_catch_rate_and_its_alarm_outlasts_it(rng):
    weeks = [scans(rng, 50, week, width=16) for week in range(1, 6)]
    weeks[1].fields["embedding"] += 1
    clinic = Clinic(validation(width=16), cutoff=CUTOFF).feed(*weeks)
    week = clinic.weeks[2]
    assert clinic.story == [(2, "input_drift", "warning")]
    assert (week.decision, week.trust) == ("pull", 0)
    assert {week.estimate, week.estimate_low, week.estimate_high, week.belief, week.p_below} == {
        None
    }
    assert "cannot verify" in week.note
    assert clinic.weeks[3].estimate is not None


def test_without_a_reference_one_is_learned_and_rows_say_why_they_have_no_catch_rate(rng):
    weeks = [scans(rng, 50, week, features=4, width=8) for week in range(1, 9)]
    weeks[6].fields["embedding"] += 1.5
    clinic = Clinic().feed(*weeks[:2])
    (status,) = clinic.rows(SourceStatus)
    assert (status.warmup_done, status.warmup_needed, status.warmup_unit) == (100, 150, "scans")
    clinic.feed(*weeks[2:])
    assert clinic.story == [(7, "input_drift", "warning")]
    assert [week.trust is None for week in clinic.weeks.values()][:5] == [True] * 3 + [False] * 2
    assert clinic.weeks[5].estimate is None
    assert "without a reference" in clinic.weeks[5].note


def test_thin_weeks_are_pooled_until_a_shift_shows(rng):
    weeks = [scans(rng, 8, week, width=8) for week in range(1, 13)]
    for rows in weeks[6:]:
        rows.fields["embedding"] += 2
    ((week, kind, _), *_) = Clinic(validation(width=8), cutoff=CUTOFF).feed(*weeks).story
    assert kind == "input_drift"
    assert 7 <= week <= 10


def spaced(count):
    """A sample of the standard normal, with no sampling noise."""
    return ndtri((np.arange(count) + 0.5) / count)


def test_a_lasting_shift_that_no_one_week_proves_is_found_and_does_not_linger(rng):
    weeks = [scans(rng, 50, week, features=1) for week in range(1, 9)]
    for week, rows in enumerate(weeks, 1):
        rows.values[0] = spaced(50) + (0.65 if week <= 6 else 0)  # a distance of 0.26
    clinic = Clinic(validation(features=1), cutoff=CUTOFF).feed(*weeks)
    unverified = [week for week, row in clinic.weeks.items() if row.decision == "cannot_verify"]
    assert unverified == [2, 3, 4, 5, 6]
    (alarm,) = clinic.alarms
    assert (alarm.evidence["scans"], list(alarm.evidence["moved"])) == (100, ["f0"])


def test_one_odd_week_among_ordinary_ones_is_left_to_chance(rng):
    weeks = [scans(rng, 50, week, features=1) for week in range(1, 9)]
    weeks[4].values[0] = spaced(50) + 0.65
    assert Clinic(validation(features=1), cutoff=CUTOFF).feed(*weeks).story == []


def test_rows_of_one_subject_count_once(rng):
    rows = burst(rng, 30, features=3)[np.arange(30).repeat(40)]
    rows.fields["id"] = np.arange(1200).astype(str).astype(object)
    assert Clinic(validation(features=3)).feed(rows).end(1).story
    rows.fields["subject_id"] = np.arange(30).repeat(40).astype(str).astype(object)
    assert Clinic(validation(features=3)).feed(rows).end(1).story == []


def test_hourly_rows_of_other_patients_match_a_reference_of_patient_means(real_data):
    settings, options = ScanSettings(), ReadOptions(fields={"subject_id": "patient"})
    means = read_reference(real_data / "sepsis_hospital_a.csv", settings)
    hourly = read_reference(real_data / "sepsis_hospital_a_hourly.csv.gz", settings, options).rows
    hourly.time = START + np.arange(len(hourly))
    golden = Reference(means.rows[1000:], means.labels[1000:])
    assert Clinic(golden).feed(hourly).end(1).story == []


def test_values_that_go_missing_are_a_finding_of_their_own_until_they_return(rng):
    weeks = [scans(rng, 200, week, features=2) for week in range(1, 6)]
    weeks[1].values[0, ::2] = np.nan
    clinic = Clinic(validation(features=2), cutoff=CUTOFF).feed(*weeks)
    assert clinic.story == [(2, "data_quality", "info"), (3, "data_quality", "info")]
    assert clinic.alarms[1].state == "resolved"


def test_to_accept_the_loss_of_one_column_is_not_to_accept_that_of_another(rng):
    weeks = [scans(rng, 200, week, features=2) for week in range(1, 7)]
    for week, rows in enumerate(weeks, 1):
        rows.values[: (week >= 2) + (week >= 5)] = np.nan
    clinic = Clinic(validation(features=2), cutoff=CUTOFF).feed(*weeks[:3])

    clinic.review("missing_data", new_normal=True)

    assert clinic.feed(*weeks[3:]).story == [(5, "data_quality", "info")]
    assert clinic.alarms[0].evidence["missing"] == ["f0", "f1"]


@pytest.mark.parametrize("loser", ["a", "b"])
def test_an_accepted_loss_stays_silent_whichever_model_version_has_it(rng, loser):
    golden = prepare_golden(validation(features=2), CUTOFF, ScanSettings())
    clinic = Clinic(goldens={"a": golden, "b": golden})
    for week in range(1, 6):
        rows = scans(rng, 400, week, features=2, model_version=["a", "b"] * 200)
        rows.values[0, (rows.fields["model_version"] == loser) & (week >= 2)] = np.nan
        clinic.feed(rows)
        if week == 3:
            assert clinic.story == [(2, "data_quality", "info")]
            clinic.review("missing_data", new_normal=True)

    assert clinic.story == []


def test_columns_that_a_clinic_never_sends_are_not_missed(rng):
    weeks = [scans(rng, 200, week) for week in range(1, 4)]
    clinic = Clinic(validation(features=2, width=8), cutoff=CUTOFF).feed(*weeks)
    assert (clinic.story, clinic.weeks[2].decision) == ([], "keep")


def test_scans_that_share_no_column_with_the_reference_are_warned_of_until_they_do(rng):
    weeks = [scans(rng, 50, week) for week in range(1, 5)]
    for rows in weeks[:2]:
        del rows.fields["score"]
    clinic = Clinic(validation(), cutoff=CUTOFF).feed(*weeks)
    assert clinic.story == [(1, "data_quality", "warning"), (3, "data_quality", "warning")]
    assert clinic.alarms[0].evidence["missing"] == ["score"]
    assert clinic.alarms[1].state == "resolved"


def test_scans_with_nothing_in_them_never_read_as_fine(rng):
    rows = concatenate([scans(rng, 300, week) for week in range(1, 4)])
    rows.fields = {"id": rows.fields["id"]}
    for clinic in Clinic(), Clinic(validation()):
        assert {week.decision for week in clinic.feed(rows).weeks.values()} == {"no_estimate"}


@pytest.mark.parametrize(("new_normal", "raised_again"), [(True, False), (False, True)])
def test_a_review_accepts_the_drift_or_keeps_the_baseline(rng, new_normal, raised_again):
    weeks = [scans(rng, 60, week, features=3, width=8) for week in range(1, 13)]
    for rows in weeks:
        rows.fields["embedding"] += 1.5
    clinic = Clinic(validation(features=3, width=8), cutoff=CUTOFF).feed(*weeks[:2])
    assert clinic.story
    clinic.review("input_drift", new_normal=new_normal)
    clinic.feed(*weeks[2:])
    assert bool(clinic.story) == raised_again
    assert (clinic.weeks[11].estimate is None) == raised_again


def test_a_fault_mended_in_midweek_stays_resolved(rng):
    weeks = [scans(rng, 60, week, features=2) for week in range(1, 5)]
    weeks[0].values += 2
    weeks[1].values[:, :20] += 2
    clinic = Clinic(validation(features=2)).feed(weeks[0][:-1], weeks[1][:20])
    clinic.review("input_drift", new_normal=False)
    assert clinic.feed(weeks[0][-1:], weeks[1][20:], *weeks[2:]).story == []
    assert clinic.weeks[1].scans == 60


def test_reviewed_scans_do_not_raise_the_alarm_again_once_the_fault_is_mended(rng):
    rows = burst(rng, 1500, features=2)
    rows.values[:, :500] += 2
    clinic = Clinic(validation(features=2)).feed(rows[:500])
    clinic.review("input_drift", new_normal=False)
    assert clinic.feed(rows[500:]).end(1).story == []
    assert clinic.weeks[1].estimate is None


@pytest.mark.parametrize("golden", [validation(), validation(features=2)])
def test_without_features_the_score_has_the_weekly_psi_and_ks(rng, golden):
    weeks = [scans(rng, 90, week) for week in (1, 2, 3)]
    weeks[1].fields["score"] **= 0.2
    weeks[2].fields["score"][:9] = np.nan

    rows = Clinic(golden, cutoff=CUTOFF).feed(*weeks).rows(WeeklyDrift)

    assert [(row.feature, row.n, row.missing, row.status, row.partial) for row in rows] == [
        ("score", 90, 0, "stable", False),
        ("score", 90, 0, "drifted", False),
        ("score", 81, 9, "stable", True),
    ]
    sides = golden.rows.fields["score"], weeks[1].fields["score"]
    assert rows[1].ks == pytest.approx(ks_2samp(*sides).statistic)
    assert rows[1].psi == pytest.approx(psi_by_formula(*sides))


def test_the_score_is_set_against_a_learned_reference_once_there_is_one(rng):
    weeks = [scans(rng, 160, week) for week in (1, 2)]
    first, second = Clinic().feed(*weeks).rows(WeeklyDrift)
    assert (first.status, second.status, second.reference_version) == ("warming_up", "stable", 1)
    assert second.ks == pytest.approx(ks_2samp(*(w.fields["score"] for w in weeks)).statistic)


def test_a_clinic_that_shares_no_column_with_the_reference_does_not_count_as_judged(rng):
    weeks = [scans(rng, 50, week) for week in (1, 2)]
    for rows in weeks:
        del rows.fields["score"]
    (status,) = Clinic(validation()).feed(*weeks).rows(SourceStatus)
    assert (status.warmup_done, status.warmup_needed) == (0, 1)
