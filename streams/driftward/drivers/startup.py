"""A monitor, made ready to run against a database."""

import hashlib
from dataclasses import replace
from functools import cache

from driftward.config.deployment import AnyMonitorSettings
from driftward.config.scan import ScanSettings
from driftward.events.reference import Reference
from driftward.files.options import ReadOptions
from driftward.monitors.judge import Monitor
from driftward.monitors.scan.golden import prepare_goldens
from driftward.packing import pack
from driftward.store.database import Database, hold_lock
from driftward.store.monitors import register
from driftward.store.references import share


def start_monitor(
    database: Database, name: str, settings: AnyMonitorSettings, options: ReadOptions | None = None
) -> Monitor:
    """Read its reference files, and check its settings against what is stored."""

    @cache
    def read(path: str) -> Reference:
        from driftward.files.reference import read_reference

        reference = read_reference(path, settings, options)
        content = pack((reference.rows.names, reference.rows.values))
        reference.digest = hashlib.sha256(content).hexdigest()
        return reference

    path, goldens = settings.reference, {}
    if isinstance(settings, ScanSettings):
        path = next(filter(None, (model.reference for model in settings.all_models.values())), None)
        goldens = prepare_goldens(settings, read)
    return share_monitor(database, Monitor(name, settings, read(path) if path else None, goldens))


def share_monitor(database: Database, monitor: Monitor) -> Monitor:
    """Store its settings and golden sets, and take those that every worker uses."""
    with database.write() as connection:
        hold_lock(connection, "monitors")
        register(connection, monitor.name, monitor.settings)
        return replace(monitor, goldens=share(connection, monitor.name, dict(monitor.goldens)))
