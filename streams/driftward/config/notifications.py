"""Webhooks, and which alarms each one hears of."""

from typing import Annotated, TypeVar

from msgspec import Meta

from driftward.config.common import Duration
from driftward.config.endpoints import Endpoint
from driftward.records.alarms import AlarmEvent, AlarmKind, Severity

T = TypeVar("T")
Some = Annotated[tuple[T, ...], Meta(min_length=1)]
Variable = Annotated[str, Meta(pattern=r"^DRIFTWARD_[A-Z0-9_]+$")]


class Webhook(Endpoint, frozen=True, kw_only=True):
    """Without `monitors` or `kinds`, it hears of all of them."""

    monitors: Some[str] | None = None
    kinds: Some[AlarmKind] | None = None
    severities: Some[Severity] = ("warning", "critical")
    secret_variable: Variable = "DRIFTWARD_WEBHOOK_SECRET"
    timeout: Annotated[float, Meta(gt=0, le=60)] = 10  # seconds, for one attempt
    retry_for: Duration = "3d"

    def wants(self, message: AlarmEvent) -> bool:
        return (
            message.severity in self.severities
            and (self.kinds is None or message.kind in self.kinds)
            and (self.monitors is None or message.monitor in self.monitors)
        )
