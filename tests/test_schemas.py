import json
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import pytest

from driftward.schemas import documents
from driftward.times import HOUR
from tests.events.test_decoding import EVENT, SCAN
from tests.support.engine_runs import Run, readings

SCHEMAS = Path(__file__).parents[1] / "schemas"


def validate(topic, message):
    jsonschema.validate(message, json.loads((SCHEMAS / f"{topic}.schema.json").read_text()))


def test_the_files_are_fresh():
    stored = {path.name: path.read_bytes() for path in SCHEMAS.iterdir()}

    assert stored == documents(), "run: python -m driftward.schemas schemas"


def test_real_messages_fit_their_schemas_and_a_wrong_one_does_not():
    (alarm, *_) = Run(readings(HOUR, heart_rate=np.repeat([60, 75], 14 * 24))).alarms

    validate("alarms", msgspec.json.decode(msgspec.json.encode(alarm)))
    validate("wearable", [EVENT, EVENT | {"time": [1, 2], "values": {"steps": [0, None]}}])
    validate("scan", SCAN)
    with pytest.raises(jsonschema.ValidationError):
        validate("wearable", EVENT | {"values": {"heart_rate": {"bpm": 62}}})
