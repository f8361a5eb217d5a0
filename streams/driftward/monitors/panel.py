"""Which judges sit for each kind of monitor."""

from driftward.config.wearable import WearableSettings
from driftward.monitors.distribution import DistributionJudge
from driftward.monitors.judge import Judges, Monitor


def judges_for(monitor: Monitor) -> Judges:
    """Does once what all of a monitor's sources share, and gives the maker of each one's judges."""
    settings = monitor.settings
    if isinstance(settings, WearableSettings):
        return lambda source: [DistributionJudge(source, settings, numbers_too=True)]
    return lambda source: []
