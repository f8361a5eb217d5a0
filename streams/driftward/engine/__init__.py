"""The engine: events in, changes out. It does no I/O and reads no clock."""

from driftward.engine.changes import Changes
from driftward.engine.core import Engine
from driftward.engine.watch import Outcome

__all__ = ["Changes", "Engine", "Outcome"]
