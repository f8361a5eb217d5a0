"""The judges of a scan monitor's sources."""

from driftward.config.scan import ScanSettings
from driftward.monitors.judge import Judges, Monitor
from driftward.monitors.scan.golden import models_of, prepare_versions
from driftward.monitors.scan.judge import ScanJudge


def scan_judges(monitor: Monitor) -> Judges:
    settings, goldens = monitor.settings, monitor.goldens
    assert isinstance(settings, ScanSettings)
    if monitor.reference and not goldens:
        version = next(iter(settings.all_models))
        goldens = prepare_versions(version, monitor.reference, settings)
    models = models_of(settings, goldens)
    return lambda source: [ScanJudge(source, settings, models)]
