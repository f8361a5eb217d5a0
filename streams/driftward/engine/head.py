"""The root of a source's stored state."""

import msgspec

from driftward.alarms.book import AlarmBookState
from driftward.errors import StateError
from driftward.windows.gate import Gate
from driftward.windows.parts import Parts
from driftward.windows.source_windows import WindowsState

# 1 always had the fingerprints and the windows' sums that 2 may lack, so it opens as it is.
STATE_FORMAT = 2


class Head(msgspec.Struct):
    """The part of a source's state that names all the others."""

    format: int
    windows: WindowsState
    gate: Gate = msgspec.field(default_factory=Gate)
    alarms: AlarmBookState = msgspec.field(default_factory=AlarmBookState)
    reported_cohort: str = "{}"
    reviews: list[tuple[str, bool]] = []  # (rule, new normal) that the judges have yet to hear of


def read_head(parts: Parts) -> Head | None:
    head = parts.find("head", Head)
    if head and head.format > STATE_FORMAT:
        raise StateError("A newer Driftward wrote this state. Upgrade this one to open it.")
    return head
