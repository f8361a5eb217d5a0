"""The usual reading, whose types alone show that the worker will take it.

Decoding one event into columns takes many times as long, and is needed only for the rest.
"""

import msgspec

from driftward import limits
from driftward.events.messages import WearableEvent
from driftward.events.parsing import parse
from driftward.events.refusals import RefusedError
from driftward.events.timestamps import is_surely_a_time


class _PlainReading(WearableEvent, forbid_unknown_fields=True):
    """Other fields may make it a document of some standard."""


_decoder = msgspec.json.Decoder(_PlainReading)


def is_plain_reading(payload: bytes) -> bool:
    if b"[" in payload:  # It may be in column form.
        return False
    try:
        event = parse(payload, _decoder)
    except RefusedError:
        return False
    features = len(event.values or ())
    return 0 < features <= limits.FEATURES_PER_SOURCE and is_surely_a_time(event.time)
