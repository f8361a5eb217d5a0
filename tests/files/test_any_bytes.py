"""No file crashes the reader, and no damaged line harms its neighbours."""

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from driftward.errors import InputError
from tests.support.files import read

CSV = b'device_id,time,hr,activity\nw,3/14/2026 8:05 PM,"1,062.5",rest\nw,3/15/2026 9:05 AM,63,\n'
LINE = b'{"device_id":"good","time":"2026-03-14T20:05:00Z","values":{"hr":62}}\n'
SEEDED = settings(derandomize=True, deadline=None, max_examples=40, database=None)
JUNK = st.binary(max_size=8) | st.text('",;\t\n\r\0\x01{}[]:%-.9e ', max_size=8).map(str.encode)


def damaged(content):
    places = st.integers(0, len(content))
    return st.builds(
        lambda at, cut, junk: content[:at] + junk + content[at + cut :],
        places,
        st.integers(0, 8),
        JUNK,
    )


def parquet():
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"device_id": ["w"], "time": ["2026-03-14"], "hr": [62.0]}), sink)
    return sink.getvalue().to_pybytes()


@settings(SEEDED, max_examples=80)
@given(st.binary() | damaged(CSV) | damaged(LINE) | damaged(parquet()))
def test_any_file_is_read_or_refused_in_one_line(content):
    refusal = ""
    try:
        result = read(content)
        assert len(result.events) == result.tally.used
    except InputError as error:
        refusal = str(error)
    assert "\n" not in refusal


@SEEDED
@given(damaged(LINE.replace(b"good", b"bad")))
def test_a_damaged_json_line_harms_no_other(line):
    text = line.decode(errors="replace").encode()
    events = read(LINE * 3 + text + b"\n" + LINE).events
    good = [values for source, _, values in events if source == "good"]
    assert good == [{"hr": 62}] * 4
