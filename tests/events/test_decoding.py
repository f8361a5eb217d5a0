import json
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftward import limits
from driftward.cells import ABSENT, category
from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.events.decoding import Decoder
from driftward.events.encoding import encode_rows
from driftward.events.labels import decode_labels, encode_label
from driftward.events.refusals import Reason, RefusedError
from driftward.events.rows import concatenate
from driftward.times import MINUTE, to_micros

TIME = "2026-03-02T08:15:00Z"
MICROS = to_micros(datetime.fromisoformat(TIME))
EVENT = {"device_id": "w-17", "time": TIME, "values": {"heart_rate": 62}}
SCAN = {
    "clinic_id": "leeds",
    "scan_id": "s-1",
    "time": TIME,
    "score": 0.83,
    "referred": True,
    "values": {"sharpness": 0.71},
    "embedding": [0.5, -0.25],
    "subject_id": "p-9",
    "model_version": "2.1",
    "cohort": {"camera": "nw400"},
}


def as_bytes(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def decode(*messages, monitor=None):
    runs, refusals = Decoder(monitor or WearableSettings()).decode(list(map(as_bytes, messages)))
    return concatenate([run.rows for run in runs]), refusals


def content(rows):
    fields = {name: repr(column.tolist()) for name, column in rows.fields.items()}
    return rows.time.tolist(), rows.names, repr(rows.values.tolist()), rows.texts, fields


def test_single_events_arrays_columns_and_top_level_readings_are_alike():
    times = [MICROS // 1_000_000 + 60 * minute for minute in range(3)]
    values = {"heart_rate": [62, None, 64.5], "posture": ["lying", "lying", None]}
    each = [{name: column[row] for name, column in values.items()} for row in range(3)]
    singles = [EVENT | {"time": t, "values": v} for t, v in zip(times, each, strict=True)]
    flat = [{"device_id": "w-17", "time": t, **v} for t, v in zip(times, each, strict=True)]

    rows, _ = decode(*singles)

    assert rows.time.tolist() == [MICROS, MICROS + MINUTE, MICROS + 2 * MINUTE]
    np.testing.assert_equal(rows.values, [[62, np.nan, 64.5], [category("lying")] * 2 + [np.nan]])
    assert rows.texts == {category("lying"): "lying"}
    columns = EVENT | {"time": times, "values": values}
    for other in [singles], [columns], flat, [{"device_id": "w-17", "time": times, **values}]:
        assert content(decode(*other)[0]) == content(rows)


def test_a_feature_left_out_is_absent_and_not_missing():
    rows, _ = decode(EVENT, EVENT | {"values": {"steps": 0}})

    assert rows.values.tolist() == [[62, ABSENT], [ABSENT, 0]]


@pytest.mark.parametrize(
    "time",
    [
        TIME,
        "2026-03-02T09:15+01:00",
        "2026-03-02 17:15:00",
        "20260302T081500Z",
        1772439300,
        1772439300000,
    ],
)
def test_each_spelling_of_a_time(time):
    rows, _ = decode(EVENT | {"time": time}, monitor=WearableSettings(timezone="Asia/Tokyo"))

    assert rows.time.tolist() == [MICROS]


spellings = st.from_regex(
    r"(1899|1969|2026|2300)-(02|13)-(01|29|30)"
    r"([T _](00|23|24)(:?(00|59)(:?(00|60)([.,]\d{1,9})?)?)?)?"
    r"(Z|z|[-+](00|05|24)(:?(30|60))?|é| )?",
    fullmatch=True,
)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(spellings | st.datetimes().map(lambda moment: f"{moment.isoformat()}-03:30"))
def test_a_time_among_many_is_read_as_it_is_alone(time):
    monitor = WearableSettings(timezone="Asia/Tokyo")

    alone, _ = decode(EVENT | {"time": time}, monitor=monitor)
    many, _ = decode(EVENT | {"time": [time] * 200, "values": {"x": [1] * 200}}, monitor=monitor)

    assert many.time.tolist() == alone.time.tolist() * 200


@pytest.mark.parametrize("start", ["2026-03-07", "2026-06-01", "2026-10-31"])
def test_many_local_times_follow_a_change_of_the_clocks(start):
    times = [str(time) for time in np.datetime64(start, "m") + 15 * np.arange(200)]
    monitor = WearableSettings(timezone="America/New_York")

    many, _ = decode(*(EVENT | {"time": time} for time in times), monitor=monitor)

    alone = [decode(EVENT | {"time": time}, monitor=monitor)[0].time[0] for time in times]
    assert many.time.tolist() == alone


def test_fields_map_a_foreign_message():
    fields = {"device_id": "meta.serial", "time": "ts", "cohort.firmware": "meta.fw", "hr": "v.bpm"}
    monitor = WearableSettings(fields=fields)
    message = {"meta": {"serial": 7, "fw": 4.2}, "ts": TIME, "v": {"bpm": 62}, "steps": 3}

    rows, _ = decode(message, monitor=monitor)

    assert Decoder(monitor).split(as_bytes(message)).pieces[0][0] == "7"
    assert dict(zip(rows.names, rows.values[:, 0], strict=True)) == {"hr": 62, "steps": 3}
    assert rows.fields["cohort"].tolist() == ['{"firmware":"4.2"}']


def test_an_array_of_several_sources_is_split_between_them():
    message = as_bytes([EVENT, EVENT | {"device_id": "w-18"}, EVENT | {"time": 5}])

    pieces = dict(Decoder(WearableSettings()).split(message).pieces)

    assert {source: len(decode(piece)[0]) for source, piece in pieces.items()} == {
        "w-17": 2,
        "w-18": 1,
    }


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"{", Reason.BAD_JSON),
        (b'{"device_id": "w-17", "time": 1, "values": {"x": 1e999}}', Reason.NOT_FINITE),
        (EVENT | {"values": {"x": 1e200}}, Reason.NOT_FINITE),
        (EVENT | {"values": {"x": float("nan")}}, Reason.NOT_FINITE),
        (EVENT | {"values": {"x": True}}, Reason.WRONG_TYPE),
        (EVENT | {"values": {"x": [1, 2]}}, Reason.WRONG_TYPE),
        (EVENT | {"time": [1, 2], "values": {"x": [1, 2, 3]}}, Reason.WRONG_TYPE),
        (EVENT | {"time": [1, 2]}, Reason.WRONG_TYPE),
        (EVENT | {"values": {}}, Reason.WRONG_TYPE),
        (EVENT | {"time": [], "values": {"x": []}}, Reason.WRONG_TYPE),
        ([], Reason.WRONG_TYPE),
        (EVENT | {"values": {"a\0b": 1}}, Reason.BAD_TEXT),
        (EVENT | {"values": {"": 1}}, Reason.BAD_TEXT),
        (EVENT | {"time": "03/04/2026"}, Reason.BAD_TIME),
        (EVENT | {"time": MICROS * 1_000}, Reason.BAD_TIME),
        (EVENT | {"id": "x" * (limits.TEXT_LENGTH + 1)}, Reason.OVER_LIMIT),
        (EVENT | {"device_id": 7**4_000}, Reason.OVER_LIMIT),
        (EVENT | {"id": -(10**30)}, Reason.OVER_LIMIT),
        (EVENT | {"cohort": {"firmware": 7**4_000}}, Reason.OVER_LIMIT),
        (EVENT | {"values": dict.fromkeys(map(str, range(1_001)), 1)}, Reason.OVER_LIMIT),
        (EVENT | {"extra": json.loads("[" * 40 + "]" * 40), "values": None}, Reason.OVER_LIMIT),
        (b'{"device_id": "w-17", "extra": ' + b"[" * 100_000, Reason.OVER_LIMIT),
    ],
    ids=lambda value: value if isinstance(value, Reason) else "",
)
def test_a_bad_message_is_refused_with_its_reason_and_spoils_no_other(message, reason):
    rows, refusals = decode(EVENT, message, EVENT)

    assert [(refusal.position, refusal.reason) for refusal in refusals] == [(1, reason)]
    assert rows.values.tolist() == [[62, 62]]


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just(TIME),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
field_names = st.sampled_from([*SCAN, "device_id", "flagged", "id", "label", "resourceType", "x"])
mutants = st.dictionaries(field_names, anything, max_size=3).map(
    lambda changes: as_bytes(EVENT | SCAN | {"label": 1} | changes)
)
spliced = st.tuples(mutants, st.integers(0, 200), st.binary(max_size=4)).map(
    lambda each: each[0][: each[1]] + each[2] + each[0][each[1] + 1 :]
)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.binary() | mutants | spliced | anything.map(as_bytes))
def test_no_bytes_crash_a_decoder_or_poison_their_batch(payload):
    for monitor, good in (WearableSettings(), EVENT), (ScanSettings(), SCAN):
        decoder = Decoder(monitor)
        runs, refusals = decoder.decode([as_bytes(good), payload, as_bytes(good)])
        assert {refusal.position for refusal in refusals} <= {1}
        assert {0, 2} <= {position for run in runs for position in run.messages.tolist()}
        decoder.last_times([payload])
        for read in decoder.split, decode_labels:
            try:
                read(payload)
            except RefusedError as refused:
                assert refused.detail  # noqa: PT017


