"""The settings that each monitor last ran with, and the changes that its windows cannot survive."""

from typing import Any

import msgspec
import sqlalchemy as sa

from driftward.config.deployment import AnyMonitorSettings
from driftward.errors import StateError
from driftward.records.pipeline import MonitorRow, StatePart
from driftward.store import rows


def register(connection: sa.Connection, name: str, settings: AnyMonitorSettings) -> None:
    """Store a monitor's settings. Refuses those that do not fit the state that it already has."""
    stored = stored_settings(connection).get(name)
    has_state = connection.execute(rows.select(StatePart, monitor=name).limit(1)).first()
    if stored and has_state:
        was, now = _shape(stored), _shape(settings)
        if changed := [f"{k} was {was[k]}, is {now[k]}" for k in now if was[k] != now[k]]:
            raise StateError(
                f"Monitor {name!r} has stored windows that its new settings do not fit: "
                f"{'; '.join(changed)}. Restore the settings (--preset changes the pane), use "
                f"another database or monitor name, or run `driftward reset --monitor {name}`."
            )
    rows.write(connection, [MonitorRow(name, settings.kind, msgspec.to_builtins(settings))])


def stored_settings(connection: sa.Connection) -> dict[str, AnyMonitorSettings]:
    return {
        row.monitor: msgspec.convert(row.settings, AnyMonitorSettings)
        for row in rows.fetch(connection, MonitorRow)
    }


def _shape(settings: AnyMonitorSettings) -> dict[str, Any]:
    return {
        "kind": settings.kind,
        "timezone": settings.timezone,
        "pane": settings.windows.pane,
        "the reference": "a file" if settings.reference else "learned",
    }
