"""Settings that both kinds of monitor have."""

from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta

from driftward.records.base import Kind as Kind
from driftward.times import DAY, HOUR, MINUTE, SECOND, WEEK

Positive = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Chance = Annotated[float, Meta(gt=0, lt=1)]
Duration = Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,4}[smhdw]$")]

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": WEEK}


def micros(duration: Duration) -> int:
    return int(duration[:-1]) * _UNITS[duration[-1]]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the TOML file."""


class WindowSettings(Section, frozen=True):
    """`pane` is a duration or a count of events. The three windows are counted in panes."""

    pane: Duration | Annotated[int, Meta(ge=5)] = "1d"
    warmup: Positive = 7
    reference: Positive = 28
    current: Positive = 3

    def __post_init__(self) -> None:
        if self.warmup > self.reference:
            raise ValueError("`warmup` cannot be longer than `reference`")


class MonitorSettings(Section, frozen=True, kw_only=True, tag_field="kind"):
    topic: str | None = None
    reference: str | None = None
    timezone: str = "UTC"
    lateness: Duration = "4d"
    silent_after: Duration | None = None  # by default 2d for a device, and 10d for a clinic
    fields: dict[str, str] = {}
    covariates: tuple[str, ...] = ("device_age_days", "wear_hours", "ambient_temperature")

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f"unknown time zone {self.timezone!r}: use a name such as 'Europe/London'"
            ) from None
