"""A message's `time` as event time."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from operator import attrgetter
from typing import Any

import numpy as np

from driftward.arrays import Floats, Ints, only_numbers
from driftward.events.refusals import Reason, RefusedError
from driftward.times import SECOND, to_micros

FIRST_MILLISECONDS = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.
EARLIEST = to_micros(datetime.fromisoformat("1900-01-01T00:00Z"))
LATEST = to_micros(datetime.fromisoformat("9000-01-01T00:00Z"))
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


def _from_epoch(numbers: Floats) -> Ints:
    unit = np.where(np.abs(numbers) < FIRST_MILLISECONDS, SECOND, SECOND // 1_000)
    return _to_micros(numbers.clip(-LATEST / unit, LATEST / unit), unit)


def _from_texts(texts: Sequence[str], zone: tzinfo) -> Ints:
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


def _to_micros(numbers: Floats, unit: Ints | int) -> Ints:
    whole = np.floor(numbers)
    micros: Ints = whole.astype(np.int64) * unit
    return micros + np.rint((numbers - whole) * unit).astype(np.int64)