FOREIGN = {"meta": {"serial": 7, "fw": 4.2}, "ts": TIME, "v": {"bpm": 62}, "steps": 3}
MAPPING = {"device_id": "meta.serial", "time": "ts", "cohort.firmware": "meta.fw", "hr": "v.bpm"}
FORMS = [
    (WearableSettings(), EVENT),
    (WearableSettings(), {"device_id": "w-17", "time": TIME, "x": 1, "cohort": {"fw": "4.2"}}),
    (WearableSettings(fields=MAPPING), FOREIGN),
    (WearableSettings(fields=MAPPING | {"id": "ts"}), FOREIGN),
    (ScanSettings(), SCAN),
]
changes = st.dictionaries(
    field_names | st.sampled_from([*FOREIGN, "meta.serial", 'a"b', ""]), anything, max_size=2
)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(FORMS), changes, changes)
def test_messages_of_one_shape_decode_together_as_they_do_alone(form, usual, unusual):
    monitor, sample = form
    messages = [sample | usual] * 40 + [sample | usual | unusual]

    together, refusals = decode(*messages, monitor=monitor)

    alone = [decode(message, monitor=monitor) for message in messages]
    expected = concatenate([rows for rows, _ in alone])
    assert [each.position for each in refusals] == [at for at in range(41) if alone[at][1]]
    assert content(together.aligned(expected.names)) == content(expected)


