import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftward.errors import InputError
from driftward.events.standards import recognises, translate

TIME = "2026-03-02T08:15:00Z"
FRAME = {"effective_time_frame": {"date_time": TIME}}


def loinc(code):
    return {"coding": [{"system": "http://loinc.org", "code": code}]}


def quantity(code, value, unit, **more):
    return {"code": loinc(code), "valueQuantity": {"value": value, "code": unit, **more}}


def observation(**elements):
    subject = {"reference": "Patient/7/_history/2"}
    return {"resourceType": "Observation", "subject": subject, "effectiveDateTime": TIME} | elements


PULSE = quantity("8867-4", 62, "{beats}/min")
PRESSURE = observation(
    code=loinc("85354-9"),
    component=[
        quantity("8480-6", 120, "mm[Hg]"),
        {"code": loinc("8462-4"), "dataAbsentReason": {"text": "cuff slipped"}},
    ],
)
DATA_POINT = {
    "header": {"user_id": "u-1"},
    "body": {"body_temperature": {"value": 98.6, "unit": "F"}, **FRAME},
}


@pytest.mark.parametrize(
    ("document", "values"),
    [
        (observation(**PULSE), {"heart_rate": 62}),
        (observation(**quantity("8310-5", 98.6, "[degF]")), {"body_temperature": 37}),
        (observation(**quantity("2339-0", 5, "mmol/L")), {"glucose": 90.08}),
        (observation(**quantity("2339-0", 40, "mg/dL", comparator="<")), {"glucose": None}),
        (observation(**quantity("718-7", 7.2, "g/dL")), {"loinc_718-7 (g/dL)": 7.2}),
        (observation(code={"text": "pose"}, valueCodeableConcept={"text": "sit"}), {"pose": "sit"}),
        (PRESSURE, {"systolic_blood_pressure": 120, "diastolic_blood_pressure": None}),
    ],
)
def test_an_observation_becomes_an_event(document, values):
    assert translate(document) == [{"device_id": "Patient/7", "time": TIME, "values": values}]


@pytest.mark.parametrize(
    "effective",
    [
        {"effectiveInstant": TIME},
        {"effectivePeriod": {"start": TIME, "end": "2027-01-01"}},
        {"effectiveTiming": {"event": [TIME]}},
    ],
)
def test_each_kind_of_effective_time(effective):
    (event,) = translate(observation(**PULSE, effectiveDateTime=None, **effective))
    assert event["time"] == TIME


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        (observation(**PULSE, status="entered-in-error"), "entered in error"),
        (observation(**quantity("8867-4", 62, "kg")), "cannot be converted from the unit 'kg'"),
        (observation(code=loinc("85353-1")), "no value"),
        (observation(code=loinc("1"), valueSampledData={"data": "1 2"}), "waveform"),
        (observation(**PULSE, effectiveDateTime=None), "no effective time"),
        (observation(**PULSE, effectiveDateTime="2026"), "has no day"),
        (observation(**quantity("8867-4", "62", "/min")), "valueQuantity.value"),
        ({"resourceType": "Patient"}, "not an Observation"),
        ({"heart_rate": {"value": 60, "unit": "beats/min"}}, "no time frame"),
        (FRAME, "no measure"),
    ],
)
def test_a_refusal_gives_the_true_reason(document, reason):
    assert recognises(document)
    (refusal,) = translate(document)
    assert isinstance(refusal, InputError)
    assert reason in str(refusal)


def test_a_bundle_keeps_its_order_and_its_good_entries():
    def bundle(*resources):
        return {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}

    first, bad, last = translate(bundle(observation(**PULSE), bundle(observation(), PRESSURE)))
    assert (first, last) == (*translate(observation(**PULSE)), *translate(PRESSURE))
    assert isinstance(bad, InputError)


def test_a_data_point_becomes_an_event():
    event = {"device_id": "u-1", "time": TIME, "values": {"body_temperature": 37}}
    assert translate(DATA_POINT) == [event]


def test_a_statistic_is_not_a_reading():
    body = {"step_count": 20_000, "descriptive_statistic": "maximum", **FRAME}
    assert translate(body) == [{"time": TIME, "values": {"steps_maximum": 20_000}}]


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"device_id": "w", "time": TIME, "step_count": 3},
        {"header": {"v": 1}, "body": {"hr": 6}},
    ],
)
def test_other_messages_are_left_alone(document):
    assert not recognises(document)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)


def with_one_part_replaced(node):
    if isinstance(node, dict):
        return JSON | st.one_of(
            with_one_part_replaced(part).map(lambda new, key=key: node | {key: new})
            for key, part in node.items()
        )
    if isinstance(node, list):
        return JSON | with_one_part_replaced(node[0]).map(lambda new: [new, *node[1:]])
    return JSON


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(with_one_part_replaced(PRESSURE) | with_one_part_replaced(DATA_POINT))
def test_no_document_raises(document):
    if isinstance(document, dict) and recognises(document):
        results = translate(document)
        assert results
        assert all(isinstance(one, InputError) or one["values"] for one in results)
