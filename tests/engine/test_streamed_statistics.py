import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from driftward.cells import ABSENT, category
from driftward.config.common import WindowSettings
from driftward.config.loading import PRESETS
from driftward.records.drift import Baseline
from driftward.times import DAY, HOUR, MINUTE, WEEK
from tests.stats.test_contrast import psi_by_formula
from tests.support.engine_runs import MONDAY, Run, readings, wearable

seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32 - 1)
panes = st.sampled_from(["1d", "5h", "1w", 40])


def messy_stream(rng, count=900):
    """Seven weeks with ties, nulls, absent cells, gaps of days, and a shift."""
    gaps = np.where(rng.random(count) < 0.004, rng.integers(DAY, 6 * DAY, count), 0)
    time = MONDAY + np.cumsum(rng.integers(MINUTE, 2 * HOUR, count) + gaps)
    rates = rng.normal(62, 4, (2, count)).round(rng.integers(0, 3))
    rates[0, 2 * count // 3 :] += 12
    rates[rng.random(rates.shape) < 0.05] = np.nan
    rates[1, rng.random(count) < 0.3] = ABSENT
    return readings(time=time, heart_rate=rates[0], other=rates[1])


def some_cuts(rng, rows):
    return rng.integers(0, len(rows), rng.integers(0, 25)).tolist()


def values_of(rows, feature, start, end):
    cells = rows[(rows.time >= start) & (rows.time < end)].feature(feature)
    return cells[np.isfinite(cells)], np.isnan(cells).sum()


def micros(day):
    return int(np.datetime64(day, "us").astype(np.int64))


def assert_exact(row, rows, reference):
    values, missing = values_of(rows, row.feature, micros(row.week), micros(row.week) + WEEK)
    assert (row.n, row.missing) == (len(values), missing)
    if len(values):
        assert row.mean == pytest.approx(values.mean(), rel=1e-12)
        assert [row.p05, row.p50, row.p95] == np.quantile(values, [0.05, 0.5, 0.95]).tolist()
        expected = ks_2samp(reference, values, method="asymp").statistic
        assert row.ks == pytest.approx(expected, abs=1e-12)
        assert row.psi == pytest.approx(psi_by_formula(reference, values), rel=1e-9)


@seeded
@given(seeds, panes)
def test_against_a_file_ks_is_scipys_and_psi_the_formula_for_any_batching(seed, pane):
    rng = np.random.default_rng(seed)
    rows, file = messy_stream(rng), messy_stream(rng, 300)

    run = Run(rows, some_cuts(rng, rows), wearable(file, WindowSettings(pane=pane)))

    assert sum(row.n for row in run.weeks) == np.isfinite(rows.values).sum()
    for row in run.weeks:
        assert_exact(row, rows, values_of(file, row.feature, 0, 2**62)[0])


@seeded
@given(seeds)
def test_against_a_rolling_reference_each_week_is_exact_for_the_version_that_it_names(seed):
    rng = np.random.default_rng(seed)
    rows = messy_stream(rng)
    never_frozen = wearable(None, WindowSettings(reference=10), covariates=rows.names)

    run = Run(rows, some_cuts(rng, rows), never_frozen)

    versions = {baseline.version: baseline for baseline in run.of(Baseline)}
    assert len({row.reference_version for row in run.weeks}) > 2
    for row in run.weeks:
        used = versions[row.reference_version]
        span = micros(used.first_day), micros(used.last_day) + DAY
        assert used.version == 1 or span[1] <= micros(row.week)
        assert_exact(row, rows, values_of(rows, row.feature, *span)[0])


@seeded
@given(seeds, panes)
def test_no_table_depends_on_batching_or_restarts(seed, pane):
    rng = np.random.default_rng(seed)
    rows = messy_stream(rng)
    rows.values[1, :200] = ABSENT
    rows.time[rng.integers(0, len(rows), 2)] += 9 * DAY  # wrong clocks
    rows.time[rng.integers(0, len(rows), 40)] -= rng.integers(0, 6 * DAY, 40)  # late, or too late
    rows.fields["cohort"] = rng.choice(np.array([None, '{"fw":"1"}', '{"fw":"2"}']), len(rows))
    resent = np.sort(np.concatenate([np.arange(len(rows)), rng.integers(0, len(rows), 30)]))
    rows, monitor = rows[resent], wearable(None, WindowSettings(pane=pane, warmup=2))

    whole, pieces = Run(rows, (), monitor), Run(rows, some_cuts(rng, rows), monitor)

    assert pieces.tables == whole.tables
    assert sorted(pieces.refused) == sorted(whole.refused)
    assert (pieces.repeats, pieces.wrong_clocks) == (whole.repeats, whole.wrong_clocks)


def test_the_reference_grows_from_7_days_to_28_and_then_rolls():
    rates = np.random.default_rng(0).normal(62, 4, 50 * 48)

    baselines = Run(readings(30 * MINUTE, heart_rate=rates)).of(Baseline)

    days = [(each.last_day - each.first_day).days + 1 for each in baselines]
    assert days[:23] == [*range(7, 29), 28]
    assert set(days[23:]) == {28}


def autocorrelated(rng, phi, count):
    noise, series = rng.normal(0, (1 - phi**2) ** 0.5, count), np.empty(count)
    level = rng.normal()
    for at in range(count):
        series[at] = level = phi * level + noise[at]
    return 62 + 4 * series


def halves(before, after):
    return np.concatenate([before, after])


def spoiled(values, every, cell):
    values[::every] = cell
    return values


HALF = 14 * 288
TEMPERATURES = [36.6, 37.1, 37.6]
CASES = {
    "a constant changes": (lambda r: halves(np.full(HALF, 98), np.full(HALF, 99)), ["drift"]),
    "a constant stays": (lambda r: np.full(2 * HALF, 98), []),
    "a flag rises": (lambda r: r.random(2 * HALF) < halves([0.05] * HALF, [0.5] * HALF), ["drift"]),
    "a shift beside NaN": (
        lambda r: spoiled(r.normal(halves([62] * HALF, [70] * HALF), 4), 4_000, np.nan),
        ["drift"],
    ),
    "a shift beside 65535": (
        lambda r: spoiled(r.normal(halves([62] * HALF, [70] * HALF), 4), 5_000, 65_535),
        ["drift"],
    ),
    "half go missing": (
        lambda r: halves(r.normal(62, 4, HALF), spoiled(r.normal(62, 4, HALF), 2, np.nan)),
        ["data_quality"],
    ),
    "a float32 round trip": (
        lambda r: halves(r.choice(TEMPERATURES, HALF), r.choice(np.float32(TEMPERATURES), HALF)),
        [],
    ),
    "AR(1) at 0.9": (lambda r: autocorrelated(r, 0.9, 2 * HALF), []),
    "AR(1) at 0.98": (lambda r: autocorrelated(r, 0.98, 2 * HALF), []),
}


@pytest.mark.parametrize("windows", [None, PRESETS["quick"]], ids=["days", "counts"])
@pytest.mark.parametrize("case", CASES)
def test_cases_that_the_textbook_gets_wrong(case, windows):
    make, expected = CASES[case]
    rows = readings(5 * MINUTE, signal=make(np.random.default_rng(5)))

    alarms = Run(rows, monitor=wearable(None, windows)).alarms

    raised = [a.kind for a in alarms if a.state == "raised" and a.severity != "info"]
    assert [kind if kind == "data_quality" else "drift" for kind in raised] == expected


@pytest.mark.parametrize("size", [30, 50])
def test_small_windows_raise_no_false_alarm(size):
    rows = readings(heart_rate=np.random.default_rng(size).normal(62, 4, 200 * size))

    assert Run(rows, monitor=wearable(None, WindowSettings(pane=size, current=1))).alarms == []


def test_a_tiny_shift_in_a_huge_sample_shows_its_p_and_raises_nothing():
    rng = np.random.default_rng(0)
    file = readings(heart_rate=rng.normal(62, 4, 200_000).round(1))
    rows = readings(WEEK // 200_001, heart_rate=rng.normal(62.08, 4, 200_000).round(1))

    run = Run(rows, monitor=wearable(file))

    assert run.alarms == []
    assert [(row.status, row.p_value < 1e-3) for row in run.weeks] == [("stable", True)]


@pytest.mark.parametrize(("last_week", "status"), [([np.nan] * 9, "no_data"), ([62], "too_few")])
def test_too_little_data_never_reads_as_stable(last_week, status):
    rates = [*np.random.default_rng(0).normal(62, 4, 21 * 24), *last_week]

    weeks = Run(readings(HOUR, heart_rate=rates)).weeks

    assert [row.status for row in weeks] == ["warming_up", "stable", "stable", status]


def postures(rng, shares, days):
    names = ["lying", "sitting", "upside down"]
    cells = rng.choice([category(name) for name in names], days * 200, p=shares)
    return cells, {category(name): name for name in names}


def test_a_category_that_takes_over_is_one_episode_and_a_single_sighting_is_none():
    rng = np.random.default_rng(0)
    usual, texts = postures(rng, [0.4, 0.6, 0], 14)
    usual[-300] = category("upside down")
    changed, recovered = postures(rng, [0.1, 0.1, 0.8], 10)[0], postures(rng, [0.4, 0.6, 0], 9)[0]
    rows = readings(DAY // 200, posture=np.concatenate([usual, changed, recovered]))
    rows.texts = texts

    run = Run(rows)

    raised, resolved = run.alarms
    assert (raised.state, resolved.state, resolved.sequence) == ("raised", "resolved", 2)
    assert "'upside down' is now" in raised.summary
    assert [row.status for row in run.weeks[1:3]] == ["stable", "drifted"]
    assert run.weeks[2].psi > 1
    assert np.isnan(run.weeks[2].mean)


def test_a_reference_file_may_spell_a_feature_another_way():
    file = readings(HeartRate=np.arange(100.0))

    (week,) = Run(readings(heart_rate=np.arange(100.0) + 50), monitor=wearable(file)).weeks

    assert (week.feature, week.ks) == ("HeartRate", 0.5)
