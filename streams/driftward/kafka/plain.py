"""The usual reading, whose types alone show that the worker will take it.

Decoding one event into columns takes many times as long, and is needed only for the rest.
"""

from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from driftward import limits
from driftward.events.messages import CohortFields, Flag, Id, Number, Text, Value
from driftward.events.parsing import parse
from driftward.events.refusals import RefusedError

_YEARS = range(1970, 3000)  # well within those allowed, in any zone
_LAST_MILLISECOND = 3e13


class _PlainReading(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    device_id: Id
    time: str | Annotated[float, Meta(ge=0, le=_LAST_MILLISECOND)]
    values: Annotated[dict[Text, Value], Meta(min_length=1, max_length=limits.FEATURES_PER_SOURCE)]
    cohort: CohortFields | None = None
    score: Number | None = None
    flagged: Flag = None
    id: Id | None = None


_decoder = msgspec.json.Decoder(_PlainReading)


def is_plain_reading(payload: bytes) -> bool:
    try:
        time = parse(payload, _decoder).time
        return not isinstance(time, str) or datetime.fromisoformat(time).year in _YEARS
    except (RefusedError, ValueError):
        return False
