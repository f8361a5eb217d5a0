import numpy as np
import pytest

from driftward.errors import InputError
from driftward.simulate.wearable_body import smoothed_resting_heart_rate
from driftward.simulate.wearable_faults import FAULTS
from driftward.simulate.wearables import Fleet, Injection
from driftward.times import DAY, to_micros
from tests.support.wearables import Run, read_devices


def test_a_seed_gives_the_same_device_whatever_the_fleet_size():
    small, large, other = Fleet(2, 5), Fleet(50, 5), Fleet(2, 5, seed=1)
    np.testing.assert_array_equal(small.device(1).rows.values, large.device(1).rows.values)
    assert (
        small.device(1).rows.values[0, :20].tolist() != other.device(1).rows.values[0, :20].tolist()
    )


@pytest.mark.parametrize("fault", sorted(set(FAULTS) - {"heat", "night_wear"}))
def test_a_fault_changes_something_from_its_onset_and_nothing_before(fault):
    fleets = (
        Fleet(1, 30, 10, 0, faults, True, False) for faults in ((), (Injection(fault, 10.5),))
    )
    healthy, struck = (fleet.device(0) for fleet in fleets)
    before = [each.rows[each.rows.time < struck.onsets[fault]] for each in (healthy, struck)]
    np.testing.assert_array_equal(before[0].values, before[1].values)
    seen = [
        (d.rows.values.tobytes(), d.rows.fields["score"].tobytes(), d.labels)
        for d in (healthy, struck)
    ]
    assert seen[0] != seen[1]


def test_a_fault_can_be_aimed_at_a_cohort():
    fleet = Fleet(60, 2, 60, faults=(Injection("offset", 1, cohort={"skin_tone": "V"}),))
    outcomes = {(device.cohort["skin_tone"] == "V", bool(device.onsets)) for device in fleet}
    assert outcomes == {(True, True), (False, False)}


def test_some_readings_arrive_late_but_within_the_allowed_lateness():
    device = Fleet(1, 120, 30).device(0)
    assert (np.diff(device.rows.time) < 0).any()
    assert (np.diff(device.sent) >= 0).all()
    assert (device.sent - device.rows.time).max() < 4 * DAY


def test_scores_are_calibrated_and_labels_come_later():
    device = Fleet(1, 400, 60, scores=True).device(0)
    row = {case: row for row, case in enumerate(device.rows.fields["id"])}
    rows = [row[label.case_id] for label in device.labels]
    assert np.mean([label.label for label in device.labels]) == pytest.approx(
        device.rows.fields["score"][rows].mean(), abs=0.015
    )
    assert ([to_micros(label.time) for label in device.labels] > device.rows.time[rows]).all()


def test_days_differ_as_much_as_in_real_minutes(real_data):
    def day_sd(rows):
        return np.std([each.level for each in Run(rows).levels("heart_rate") if each.level])

    real = [
        day_sd(rows)
        for rows in read_devices(real_data / "fitbit_minutes.csv", "heart_rate", "steps")
    ]
    simulated = [day_sd(device.rows) for device in Fleet(10, 35)]
    assert np.mean(simulated) == pytest.approx(np.mean(real), rel=0.2)


@pytest.mark.parametrize("lag", [1, 7, 28])
def test_daily_noise_has_the_variogram_of_lifesnaps(real_data, lag):
    real = []
    for rows in read_devices(real_data / "lifesnaps_daily.csv", "resting_hr"):
        daily = np.full(300, np.nan)
        daily[(rows.time - rows.time.min()) // DAY] = rows.values[0]
        real.append(daily)
    rng = np.random.default_rng(0)
    simulated = [smoothed_resting_heart_rate(rng, 300) for _ in range(100)]
    semivariances = [
        np.nanmean((x[:, lag:] - x[:, :-lag]) ** 2) for x in map(np.array, (simulated, real))
    ]
    assert semivariances[0] == pytest.approx(semivariances[1], rel=0.2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Injection("flu", 1), "Choose from: fever"),
        (lambda: Injection("fever", 1, cohort={"firmware": "9"}), "No device has firmware=9"),
        (lambda: Fleet(days=0), "needs a device, a day"),
    ],
)
def test_bad_requests_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
