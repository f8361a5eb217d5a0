"""Event time: whole microseconds since 1970, in UTC."""

from datetime import UTC, date, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
NEVER = -(2**62)  # before any event

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_datetime(time: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_date(day: int) -> date:
    """The date of a day number, counted from 1 January 1970."""
    return date.fromordinal(_EPOCH.toordinal() + day)


def to_day(day: date) -> int:
    return day.toordinal() - _EPOCH.toordinal()


def monday_of(day: int) -> int:
    """The day number of the Monday that starts this day's week. Day 0 was a Thursday."""
    return day - (day + 3) % 7
