from dataclasses import replace

import numpy as np
import pytest

from driftward.cells import ABSENT
from driftward.config.scan import ModelSettings, ScanSettings
from driftward.errors import InputError
from driftward.events.rows import concatenate
from driftward.monitors.scan.golden import prepare_goldens
from driftward.records.clinic import WeeklyEvidence, WeeklyPerformance
from driftward.records.drift import WeeklyDrift
from driftward.records.governance import Decision, DriftScore
from tests.support.clinics import CUTOFF, RAISED, Clinic, reference_of, scans, validation


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.mark.parametrize("has_reference", [True, False])
def test_batches_and_restarts_change_nothing(rng, has_reference):
    sizes = [40, 700, 6, 9, 260, 50, 450, 30]
    weeks = [
        scans(rng, size, week, features=3, width=4, cutoff=RAISED if week > 5 else CUTOFF)
        for week, size in enumerate(sizes, 1)
    ]
    weeks[6].values[:, 100:] += 2
    late, weeks[4] = weeks[4][-30:], weeks[4][:-30]
    rows = concatenate([*weeks[:5], weeks[5][:5], late, weeks[5][5:], *weeks[6:]])
    whole, split = (Clinic(validation(3, 4) if has_reference else None) for _ in range(2))
    for clinic in whole, split:
        clinic.grade(weeks[1], week=4)

    whole.feed(rows)
    for piece in np.split(np.arange(len(rows)), np.sort(rng.choice(len(rows), 40))):
        split.feed(rows[piece]).restart()

    assert {alarm.kind for alarm in whole.alarms} >= {"harm", "input_drift"}
    assert split.alarms == whole.alarms
    assert whole.weeks[5].scans == 260
    for kind in WeeklyPerformance, WeeklyEvidence, WeeklyDrift, DriftScore, Decision:
        assert repr(split.rows(kind)) == repr(whole.rows(kind))


def spoil(rng, rows):
    """Gaps, constants, extremes and mixed versions, each in some weeks and some rows."""

    def some():
        return rng.random(len(rows)) < rng.choice([0, 0, 0.1, 0.9, 1])

    rows.values[0, some()] = rng.choice([np.nan, ABSENT, 7, 1e100, -1e100])
    rows.fields["score"][some()] = rng.choice([np.nan, 0, 1, -5, 1e100])
    rows.fields["referred"][some()] = rng.choice([np.nan, 0, 1])
    rows.fields["embedding"][some()] = rng.choice([np.nan, 0, 3e38])
    rows.fields["subject_id"] = np.where(some(), "p-1", None)
    rows.fields["model_version"] = np.where(some(), rng.choice(["1", "1", "2"]), None)
    return rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10))
def test_any_valid_scans_give_a_row_for_each_week_with_sound_figures(seed):
    rng = np.random.default_rng(seed)
    clinic = Clinic(validation(2, 3) if seed % 2 else None)
    for week in range(1, 11):
        rows = spoil(rng, scans(rng, rng.choice([2, 5, 40, 230]), week, features=2, width=3))
        clinic.grade(rows, week + 1)
        clinic.feed(rows).restart()
    assert list(clinic.weeks) == list(range(1, 11))
    for week in clinic.weeks.values():
        shares = week.auc, week.trust, week.estimate, week.estimate_high, week.belief, week.p_below
        assert all(share is None or 0 <= share <= 1 for share in shares)
        assert week.harm is None or np.isfinite(week.harm)


def test_the_running_week_has_a_partial_row_and_no_weekly_alarm(rng):
    clinic = Clinic(validation(), cutoff=CUTOFF).feed(scans(rng, 80, cutoff=RAISED))
    assert (clinic.weeks[1].partial, clinic.weeks[1].decision, clinic.story) == (True, "pull", [])
    assert not clinic.end(1).weeks[1].partial


def test_an_unknown_version_raises_one_alarm_and_cannot_be_verified(rng):
    versions = ["2.1", "2.1", "3.0", "3.0", "3.0"]
    weeks = [scans(rng, 50, week, model_version=v) for week, v in enumerate(versions, 1)]
    clinic = Clinic(validation(), cutoff=CUTOFF).feed(*weeks)
    (alarm,) = clinic.alarms
    assert alarm.kind == "input_drift"
    assert alarm.evidence == {"model_version": "3.0", "week": "2026-01-19"}
    assert "cannot verify" in alarm.summary
    assert clinic.weeks[2].estimate is not None
    week = clinic.weeks[4]
    assert (week.model_version, week.decision, week.estimate) == ("3.0", "cannot_verify", None)


