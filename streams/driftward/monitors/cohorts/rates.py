"""Each cohort's weekly rates of drift, alarms and faulty data."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from driftward.records.cohorts import WeeklyCohort, source_of
from driftward.stats.intervals import wilson

# With more small values than this a field is an identifier, and they are not worth a row each.
_MOST_SUPPRESSED_VALUES = 50


class DeviceWeek(NamedTuple):
    """What the verdicts on a device's features come to in one week."""

    cohort: dict[str, str]
    judged: bool
    drifted: bool
    faulty: bool


def weekly_rates(
    monitor: str,
    week: date,
    devices: Mapping[str, DeviceWeek],
    alarmed: Collection[str],
    min_devices: int,
) -> Iterator[WeeklyCohort]:
    """A device without a verdict counts nowhere, so a young cohort cannot look healthy."""
    judged: dict[tuple[str, str], list[str]] = defaultdict(list)
    for source_id, device in devices.items():
        for pair in device.cohort.items():
            judged[pair] += [source_id] if device.judged else []
    small = Counter(field for (field, _), own in judged.items() if len(own) < min_devices)
    for (field, value), own in sorted(judged.items()):
        identity = week, monitor, source_of({field: value}), field, value
        if len(own) >= min_devices:
            yield WeeklyCohort(
                *identity,
                False,
                len(own),
                *_rate([devices[each].drifted for each in own]),
                *_rate([each in alarmed for each in own]),
                *_rate([devices[each].faulty for each in own]),
            )
        elif small[field] <= _MOST_SUPPRESSED_VALUES:
            yield WeeklyCohort(*identity, suppressed=True)


def _rate(marks: list[bool]) -> tuple[Any, ...]:
    return sum(marks), *wilson(sum(marks) / len(marks), len(marks), 0.95)
