"""All that the judge remembers of a device's past days."""

from collections.abc import Iterator

import msgspec

from driftward.config.wearable import WearableSettings
from driftward.monitors.roles import is_judged
from driftward.monitors.wearable.activity import Activity
from driftward.monitors.wearable.gaps import Gaps
from driftward.monitors.wearable.series import Series
from driftward.monitors.wearable.track import Track


class History(msgspec.Struct, array_like=True):
    """Each part is by feature name."""

    tracks: dict[str, Track] = {}
    activities: dict[str, Activity] = {}
    covariates: dict[str, Series] = {}
    gaps: dict[str, Gaps] = {}
    last_day: int = 0

    def forget_other_roles(self, settings: WearableSettings) -> bool:
        """Follow a change of configuration. Returns whether any feature's role has changed."""
        moved = (
            {name for name in self.tracks if not is_judged(name, settings)}
            | self.activities.keys() - settings.context
            | self.covariates.keys() - settings.covariates
        )
        for name in moved:
            for role in self.tracks, self.activities, self.covariates, self.gaps:
                role.pop(name, None)
        return bool(moved)

    def judged_series(self) -> Iterator[Series]:
        yield from (gaps.share for gaps in self.gaps.values())
        for track in self.tracks.values():
            yield from (track.level, track.spread)

    def held_by(self, rule: str) -> list[Series]:
        """The series that this rule's alarm keeps out of their baselines."""
        return [each for each in self.judged_series() if each.hold and each.hold.rule == rule]
