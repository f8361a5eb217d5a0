"""The same three readings, saved in every way that people and programs save them."""

import errno
import gzip
import io
import json
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from driftward.errors import DriftwardError, InputError
from driftward.files import workspace
from tests.support.files import column, read, write

HEADER = "device_id,time,heart_rate,steps\n"
LINES = [
    "007,2026-03-12T08:15:00,62.5,0\n",
    "007,2026-03-13T20:15:00,,1200\n",
    "é-2,2026-03-12T08:15:00,71,34\n",
]
BODY = "".join(LINES)
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";")
EVENTS = [
    ("007", "2026-03-12T08:15:00", {"heart_rate": 62.5, "steps": 0}),
    ("007", "2026-03-13T20:15:00", {"heart_rate": None, "steps": 1200}),
    ("é-2", "2026-03-12T08:15:00", {"heart_rate": 71, "steps": 34}),
]
FLAT = [{"device_id": source, "time": time, **values} for source, time, values in EVENTS]
NESTED = [{"device_id": source, "time": time, "values": values} for source, time, values in EVENTS]
COLUMN_FORM = {
    "device_id": "007",
    "time": [EVENTS[0][1], EVENTS[1][1]],
    "values": {"heart_rate": [62.5, None], "steps": [0, 1200]},
}
LONG = "device_id,time,metric,value\n" + "".join(
    f"{source},{time},{name},{'' if values[name] is None else values[name]}\n"
    for name in ("heart_rate", "steps")
    for source, time, values in EVENTS
)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace("62.5", "62,5"),
    "thousands points": SEMICOLONS.replace("62.5", "62,5").replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "exponent": CLEAN.replace("1200", "1.2E+03"),
    "wide digits": CLEAN.replace(",71,", ",\uff17\uff11,"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1).rstrip(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "capitals": HEADER.upper() + BODY,
    "words": " Device ID ,Time,Heart Rate,Steps\n" + BODY,
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "title": "Export, March\nCreated:,2026-04-01\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "group names": "Who,,Readings,\n" + CLEAN,
    "units": HEADER + ",,(bpm),(count)\n" + BODY,
    "empty rows": HEADER + LINES[0] + "\n  \n,,,\n" + "".join(LINES[1:]) + "\n\n",
    "totals and a footer": CLEAN + "Total,,133.5,1234\nExported by Acme\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "a pandas index": "," + HEADER + "".join(f"{n},{line}" for n, line in enumerate(LINES)),
    "a note on two lines": HEADER.replace("\n", ",note\n") + BODY.replace("\n", ',"a\nb"\n'),
    "any order": HEADER + "".join(reversed(LINES)),
    "NA": CLEAN.replace(",,", ",NA,"),
    "long": LONG,
    "long, with stray spaces": LONG.replace("007,", " 007 ,", 1).replace("steps,", "steps ,", 1),
    "JSON Lines": json_lines(FLAT),
    "JSON Lines with NaN": json_lines(FLAT).replace("null", "NaN"),
    "JSON Lines under a comment": "// exported\n" + json_lines(FLAT),
    "topic messages": json_lines([NESTED[:2], FLAT[2]]),
    "column form": json_lines([COLUMN_FORM, NESTED[2]]),
    "a JSON array": json.dumps(NESTED, indent=2),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_resaved_file_gives_the_same_events(form):
    assert read(FORMS[form]).events == EVENTS


@pytest.mark.parametrize("records", [FLAT, NESTED])
def test_parquet_with_typed_times_under_a_name_like_a_pattern(records):
    path = Path("it's [1]*.parquet")
    typed = [record | {"time": datetime.fromisoformat(record["time"])} for record in records]
    pq.write_table(pa.Table.from_pylist(typed), path)
    assert read(path).events == EVENTS


def test_parquet_ids_may_be_numbers():
    pq.write_table(pa.table({"device_id": [17], "time": [1773518700], "hr": [62.5]}), "ids")
    assert read(Path("ids")).events == [("17", "2026-03-14T20:05:00", {"hr": 62.5})]


def test_an_embeddings_parts_may_have_any_type_or_decimal_mark():
    scan = {"clinic_id": ["leeds"], "time": ["2026-03-14"], "embedding_0": [2]}
    for name, part in ("numbers", 0.5), ("mixed", "0,5"):
        pq.write_table(pa.table(scan | {"embedding_1": [part]}), name)
        assert column(read(Path(name)), "embedding") == [[2, 0.5]]


@pytest.mark.parametrize("kind", [pa.list_(pa.float32()), pa.list_(pa.float64())])
def test_a_parquet_list_is_an_embedding_or_else_text(kind):
    lists = pa.array([[0.5, 2], None, [0.5, None]], kind)
    scans = {"clinic_id": ["leeds"] * 3, "time": ["2026-03-14"] * 3, "score": [0.1, 0.2, 0.3]}
    pq.write_table(pa.table(scans | {"embedding": lists, "box": lists}), "scans")
    result = read(Path("scans"))
    assert column(result, "embedding") == [[0.5, 2], "absent"]
    assert result.tally.skipped == {"an embedding with a part that is not a number": 1}
    assert result.tally.notes == ["ignored, as text: box"]


def test_a_workbook_is_read_from_its_longest_sheet():
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Readings")
    sheet.append(HEADER.strip().split(","))
    for source, time, values in EVENTS:
        sheet.append([source, datetime.fromisoformat(time), *values.values()])
    book.save("export.xlsx")
    result = read(Path("export.xlsx"))
    assert result.events == EVENTS
    assert "read sheet 'Readings', not Sheet" in result.tally.notes[0]
    with pytest.raises(InputError, match="no sheet 'May', only Sheet, Readings"):
        read(Path("export.xlsx"), sheet="May")


@pytest.mark.parametrize("last", ["w,2026-03-14,2,0\r\n", 'w,2026-03-14,2,"0\n"\n'])
def test_a_file_that_is_plain_until_its_end(last):
    result = read(write(HEADER + "w,2026-03-13,1,0\n" * 3_000 + last, "it's [1]*.csv.gz"))
    assert column(result, "heart_rate") == [1] * 3_000 + [2]
    assert set(column(result, "steps")) == {0}


def test_a_full_disk_is_not_blamed_on_the_file(monkeypatch):
    def write_parquet(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(workspace, "write_parquet", write_parquet)
    with pytest.raises(DriftwardError, match=r"^no room .* TMPDIR"):
        read(CLEAN)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert read(Path("-")).events == EVENTS


def test_an_encoding_is_asked_for_and_then_used():
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode("cp1252"))
    assert read(CLEAN.encode("cp1252"), encoding="cp1252").events == EVENTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        (BODY, "no row of column names"),
        (HEADER + LINES[0] + '007,"2026\n' + BODY, "a quote on line 3 is not closed"),
        ("device_id,time,a,a\n" + BODY, "2 columns are named 'a'"),
        (FORMS["gzip"][:-12], "damaged or cut short"),
        (b"PK\x03\x04 not a workbook", "not a workbook"),
        ('{\n "device_id": ', "neither JSON nor JSON Lines"),
    ],
)
def test_a_broken_file_is_refused_with_its_name_and_the_cause(content, cause):
    with pytest.raises(InputError, match=f"^broken: .*{cause}"):
        read(write(content, "broken"))


