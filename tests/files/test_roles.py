"""What each column is taken for, and how several files merge."""

import json

import pytest

from driftward import limits
from driftward.config.deployment import Config
from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.errors import InputError
from driftward.files import sorting, workspace
from tests.support.files import column, read

DAY = "2026-03-01T00:00:00"
SCANS = (
    "clinic_id,scan_id,time,score,referred,subject_id,model_version,sharpness,camera,"
    "embedding_1,embedding_0\n"
    "leeds,001,2026-03-01,0.8,yes,09,2.10,0.7,nw400,0.25,0.5\n"
    "leeds,002,2026-03-02,,,,,,,,\n"
    "leeds,003,2026-03-03,0.1,no,10,2.10,0.6,nw400,x,0.5\n"
)


def test_a_scan_file_fills_every_field():
    result = read(SCANS, cohort=("camera",))
    assert result.monitors == {"scan"}
    assert [values for _, _, values in result.events] == [
        {
            "sharpness": 0.7,
            "score": 0.8,
            "referred": 1,
            "id": "001",
            "subject_id": "09",
            "model_version": "2.10",
            "cohort": '{"camera":"nw400"}',
            "embedding": [0.5, 0.25],
        },
        {"sharpness": None, "id": "002"},
    ]
    assert result.tally.skipped == {"an embedding with a part that is not a number": 1}


def test_flags_give_the_roles():
    result = read(
        "id,when,bpm,pose,row,battery,fw,p\n17,2026-03-01,62,sit,1,99,4.20,0.1\n",
        source="id",
        time=("When",),
        context=("pose",),
        cohort=("fw",),
        ignore=("battery",),
        fields={"heart_rate": "bpm", "score": "p"},
    )
    values = {"heart_rate": 62, "pose": "sit", "score": 0.1, "cohort": '{"fw":"4.20"}'}
    assert result.events == [("17", DAY, values)]
    assert result.roles["row"] == "ignored: an identifier"


def test_a_monitors_fields_find_it_and_map_its_columns():
    fields = {"device_id": "meta.serial", "time": "ts", "values": "data"}
    config = Config(monitors={"a": WearableSettings(), "b": WearableSettings(fields=fields)})
    message = {"meta": {"serial": 7}, "ts": 1772323200, "data": {"hr": 62, "pose": "sit"}}
    result = read(json.dumps(message), config=config)
    assert (result.monitors, result.events) == ({"b"}, [("7", DAY, {"hr": 62, "pose": "sit"})])


def test_an_id_that_names_the_person_is_not_the_event_id():
    result = read("Id,time,hr\n5,2026-03-01,60\n5,2026-03-02,61\n", source_id="w")
    assert column(result, "id") == ["absent", "absent"]
    assert column(read("Id,time,hr\n5,2026-03-01,60\n", source_id="w"), "id") == ["5"]


def test_ids_that_passed_through_floats():
    result = read("device_id,time,hr\n17.0,2026-03-01,60\n1.23457E+11,2026-03-01,61\n")
    assert result.events == [("17", DAY, {"hr": 60})]
    assert "spreadsheet has rounded" in result.tally.lines()[1]


def test_files_merge_by_source_then_time_then_their_order(monkeypatch):
    monkeypatch.setattr(workspace, "_ROWS_A_BATCH", 2)
    monkeypatch.setattr(sorting, "_BYTES_A_RUN", 1)
    result = read(
        "device_id,time,HRV\nb,2026-03-01,1\na,2026-03-02,2\na,2026-03-02,3\n",
        "device_id,time,hrv,steps\na,2026-03-02,4,\na,2026-03-01,5,9\n",
    )
    assert [source for source, _, _ in result.events] == ["a", "a", "a", "a", "b"]
    assert column(result, "HRV") == [5, 2, 3, 4, 1]
    assert column(result, "steps") == [9, "absent", "absent", None, "absent"]


def test_a_field_that_only_a_later_file_has():
    result = read("clinic_id,scan_id,time,score\nleeds,0,2026-02-01,0.5\n", SCANS)
    assert column(result, "embedding") == ["absent", [0.5, 0.25], "absent"]
    assert column(result, "subject_id") == ["absent", "09", "absent"]


def test_a_run_without_context_knows_it():
    file = "device_id,time,hr,steps\nw,2026-03-01,60,0\n"
    assert read(file).without_context == []
    assert read(file, features=("hr",)).without_context == ["wearable"]


def test_scans_without_ids_get_the_same_distinct_ones_in_any_order():
    header, rows = "clinic_id,time,score\n", ["a,2026-03-01,0.5\n"] * 2 + ["a,2026-03-01,0.6\n"]
    ids = column(read(header + "".join(rows)), "id")
    assert len(set(ids)) == 3
    assert set(column(read(header + "".join(reversed(rows))), "id")) == set(ids)


def test_a_file_of_labels_holds_no_events():
    result = read(
        "clinic_id,scan_id,time,label,notes\nleeds,01,2026-04-10,1,\nleeds,02,2026-04-10,,\n"
    )
    assert result.events == []
    assert [(one.kind, one.case_id, one.label) for one in result.labels] == [("scan", "01", 1)]
    assert (result.tally.used, result.tally.skipped.total()) == (1, 1)


def test_labels_beside_scores_are_known_from_their_label_time():
    result = read("clinic_id,time,score,label,label_time\nleeds,2026-03-01,0.9,true,2026-04-10\n")
    (label,) = result.labels
    assert (label.case_id, f"{label.time:%F}") == (*column(result, "id"), "2026-04-10")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Id,Day,hr\n1,2026-03-01,60\n", {}, "--time and .*--source .*are Id, Day, hr"),
        (SCANS, {"features": ("sharp",)}, "--feature names 'sharp', but the columns are"),
        (SCANS, {"monitor": "eyes"}, "no monitor 'eyes'.* wearable, scan"),
        (SCANS, {"config": Config(monitors={"a": ScanSettings(), "b": ScanSettings()})}, "a, b"),
        ("device_id,time,hr\nw,2026-03-01,fast\n", {}, "no column holds numbers"),
        ("clinic_id,scan_id,time,label\n" + "a,1,2026-03-01,3\n" * 2, {}, "must hold 1 or 0"),
        (
            '{"clinic_id":"a","time":"2026-03-01","embedding":[1,2]}\n'
            '{"clinic_id":"a","time":"2026-03-01","embedding":[1,2,3]}\n',
            {},
            "differ in width",
        ),
    ],
)
def test_a_refusal_names_the_way_out(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_too_many_features_are_refused():
    count = limits.FEATURES_PER_SOURCE + 1
    names = ",".join(f"f{n}" for n in range(count))
    with pytest.raises(InputError, match="over the limit"):
        read(f"device_id,time,{names}\nw,2026-03-01{',1' * count}\n")


def test_names_that_look_like_sql_stay_names():
    name = "x'); DROP TABLE table0; --"
    result = read(f"device_id,time,name,value\nw,2026-03-01,{name},1\n", source_id=name)
    assert result.events == [(name, DAY, {name: 1})]


def test_source_is_not_suggested_where_no_column_could_be_one():
    with pytest.raises(InputError, match="name one source for the whole file with --source-id;"):
        read(json.dumps({"time": DAY, "values": {"hr": 60}}))
