"""A message's `time` as event time."""

from array import array
from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np

from driftward.arrays import Ints
from driftward.events.refusals import Reason, RefusedError
from driftward.times import SECOND, to_micros

FIRST_MILLISECONDS = 1e11  # As seconds this is the year 5138; as milliseconds, 1973.
EARLIEST = to_micros(datetime.fromisoformat("1900-01-01T00:00Z"))
LATEST = to_micros(datetime.fromisoformat("9000-01-01T00:00Z"))


def event_times(times: Sequence[str | float], zone: tzinfo) -> Ints:
    """A time without an offset is in `zone`."""
    try:
        micros = _from_epoch(np.frombuffer(array("d", times)))  # type: ignore[type-var]
    except TypeError:
        micros = np.array([_from_either(time, zone) for time in times], np.int64)
    if len(micros) and not EARLIEST <= micros.min() <= micros.max() < LATEST:
        raise RefusedError(Reason.BAD_TIME, "`time` is not between the years 1900 and 9000")
    return micros


def _from_epoch(numbers: np.typing.NDArray[np.float64]) -> Ints:
    unit = np.where(np.abs(numbers) < FIRST_MILLISECONDS, SECOND, SECOND // 1_000)
    numbers = numbers.clip(-LATEST / unit, LATEST / unit)
    whole = np.floor(numbers)
    micros: Ints = whole.astype(np.int64) * unit + np.rint((numbers - whole) * unit).astype(
        np.int64
    )
    return micros


def _from_either(time: str | float, zone: tzinfo) -> int:
    if not isinstance(time, str):
        return int(_from_epoch(np.array([time], np.float64))[0])
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        raise RefusedError(Reason.BAD_TIME, "`time` is text, but not ISO 8601") from None
    return to_micros(moment if moment.tzinfo else moment.replace(tzinfo=zone))
