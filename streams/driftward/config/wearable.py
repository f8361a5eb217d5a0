"""Settings of a wearable monitor."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from driftward.config.common import Kind, MonitorSettings, WindowSettings
from driftward.config.fleet import CohortSettings


class WearableSettings(MonitorSettings, frozen=True, kw_only=True, tag="wearable"):
    """`alert_budget` is the false alarms allowed for each device-year, over all its features.

    `min_effect` gives, by feature and in its units, the smallest change that is worth a warning.
    """

    kind: ClassVar[Kind] = "wearable"

    windows: WindowSettings = WindowSettings()
    context: tuple[str, ...] = ("steps", "activity")
    alert_budget: Annotated[float, Meta(ge=0.001, le=52)] = 2.0
    min_effect: dict[str, Annotated[float, Meta(gt=0, le=1e100)]] = field(default_factory=dict)
    cohorts: CohortSettings = CohortSettings()
