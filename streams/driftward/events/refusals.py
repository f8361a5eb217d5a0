"""Why an event was not used, and what its sender can do about it."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from driftward.arrays import Bools


class Reason(StrEnum):
    BAD_JSON = "bad_json"
    WRONG_TYPE = "wrong_type"
    TOMBSTONE = "tombstone"
    NOT_FINITE = "not_finite"
    BAD_TEXT = "bad_text"
    BAD_TIME = "bad_time"
    TOO_LATE = "too_late"
    WRONG_CLOCK = "wrong_clock"
    OVER_LIMIT = "over_limit"
    ERASED = "erased"
    INTERNAL_ERROR = "internal_error"


FIXES = {
    Reason.BAD_JSON: "Send UTF-8 JSON. It has no NaN or Infinity: use null for a missing value.",
    Reason.WRONG_TYPE: "Send the fields and types that the topic's JSON Schema gives, or map "
    "yours with `fields` in the configuration.",
    Reason.TOMBSTONE: "Send a value with each message. To remove a source, use `driftward erase`.",
    Reason.NOT_FINITE: "Send null in place of an infinite or absurdly large number.",
    Reason.BAD_TEXT: "Send ids, names and categories that are not empty and hold no NUL.",
    Reason.BAD_TIME: "Send `time` as ISO 8601, or as epoch seconds or milliseconds.",
    Reason.TOO_LATE: "Raise the monitor's `lateness` for events to come. To try the same events "
    "again, or after a source's clock ran ahead, use `driftward reset --source ID`.",
    Reason.WRONG_CLOCK: "Check the source's clock, which jumped ahead.",
    Reason.OVER_LIMIT: "Keep within the limit. Free text and identifiers are not features.",
    Reason.ERASED: "Stop sending this person's events: they have been erased.",
    Reason.INTERNAL_ERROR: "This is a fault in Driftward. Please report it with the worker's log, "
    "and send these messages again once it is mended.",
}
WRONG_CLOCK_DETAIL = "its time jumped ahead, and no second event followed"


class Refusal(NamedTuple):
    """`detail` may name a field or a limit, but never holds a reading."""

    position: int  # in the rows or messages that were offered
    reason: Reason
    detail: str


class RefusedError(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


def refusals_of(refused: Bools, reason: Reason, detail: str) -> list[Refusal]:
    return [Refusal(position, reason, detail) for position in np.flatnonzero(refused).tolist()]
