import json
import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import driftward
from driftward import InputError, compare, prepare
from tests.support.sepsis import hourly_halves, sepsis_comparisons


def table(seed, shift=0.0, rows=300):
    rng = np.random.default_rng(seed)
    return {"pulse": rng.normal(shift, size=rows), "temperature": rng.normal(size=rows)}


def test_the_sepsis_comparisons(real_data):
    reference, cases = sepsis_comparisons(real_data)
    prepared = prepare(reference)
    results = [compare(prepared, current) for current, _ in cases]
    assert [len(result.drifted) for result in results] == [0, 13, 21]
    assert [result.drift_score for result in results] == [0, 13 / 34, 21 / 34]
    assert [result.level for result in results] == ["none", "minor", "minor"]
    assert results[0].left_out == {"patient": "an identifier", "SepsisLabel": "a label"}
    assert results[2]["EtCO2"].status == "no_data"


def test_a_patients_hours_are_one_unit(real_data):
    halves = hourly_halves(real_data)
    by_row, by_patient = compare(*halves), compare(*halves, subject="patient")
    assert (len(by_row.drifted), len(by_row.features)) == (7, 34)
    assert "name that column as the subject" in str(by_row)
    assert (len(by_patient.drifted), len(by_patient.features)) == (0, 34)
    assert by_patient.current_size == 500


@pytest.mark.parametrize("seed", range(12))
def test_figures_and_verdicts_are_scipys(seed):
    rng = np.random.default_rng(seed)
    m, n = np.exp(rng.uniform(np.log(8), np.log([20_000, 3000]))).astype(int)
    near_the_line = rng.uniform(0, 6, 10) / np.sqrt(m * n / (m + n))
    reference = rng.normal(size=(m, 10)).round(seed % 4 + 1)
    current = rng.normal(near_the_line, size=(n, 10)).round(seed % 4 + 1)
    current[0, ::2] = np.nan
    for found, a, b in zip(
        compare(reference, current).features, reference.T, current.T, strict=True
    ):
        distance, p = stats.ks_2samp(a, b[~np.isnan(b)])
        assert found.ks == pytest.approx(distance, abs=1e-12)
        assert p <= 1e-4 or found.p_value == pytest.approx(p, rel=0.05)
        assert found.drifted == (p < 0.005)


@pytest.mark.parametrize(
    ("m", "n", "shift"), [(900, 700, 0.2), (12_000, 1100, 0.1), (2000, 600, 0.3)]
)
def test_the_closest_call_goes_as_scipys(m, n, shift):
    rng = np.random.default_rng(0)
    reference, current = rng.normal(size=m), rng.normal(shift, size=n)
    p = stats.ks_2samp(reference, current).pvalue
    assert compare(reference, current, alpha=p * 1.000001).drifted
    assert not compare(reference, current, alpha=p * 0.999999).drifted


@pytest.mark.parametrize(
    "kind",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        pl.DataFrame,
        pa.table,
        lambda columns: pd.DataFrame(columns).to_records(index=False),
        lambda columns: dict(reversed(columns.items())),
    ],
)
def test_every_kind_of_table_gives_the_same(kind):
    reference = {"pulse": [60, 61, None, 63] * 20, "site": ["a", None, "b", "b"] * 20}
    current = {"pulse": [70, None, 61, 63] * 20, "site": ["a", "a", "a", "c"] * 20}
    expected = compare(reference, current)
    assert compare(reference, kind(current)).to_dict() == expected.to_dict()
    assert compare(kind(reference), current)["site"].psi == expected["site"].psi
    assert expected.drifted == ["pulse", "site"]
    assert (expected["site"].unseen, expected["site"].missing_reference) == (20, 0.25)


def test_an_array_matches_named_columns_by_position():
    current = np.column_stack(list(table(1, shift=1).values()))
    assert compare(table(0), current).drifted == ["pulse"]
    with pytest.raises(InputError, match="2 columns and the current table has 1"):
        compare(table(0), current[:, :1])


