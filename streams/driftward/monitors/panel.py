"""Which judges sit for each kind of monitor."""

from driftward.config.wearable import WearableSettings
from driftward.monitors.distribution import DistributionJudge
from driftward.monitors.judge import Judges, Monitor
from driftward.monitors.scan.judges import scan_judges
from driftward.monitors.wearable.judge import WearableJudge


def judges_for(monitor: Monitor) -> Judges:
    """Does once what all of a monitor's sources share, and gives the maker of each one's judges."""
    settings = monitor.settings
    if not isinstance(settings, WearableSettings):
        return scan_judges(monitor)
    if monitor.reference or settings.windows.pane != "1d":
        return lambda source: [DistributionJudge(source, settings, numbers_too=True)]
    return lambda source: [
        WearableJudge(source, settings),
        DistributionJudge(source, settings, numbers_too=False),
    ]
