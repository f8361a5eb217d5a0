"""Open mHealth data points, and bodies that come without their header."""

from typing import Any

import msgspec

from driftward.errors import InputError
from driftward.events.standards.measures import measure
from driftward.events.standards.shapes import Event, Value, checked, event_of

_STANDARD = "Open mHealth"
_FEATURES = {
    "step_count": "steps",
    "oxygen_saturation": "spo2",
    "blood_glucose": "glucose",
    "body_mass_index": "bmi",
    "body_fat_percentage": "body_fat",
    "kcal_burned": "calories",
    "total_sleep_time": "sleep_duration",
}
_ACTIVITIES = ("activity_name", "temporal_relationship_to_physical_activity")
_HOURS = {"morning": "09", "afternoon": "15", "evening": "19", "night": "23"}


class Interval(msgspec.Struct):
    start_date_time: str | None = None
    end_date_time: str | None = None
    date: str | None = None
    part_of_day: str = ""


class TimeFrame(msgspec.Struct):
    date_time: str | None = None
    time_interval: Interval = msgspec.field(default_factory=Interval)


class Body(msgspec.Struct):
    effective_time_frame: TimeFrame = msgspec.field(default_factory=TimeFrame)
    descriptive_statistic: str = ""
    descriptive_statistic_denominator: str = ""


class UnitValue(msgspec.Struct):
    value: float
    unit: str


class Header(msgspec.Struct):
    user_id: str | None = None


class DataPoint(msgspec.Struct):
    header: Header
    body: dict[str, Any]


def recognises(document: dict[str, Any]) -> bool:
    if "time" in document:
        return False
    header, body = document.get("header"), document.get("body", document)
    if isinstance(body, dict) and "effective_time_frame" in body:
        return True
    if isinstance(header, dict) and "schema_id" in header and "body" in document:
        return True
    # A body with no time frame, so that it is refused for what it lacks.
    return document.keys() == {"step_count"} or all(map(_is_unit_value, document.values() or [0]))


def translate(document: dict[str, Any]) -> Event:
    source = None
    if "body" in document:
        point = checked(document, DataPoint, _STANDARD)
        source, document = point.header.user_id, point.body
    body = checked(document, Body, _STANDARD)
    time = _time(body.effective_time_frame)
    # A month's maximum is not a reading, so it must not join the readings.
    statistic = [body.descriptive_statistic, body.descriptive_statistic_denominator]
    suffix = "_per_".join(filter(None, statistic)).replace(" ", "_")
    values: dict[str, Value] = {
        f"{name}_{suffix}" if suffix else name: value for name, value in _measures(document)
    }
    for key in _ACTIVITIES:
        if isinstance(document.get(key), str):
            values.setdefault("activity", document[key])
    if not values:
        raise InputError("an Open mHealth data point with no measure")
    return event_of(source, time, values)


def _is_unit_value(member: object) -> bool:
    return isinstance(member, dict) and "value" in member and "unit" in member


def _measures(body: dict[str, Any]) -> list[tuple[str, float]]:
    found = []
    for key, member in body.items():
        if _is_unit_value(member):
            given = checked(member, UnitValue, _STANDARD)
            found.append(measure(_FEATURES.get(key, key), given.value, given.unit))
        elif key == "step_count":
            found.append(("steps", checked(member, float, _STANDARD)))
    return found


def _time(frame: TimeFrame) -> str:
    interval = frame.time_interval
    if time := frame.date_time or interval.start_date_time or interval.end_date_time:
        return time
    if interval.date:
        return f"{interval.date}T{_HOURS.get(interval.part_of_day, '00')}:00:00"
    raise InputError("an Open mHealth data point with no time frame")