def test_columns_on_one_side_are_reported():
    current = {"Pulse": table(1)["pulse"], "spo2": [97] * 300}
    result = compare(table(0), current)
    assert (result.only_in_reference, result.only_in_current) == (["temperature"], ["spo2"])
    assert [f.status for f in result.features] == ["stable", "no_data"]


def test_identifiers_times_and_labels_are_not_features_unless_chosen():
    def rows(start):
        numbers = np.arange(start, start + 300)
        days = [date(2026, 1, 1) + timedelta(int(n) // 9) for n in numbers]
        extra = {"scan_id": numbers, "seen": days, "code": [f"c{n}" for n in numbers]}
        return pd.DataFrame(table(start) | extra | {"at": pd.to_datetime(days), "label": start > 0})

    result = compare(rows(0), rows(300))
    assert list(result.left_out) == ["scan_id", "seen", "code", "at", "label"]
    assert result.drift_score == 0
    assert compare(rows(0), rows(300), features=["label", "at"]).drift_score == 1
    assert [f.name for f in compare(rows(0), rows(300), ignore="pulse").features] == ["temperature"]


def test_codes_are_the_same_categories_however_they_are_typed():
    codes = [1, 2, 3] * 30
    for reference, options in [
        ({"x": codes}, {"categorical": "x"}),
        ({"x": pd.Categorical(codes)}, {}),
        ({"x": [str(code) for code in codes]}, {}),
    ]:
        found = compare(reference, {"x": np.array(codes, float)}, **options)["x"]
        assert (found.categorical, found.p_value, found.psi) == (True, 1, 0)


def test_numbers_in_any_wrapping_are_numbers():
    masked = np.ma.masked_equal([1, 2, -999] * 10, -999)
    found = compare({"x": masked}, {"x": [Decimal(1), "2", np.inf] * 10})["x"]
    assert (found.ks, found.missing_reference, found.missing_current) == (0, 1 / 3, 1 / 3)


@pytest.mark.parametrize(
    ("values", "status"), [([], "no_data"), ([np.nan] * 50, "no_data"), ([9.0], "too_few")]
)
def test_too_little_data_is_never_stable(values, status):
    result = compare({"x": range(100)}, {"x": values}, test="mmd")
    assert (result["x"].status, result["x"].drifted, result.level) == (status, False, "unknown")
    assert json.loads(result.to_json())["features"][0]["status"] == status


def test_missing_values_are_a_finding_of_their_own():
    current = table(1)
    current["pulse"][::2] = np.nan
    result = compare(table(0), current)
    assert (result["pulse"].status, result.drifted) == ("data_quality", [])


def test_a_shorter_column_is_not_missing_values():
    assert (
        compare(table(0), table(1) | {"pulse": table(1, rows=50)["pulse"]})["pulse"].missing_current
        == 0
    )


def test_more_rows_to_a_subject_are_no_drift():
    def eyes(seed, rows, shift=0):
        values = np.random.default_rng(seed).normal(shift, size=1000 * rows)
        return {"who": np.arange(1000).repeat(rows), "x": values}

    assert not compare(eyes(0, 1), eyes(1, 8), subject="who").drifted
    assert compare(eyes(0, 1), eyes(1, 8, shift=0.5), subject="who").drifted


def test_the_psi_test_wants_a_large_and_a_significant_shift():
    reference = prepare(table(0, rows=5000))
    assert compare(reference, table(1, 0.2, 5000)).drifted == ["pulse"]
    assert compare(reference, table(1, 0.2, 5000), test="psi").drifted == []
    assert compare(reference, table(1, 0.6, 5000), test="psi").drifted == ["pulse"]
    small = [compare(reference, table(seed, rows=30), test="psi") for seed in range(1, 101)]
    assert np.mean([result["pulse"].psi > 0.2 for result in small]) > 0.6
    assert np.mean([bool(result.drifted) for result in small]) <= 0.08


def test_mmd_sees_a_change_that_no_single_feature_shows():
    rng = np.random.default_rng(0)
    reference, current = (
        rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 300) for r in (0.8, -0.8)
    )
    result = compare(reference, current, test="mmd")
    assert (result.drift_score, result.joint.drifted, result.level) == (0, True, "minor")


@pytest.mark.parametrize("test", ["mmd", "classifier"])
def test_joint_tests_add_up_small_shifts_and_keep_their_level(test):
    rng = np.random.default_rng(0)

    def found(shift):
        sides = rng.normal(size=(100, 30)), rng.normal(shift, size=(100, 30))
        return compare(*sides, test=test).joint.drifted

    assert found(0.25)
    assert sum(found(0) for _ in range(40)) <= 5


@pytest.mark.parametrize("test", ["mmd", "classifier"])
def test_joint_tests_take_categories(test):
    sides = {"x": ["a", "a", "a", "b", None] * 40}, {"x": ["a", "b", "b", "b", None] * 40}
    assert compare(*sides, test=test).joint.drifted


def test_psi_of_one_feature():
    rng = np.random.default_rng(0)
    assert driftward.psi(rng.normal(62, 4, 2000), rng.normal(70, 4, 2000)) == pytest.approx(4.22588)
    assert driftward.psi(["a", "b"] * 5, ["b", "a"]) == 0
    assert np.isnan(driftward.psi([1, 2, 3], []))


@pytest.mark.parametrize(
    ("reference", "options", "message"),
    [
        ("baseline.csv", {}, "run `driftward compare`"),
        (np.zeros((2, 2, 2)), {}, "3-D"),
        ([[1, 2], [3]], {}, "different lengths"),
        ({"other": [1]}, {}, "share no feature"),
        ({"id": [1]}, {}, "'id' is an identifier"),
        ({"pulse": [1e200]}, {}, "the limit is"),
        (pd.DataFrame({"pulse": [[1], [2]]}), {}, "holds lists"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "Two columns are named 'a'"),
        (table(0), {"features": "spo2"}, "no column 'spo2'"),
        (table(0), {"test": "chi2"}, "Unknown test"),
        (table(0), {"alpha": 5}, "alpha"),
        (table(0), {"seed": -1, "test": "mmd"}, "seed"),
        (table(0), {"thresholds": (0, 0.5, 0.9)}, "minor"),
        (table(0), {"thresholds": (0.8, 0.5, 0.9)}, "rising order"),
    ],
)
def test_bad_input_is_named(reference, options, message):
    with pytest.raises(InputError, match=message):
        compare(reference, table(1), **options)


def test_the_report_stands_alone_and_keeps_text_as_text():
    name = "<script>alert(1)</script>"
    reference = table(0) | {name: [name, "b"] * 150}
    page = compare(reference, table(1, shift=1) | {name: [name] * 300}).to_html(name)
    assert page.count('role="img"') == 3
    assert "2 of 3 features drifted" in page
    assert not any(tag in page for tag in ("<script", "<link", "<img"))


def test_importing_the_package_loads_no_numerics():
    probe = "import sys, driftward; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], check=False).returncode == 0


def test_records_are_rows_and_a_key_that_one_lacks_is_missing():
    records = [{"pulse": pulse, "pose": "sit"} for pulse in range(9)] + [{"pose": "lie"}]
    columns = {"pulse": [*range(9), None], "pose": ["sit"] * 9 + ["lie"]}
    assert compare(records, records).to_dict() == compare(columns, columns).to_dict()


def test_columns_without_names_are_chosen_by_position():
    cells = np.arange(30).reshape(10, 3)
    assert [one.name for one in compare(cells, cells, features=[2]).features] == ["feature_2"]
    assert len(compare(cells, cells, ignore=[0]).features) == 2


def test_what_is_no_table_is_named():
    with pytest.raises(InputError, match="not a NoneType"):
        compare(None, table(0))