def test_an_accepted_version_learns_a_reference_for_drift_but_gets_no_catch_rate(rng):
    weeks = [scans(rng, 200, week, features=2, model_version="3.0") for week in range(1, 6)]
    weeks[3].values += 2
    clinic = Clinic(validation(2), model_version="2.1").feed(weeks[0])
    clinic.review("unknown_version", new_normal=True)
    assert {message[:2] for message in clinic.feed(*weeks[1:]).story} == {(4, "input_drift")}
    assert clinic.weeks[3].decision == "no_estimate"


def test_a_reference_file_may_name_its_version(rng):
    golden = reference_of(scans(rng, 2000, model_version="2.1"))
    assert Clinic(golden).feed(scans(rng, 50, model_version="2.1")).alarms == []
    assert len(Clinic(golden).feed(scans(rng, 50, model_version="2.2")).alarms) == 1


def test_each_version_has_its_own_reference_and_cutoff(rng):
    def doubled(rows):
        rows.fields["score"] = 2 * rows.fields["score"]
        return rows

    files = {"a.csv": validation(), "b.csv": reference_of(doubled(scans(rng, 4000)))}
    models = {"a": ModelSettings("a.csv", CUTOFF), "b": ModelSettings("b.csv", 2 * CUTOFF)}
    clinic = Clinic(goldens=prepare_goldens(ScanSettings(models=models), files.get), models=models)
    clinic.feed(scans(rng, 90, 1, model_version="a"), doubled(scans(rng, 90, 2, model_version="b")))
    clinic.end(2)
    assert clinic.story == []
    assert [clinic.weeks[week].cutoff for week in (1, 2)] == [CUTOFF, 2 * CUTOFF]
    assert [clinic.weeks[week].decision for week in (1, 2)] == ["keep", "keep"]


def test_labels_raise_performance_alarms_that_a_review_can_accept(rng):
    weeks = [scans(rng, 400, week) for week in range(1, 6)]
    clinic = Clinic(validation(), cutoff=CUTOFF)
    clinic.grade(weeks[0], week=2, labels=rng.random(400) < 0.4)
    clinic.feed(*weeks[:3])
    assert (2, "performance", "critical") in clinic.story
    clinic.review("A1", new_normal=True)
    assert clinic.feed(*weeks[3:]).story == []


def test_a_new_reference_file_takes_over_from_an_accepted_normal(rng):
    weeks = [scans(rng, 200, week, features=2) for week in range(1, 7)]
    for rows in weeks:
        rows.values += 2
    clinic = Clinic(validation(2), cutoff=CUTOFF).feed(weeks[0])
    clinic.review("input_drift", new_normal=True)
    assert clinic.feed(*weeks[1:4]).story == []
    clinic.monitor = replace(clinic.monitor, reference=reference_of(scans(rng, 900, features=2)))
    clinic.restart()
    assert clinic.feed(*weeks[4:]).story


def test_a_reference_that_is_too_small_is_refused_by_name(rng):
    with pytest.raises(InputError, match=r"tiny\.csv: A reference needs 20 scans"):
        prepare_goldens(ScanSettings(reference="tiny.csv"), lambda _: reference_of(scans(rng, 9)))


def test_a_cutoff_on_another_scale_is_refused():
    with pytest.raises(InputError, match=r"a\.csv: A cut-off of 8\.9 refers none"):
        prepare_goldens(ScanSettings(reference="a.csv", cutoff=8.9), lambda _: validation())


def test_grades_count_by_subject_at_the_catch_rate_of_scans(rng):
    rows = scans(rng, 50)
    # Ten subjects are caught in both eyes, and ten have one eye, which is missed.
    rows.fields["subject_id"] = np.r_[np.arange(20) // 2, 10:40].astype(str).astype(object)
    rows.fields["referred"] = (np.arange(50) < 20).astype(float)
    clinic = Clinic(validation(), cutoff=CUTOFF)
    clinic.grade(rows[:30], week=1, labels=1)
    week = clinic.feed(rows).end(1).rows(WeeklyEvidence)[0]
    assert (week.caught, week.missed) == (13, 7)
