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

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = self.windows
        if self.learns_by_day and (sizes.warmup > 28 or sizes.reference > 56):
            raise ValueError("a device's `warmup` is at most 28 days, and its `reference` 56")

    @property
    def learns_by_day(self) -> bool:
        """Each device is set against its own earlier days, and not against a file or a count."""
        return self.windows.pane == "1d" and self.reference is None
