"""What both standards share: checking a document's shape, and the event that it becomes."""

from typing import Any, TypeAlias, TypeVar

import msgspec

from driftward.errors import InputError

Event: TypeAlias = dict[str, Any]
Value: TypeAlias = float | str | None
T = TypeVar("T")


def checked(document: object, shape: type[T], standard: str) -> T:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"not valid {standard}: {error}") from None


def event_of(source: str | None, time: str, values: dict[str, Value]) -> Event:
    """Ids are left out: a standard's id outlives a correction, and is often not unique."""
    event: Event = {"time": time, "values": values}
    return {"device_id": source, **event} if source else event