@pytest.mark.parametrize(("more", "source"), [({}, "7"), ({"meta.serial": "8"}, "8")])
def test_a_key_that_is_spelled_like_a_path_comes_before_the_path(more, source):
    decoder = Decoder(WearableSettings(fields=MAPPING))

    assert decoder.split(as_bytes(FOREIGN | more)).pieces[0][0] == source


@pytest.mark.parametrize("per_message", [1, 1_000])
def test_rows_survive_encoding(per_message):
    bare = {"clinic_id": "leeds", "scan_id": 2, "time": "2026-03-02T08:15:00.000123Z"}
    for messages in [SCAN, bare | {"values": {"eye": "left"}}], [bare, bare | {"score": 0.5}]:
        rows, _ = decode(*messages, monitor=ScanSettings())

        again, _ = decode(*encode_rows("scan", "leeds", rows, per_message), monitor=ScanSettings())

        assert content(again) == content(rows)


@pytest.mark.parametrize("field", [{"scan_id": 7**4_000}, {"monitor": "m" * 101}], ids=list("im"))
def test_a_label_too_long_for_the_database_to_index_is_refused(field):
    with pytest.raises(RefusedError) as refused:
        decode_labels(as_bytes(SCAN | {"label": 1} | field))

    assert refused.value.reason is Reason.OVER_LIMIT


def test_labels_of_both_kinds_survive_encoding():
    messages = [
        {"clinic_id": "leeds", "scan_id": "s-1", "time": TIME, "label": 1, "monitor": "eyes"},
        {"device_id": "w-17", "id": 5, "time": 1772439300, "label": False},
    ]

    labels = decode_labels(as_bytes(messages))

    assert [(each.kind, each.case_id, each.label) for each in labels] == [
        ("scan", "s-1", 1),
        ("wearable", "5", 0),
    ]
    assert [decode_labels(encode_label(label))[0] for label in labels] == labels


def test_an_embedding_counts_towards_the_size_of_a_message():
    columns = {"time": list(range(2_000)), "scan_id": list(range(2_000)), "values": None}
    message = SCAN | columns | {"embedding": [0] * limits.EMBEDDING_WIDTH}

    _, (refusal,) = decode(message, monitor=ScanSettings())

    assert refusal.reason == Reason.OVER_LIMIT


@pytest.mark.parametrize(
    "odd",
    [
        {"heart_rate": None},
        {"heart_rate": "Low"},
        {"heart_rate": 1e200},
        {"heart_rate": 62, "steps": 0},
        {'"quoted"': 1},
        {},
        None,
    ],
)
@pytest.mark.parametrize("position", [0, 50])
def test_a_long_run_decodes_as_its_messages_do_one_by_one(odd, position):
    messages = [EVENT] * 100
    messages[position] = EVENT | {"values": odd}
    alone = [decode(message) for message in messages]

    rows, refusals = decode(*messages)

    expected = concatenate([each for each, _ in alone]).aligned(rows.names)
    assert content(rows) == content(expected)
    assert [r.reason for r in refusals] == [r.reason for _, each in alone for r in each]


def test_a_long_backlog_keeps_each_rows_message_while_its_layout_changes():
    layouts = [{}, {"embedding": [1, 2, 3]}, {"values": {"glare": 1}}, {"embedding": None}]
    messages = [SCAN | {"time": at} | layouts[at // 720] for at in range(2_880)]
    messages[1_000] = b"{"

    runs, (refusal,) = Decoder(ScanSettings()).decode(list(map(as_bytes, messages)))

    assert refusal.position == 1_000
    assert [len(run.rows) for run in runs] == [720, 719, 720, 720]
    for run in runs:
        assert (run.rows.time == run.messages * 1_000_000).all()


def test_cohort_values_that_python_takes_for_equal_stay_apart():
    rows, _ = decode(*(EVENT | {"cohort": {"fw": value}} for value in [1, 1.0, True] * 20))

    assert rows.fields["cohort"].tolist() == ['{"fw":"1"}', '{"fw":"1.0"}', '{"fw":"true"}'] * 20