def test_a_file_that_is_not_there():
    with pytest.raises(InputError, match=r"^gone: No such file"):
        read(Path("gone"))


def test_every_row_is_used_or_skipped_for_a_reason():
    bad = ",2026-03-12,1,1\nw,,1,1\nw,soon,1,1\nw,2026-03-12,62,5,0\nw\0x,2026-03-12,1,1\n"
    result = read(CLEAN + bad)
    assert result.events == EVENTS
    assert result.tally.used == 3
    assert result.tally.skipped == {
        "no device_id": 1,
        "no time": 1,
        "a time that cannot be read": 1,
        "more cells than the header has names": 1,
        "a NUL in device_id": 1,
    }


def test_a_bad_json_line_harms_no_other():
    uneven = COLUMN_FORM | {"time": ["2026-03-12"]}
    result = read(json_lines([FLAT[0], uneven, [7]]) + "{oops\n" + json_lines(FLAT[1:]))
    assert result.events == EVENTS
    assert result.tally.skipped == {
        "not valid JSON": 1,
        "not a JSON object": 1,
        "its lists differ in length": 1,
    }


def test_the_long_form_keeps_units_apart_and_tells_absent_from_missing():
    result = read(
        "device_id,time,what,reading,unit\n"
        "w,2026-03-01,glucose,99,mg/dL\nw,2026-03-02,glucose,5.5,mmol/L\n"
        "w,2026-03-02,activity,rest,\nw,2026-03-03,activity,,\nw,2026-03-03,activity,run,\n",
        fields={"name": "what", "value": "reading"},
    )
    assert column(result, "glucose (mg/dL)") == [99, "absent", "absent", "absent"]
    assert column(result, "glucose (mmol/L)") == ["absent", 5.5, "absent", "absent"]
    assert column(result, "activity") == ["absent", "rest", None, "run"]
    assert result.tally.used == 5
