"""Which judges sit for each kind of monitor."""

from driftward.config.wearable import WearableSettings
from driftward.monitors.distribution import DistributionJudge
from driftward.monitors.judge import Judges, Monitor
from driftward.monitors.model.judge import ModelJudge
from driftward.monitors.scan.judges import scan_judges
from driftward.monitors.wearable.judge import WearableJudge


def judges_for(monitor: Monitor) -> Judges:
    """Does once what all of a monitor's sources share, and gives the maker of each one's judges."""
    settings = monitor.settings
    if not isinstance(settings, WearableSettings):
        return scan_judges(monitor)
    if monitor.reference or not settings.learns_by_day:
        return lambda source: [
            DistributionJudge(source, settings, numbers_too=True),
            ModelJudge(source, settings),
        ]
    return lambda source: [
        WearableJudge(source, settings),
        DistributionJudge(source, settings, numbers_too=False),
        ModelJudge(source, settings),
    ]
