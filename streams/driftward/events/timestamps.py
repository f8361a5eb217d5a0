"""A message's `time` as event time."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from operator import attrgetter
from typing import Any

import numpy as np

from driftward.arrays import Floats, Ints, only_numbers
from driftward.events.refusals import Reason, RefusedError
from driftward.times import DAY, SECOND, to_datetime, to_micros

FIRST_MILLISECONDS = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.
EARLIEST = to_micros(datetime.fromisoformat("1900-01-01T00:00Z"))
LATEST = to_micros(datetime.fromisoformat("9000-01-01T00:00Z"))
_INNER_YEARS = range(to_datetime(EARLIEST).year + 1, to_datetime(LATEST).year - 1)
_FEWEST_FOR_ARROW = 100
_LAST_EXACT_SECOND = 2**33  # From the year 2242 on, a float cannot hold microseconds.


def event_times(times: Sequence[Any], zone: tzinfo) -> Ints:
    """Of ISO 8601 texts and epoch numbers. A text without an offset is in `zone`."""
    if (numbers := only_numbers(times)) is not None:
        micros = _from_epoch(numbers)
    else:
        try:
            micros = _from_texts(times, zone)
        except TypeError:  # Some are numbers.
            micros = np.concatenate([event_times([time], zone) for time in times])
    if len(micros) and not EARLIEST <= micros.min() <= micros.max() < LATEST:
        raise RefusedError(Reason.BAD_TIME, "`time` is not between the years 1900 and 9000")
    return micros


def is_surely_a_time(time: Any) -> bool:
    """A quick test of one text or number, which `event_times` then takes in any zone."""
    if not isinstance(time, str):
        return bool(0 <= time * 1_000 < LATEST - DAY)
    try:
        return datetime.fromisoformat(time).year in _INNER_YEARS
    except ValueError:
        return False


def _from_epoch(numbers: Floats) -> Ints:
    unit = np.where(np.abs(numbers) < FIRST_MILLISECONDS, SECOND, SECOND // 1_000)
    return _to_micros(numbers.clip(-LATEST / unit, LATEST / unit), unit)


def _from_texts(texts: Sequence[str], zone: tzinfo) -> Ints:
    if len(texts) >= _FEWEST_FOR_ARROW:
        with suppress(ValueError):
            return _from_usual_texts(texts, zone)
    try:
        moments = list(map(datetime.fromisoformat, texts))
    except ValueError:
        raise RefusedError(Reason.BAD_TIME, "`time` is text, but not ISO 8601") from None
    if not all(map(attrgetter("tzinfo"), moments)):
        moments = [each if each.tzinfo else each.replace(tzinfo=zone) for each in moments]
    seconds = np.fromiter(map(datetime.timestamp, moments), np.float64, len(moments))
    if seconds.max() < _LAST_EXACT_SECOND:
        return _to_micros(seconds, SECOND)
    return np.array(list(map(to_micros, moments)), np.int64)


def _from_usual_texts(texts: Sequence[str], zone: tzinfo) -> Ints:
    """Arrow is several times as fast, but knows only the usual spellings."""
    import pyarrow as pa

    # `pa.array` would import pandas. Only ASCII can be read, so lengths in characters will do.
    ends = np.frombuffer(b"\0" + bytes(map(len, texts)), np.uint8).cumsum(dtype=np.int64)
    buffers = pa.py_buffer(ends), pa.py_buffer("".join(texts).encode("ascii"))
    has_offset = datetime.fromisoformat(texts[0]).tzinfo is not None
    kind = pa.timestamp("us", "UTC" if has_offset else None)
    moments = pa.LargeStringArray.from_buffers(len(texts), *buffers).cast(kind)
    micros = np.asarray(np.from_dlpack(moments.view(pa.int64())), np.int64)
    return micros - (0 if has_offset else _steady_offset(micros, zone))


def _steady_offset(walls: Ints, zone: tzinfo) -> int:
    """The zone's offset, if it is plain that its clocks did not change among these times."""
    first, last = int(walls.min()), int(walls.max())
    if first >= EARLIEST and last - first <= DAY * len(walls) / 10:
        days = (to_datetime(wall).replace(tzinfo=zone) for wall in [*range(first, last, DAY), last])
        if len(offsets := {day.utcoffset() for day in days}) == 1:
            return (offsets.pop() or timedelta()) // timedelta(microseconds=1)
    raise ValueError("each time needs its own offset")


def _to_micros(numbers: Floats, unit: Ints | int) -> Ints:
    whole = np.floor(numbers)
    micros: Ints = whole.astype(np.int64) * unit
    return micros + np.rint((numbers - whole) * unit).astype(np.int64)
