"""Which judges sit for each kind of monitor."""

from driftward.config.scan import ScanSettings
from driftward.monitors.distribution import DistributionJudge
from driftward.monitors.judge import Judges, Monitor
from driftward.monitors.model.judge import ModelJudge
from driftward.monitors.scan.golden import models_of, prepare_versions
from driftward.monitors.scan.judge import ScanJudge
from driftward.monitors.wearable.judge import WearableJudge


def judges_for(monitor: Monitor) -> Judges:
    """Does once what all of a monitor's sources share, and gives the maker of each one's judges."""
    settings = monitor.settings
    if isinstance(settings, ScanSettings):
        return _scan_judges(monitor, settings)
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


def _scan_judges(monitor: Monitor, settings: ScanSettings) -> Judges:
    goldens = monitor.goldens
    if monitor.reference and not goldens:
        goldens = prepare_versions(next(iter(settings.all_models)), monitor.reference, settings)
    models = models_of(settings, goldens)
    return lambda source: [ScanJudge(source, settings, models)]
