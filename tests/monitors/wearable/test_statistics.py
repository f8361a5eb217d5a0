import numpy as np
import pytest
from scipy import stats

from driftward.monitors.wearable import shift
from driftward.monitors.wearable.hours import trimmed_mean
from driftward.monitors.wearable.vitals import recognise
from driftward.simulate.wearable_body import wander
from tests.support.wearables import Days, Run


def test_the_rise_and_its_z_are_those_of_generalised_least_squares():
    rng = np.random.default_rng(1)
    days = np.sort(rng.choice(50, 35, replace=False)).astype(float)
    values, first = rng.normal(0, 1, 35), 31
    values[first:] = 1, 3, 3, 2.5
    fits = shift._fit(days, values, first, 1.0, 0.0)
    design = np.column_stack((np.ones(35), ((days - days[first] + 1) / 3).clip(0, 1)))
    for k, memory in enumerate(shift._MEMORIES):
        fits[0] = np.arange(len(shift._MEMORIES)) == k
        covariance = memory ** np.abs(days - days[:, None])
        information = design.T @ np.linalg.solve(covariance, design)
        rise = np.linalg.solve(information, design.T @ np.linalg.solve(covariance, values))[1]
        residuals = values[:first] - fits[2, k]
        variance = residuals @ np.linalg.solve(covariance[:first, :first], residuals) / (first - 1)
        t = rise / np.sqrt(variance * np.linalg.inv(information)[1, 1])
        z, size = shift._ramp_test(days, values, first, 3, fits, first - 1.0)
        assert size == pytest.approx(rise)
        assert z == pytest.approx(stats.norm.isf(stats.t.sf(t, first - 1)), abs=0.01)


@pytest.mark.parametrize("memory", [0.2, 0.65, 0.87])
def test_the_noise_of_a_long_series_is_recovered(memory):
    values = 3 * wander(np.random.default_rng(0), 300, memory)
    sd, found = shift.fit_noise(np.arange(300.0), values, 1.0, 0.0)
    assert (sd, found) == (pytest.approx(3, rel=0.2), pytest.approx(memory, abs=0.1))


def test_the_variance_of_a_mean_is_the_mean_of_the_covariances():
    covariance = 0.7 ** np.abs(np.arange(14) - np.arange(14)[:, None])
    assert shift.variance_of_mean(14, 0.7) == pytest.approx(covariance.mean())


def test_a_trimmed_mean_skips_nan():
    values = np.random.default_rng(0).normal(size=24)
    values[::6] = np.nan
    expected = stats.trim_mean(values[~np.isnan(values)], 0.25)
    assert trimmed_mean(values, 0.25, 0.75) == (pytest.approx(expected), 20)


def test_false_alarms_follow_the_budget():
    counts = dict.fromkeys((0.5, 2, 12), 0)
    for seed in range(6):
        days = Days(372, every=1440, seed=seed)
        rows = days.rows(x=wander(days.rng, 372, 0.5), y=wander(days.rng, 372, 0.8))
        for budget in counts:
            counts[budget] += len(Run(rows, alert_budget=budget).warnings)
    assert all(count <= 6 * budget for budget, count in counts.items()), counts
    assert counts[0.5] < counts[2] < counts[12]


@pytest.mark.parametrize(
    ("name", "typical", "vital"),
    [
        ("HeartRate", 60, "heart_rate"),
        ("avg_hr_bpm", 60, "heart_rate"),
        ("bpm", 60, "heart_rate"),
        ("restingHeartRate", 60, "resting_heart_rate"),
        ("heart_rate_variability", 40, "variability"),
        ("SpO2", 97, "oxygen"),
        ("spo2", 0.97, "oxygen_fraction"),
        ("nightly_temperature", 34, "celsius"),
        ("body_temp", 98.6, "fahrenheit"),
        ("Glucose Value (mg/dL)", 110, "glucose"),
        ("glucose", 5.5, "glucose_molar"),
        ("temperature", 0.2, None),
        ("rr", 850, None),
        ("battery_temperature", 30, None),
        ("hr_confidence", 90, None),
    ],
)
def test_a_vital_is_known_by_its_name_and_its_range(name, typical, vital):
    assert recognise(name, typical) == vital
