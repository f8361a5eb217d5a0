"""Whole files in memory: tables to compare, and references."""

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.errors import InputError
from driftward.files.columns import read_table
from driftward.files.options import ReadOptions
from driftward.files.reference import read_reference
from tests.support.files import events_of, write


def test_a_table_has_numbers_text_and_subjects():
    file = write("row,who,date,HR,sex\n1,007,2026-03-01,Low,f\n2,7,2026-03-02,61,\n3,,,62,m\n")
    table = read_table(file, ReadOptions(subject="WHO"), like=["hr"])
    np.testing.assert_array_equal(table.features["hr"], [np.nan, 61, 62])
    assert table.features["sex"].tolist() == ["f", None, "m"]
    assert table.subjects.tolist() == ["007", "7", None]
    assert table.identifiers["row"].tolist() == ["1", "2", "3"]
    assert table.left_out == {"row": "an identifier", "who": "the subject", "date": "a time"}


@pytest.mark.parametrize(
    ("content", "values"),
    [("hr\n61\n62\n", [61, 62]), ("hr\n61,5\n62,5\n", [61.5, 62.5]), ("Title\n\nhr\n61\n", [61])],
)
def test_a_single_column(content, values):
    assert read_table(write(content), ReadOptions()).features["hr"].tolist() == values


@pytest.mark.parametrize(
    ("content", "features"),
    [
        (",a,b\n0,1,2\n1,3,4\n", {"a": [1, 3], "b": [2, 4]}),
        (",0,1\n0,5,6\n", {"0": [5], "1": [6]}),
        ("id,660,940\n1,5,6\n", {"660": [5], "940": [6]}),
        (",sex,site\np1,f,x\n", {"sex": ["f"], "site": ["x"]}),
        ("name,value\nann,1\nbob,2\n", {"name": ["ann", "bob"], "value": [1, 2]}),
        ("name,value\nhr,61\nhr,62\n", {"hr": [61, 62]}),
    ],
)
def test_data_is_not_taken_for_a_header_nor_a_list_for_the_long_form(content, features):
    table = read_table(write(content), ReadOptions())
    assert {name: cells.tolist() for name, cells in table.features.items()} == features


def test_a_reference_is_mapped_and_needs_no_time_or_source():
    file = write("patient_id,Time,p,truth,sex,HR\n9,5,0.9,1,f,80\n1,6,0.2,,m,\n")
    fields = {"score": "p", "label": "truth", "subject_id": "patient_id", "sex": "sex"}
    reference = read_reference(file, ScanSettings(fields=fields))
    assert list(events_of("", reference.rows)) == [
        ("", "1970-01-01T00:00:00", {"HR": 80, "sex": "f", "score": 0.9, "subject_id": "9"}),
        ("", "1970-01-01T00:00:00", {"HR": None, "sex": "m", "score": 0.2, "subject_id": "1"}),
    ]
    np.testing.assert_array_equal(reference.labels, [1, np.nan])


def test_a_label_under_another_name_is_a_feature_only_if_chosen():
    file = write("HR,SepsisLabel\n80,1\n70,0\n")
    assert read_reference(file, ScanSettings()).rows.names == ("HR",)
    chosen = ReadOptions(features=("SepsisLabel",))
    assert read_reference(file, ScanSettings(), chosen).rows.names == ("SepsisLabel",)


def test_text_in_a_reference_is_a_category_only_for_wearables_and_never_if_free():
    file = write("score,pose,note\n" + "".join(f"0.5,sit,seen by {n}\n" for n in range(30)))
    assert read_reference(file, ScanSettings()).rows.names == ()
    assert read_reference(file, WearableSettings()).rows.names == ("pose",)


def test_a_reference_with_nothing_to_judge_by_is_refused():
    with pytest.raises(InputError, match=r"the reference .*no rows with a feature or a score"):
        read_reference(write("scan_id,score\n"), ScanSettings())
