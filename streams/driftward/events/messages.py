"""The messages that users send, and the one that tells of a reject. `schemas/` comes from here."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from driftward import limits
from driftward.cells import LARGEST_NUMBER
from driftward.events.refusals import Reason

_LARGEST_FLOAT32 = 3e38
_LONGEST_MONITOR_NAME = 100

Text = Annotated[str, Meta(min_length=1, max_length=limits.TEXT_LENGTH)]
Number = Annotated[float, Meta(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
# Ids and cohort values are keys in the database, whose indexes refuse long ones.
_Integer = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Id: TypeAlias = Text | _Integer
Time: TypeAlias = (
    Annotated[str, Meta(description="ISO 8601")]
    | Annotated[float, Meta(description="Epoch seconds or, from 1e11 up, milliseconds")]
)
Value: TypeAlias = Number | Text | None
Flag: TypeAlias = bool | Literal[0, 1] | None
CohortValue: TypeAlias = (
    Annotated[str, Meta(max_length=limits.TEXT_LENGTH)] | _Integer | float | bool
)
CohortFields = Annotated[dict[Text, CohortValue | None], Meta(max_length=limits.COHORT_FIELDS)]
Embedding = Annotated[
    list[Annotated[float, Meta(ge=-_LARGEST_FLOAT32, le=_LARGEST_FLOAT32)]],
    Meta(min_length=1, max_length=limits.EMBEDDING_WIDTH),
]


class WearableEvent(msgspec.Struct, gc=False, omit_defaults=True):
    """Readings of one device. Without `values`, its other top-level fields are the readings.

    In column form, `time` and each value are lists of equal length; so may be `score`, `flagged`
    and `id`.
    """

    device_id: Id
    time: Time | list[Time]
    values: dict[Text, Value | list[Value]] | None = None
    cohort: CohortFields | None = None
    score: Number | list[Number | None] | None = None
    flagged: Flag | list[Flag] = None
    id: Id | list[Id | None] | None = None


class ScanEvent(msgspec.Struct, gc=False, omit_defaults=True):
    """One case that a deployed model saw. Without `values`, its other fields are the features.

    In column form, `time`, `scan_id` and each value are lists of equal length; so may be `score`,
    `referred` and `subject_id`.
    """

    clinic_id: Id
    scan_id: Id | list[Id]
    time: Time | list[Time]
    score: Number | list[Number | None] | None = None
    referred: Flag | list[Flag] = None
    values: dict[Text, Value | list[Value]] | None = None
    embedding: Embedding | None = None
    subject_id: Id | list[Id | None] | None = None
    model_version: Id | float | None = None
    cohort: CohortFields | None = None


Event: TypeAlias = WearableEvent | ScanEvent


class LabelMessage(msgspec.Struct, omit_defaults=True):
    """Ground truth for a scan (`clinic_id`, `scan_id`) or a wearable event (`device_id`, `id`).

    `time` is when it became known.
    """

    time: Time
    label: bool | Annotated[float, Meta(ge=0, le=1, multiple_of=1)]
    clinic_id: Id | None = None
    scan_id: Id | None = None
    device_id: Id | None = None
    id: Id | None = None
    monitor: Annotated[str, Meta(min_length=1, max_length=_LONGEST_MONITOR_NAME)] | None = None


class RejectMessage(msgspec.Struct):
    """A message that was not used, or not all of it, with the reason and where it came from.

    `payload` is the message as text; one that is not UTF-8 is in `payload_base64` instead. An
    event with a wrong clock is given up only later, so its payload is rebuilt from its content.
    """

    reason: Reason
    detail: str
    topic: str
    partition: int
    offset: int
    time: Annotated[datetime, Meta(description="When it was rejected")]
    key: str | None
    payload: str | None
    payload_base64: bytes | None = None
