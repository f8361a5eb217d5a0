"""The whole configuration: where the services are, and which monitors run."""

from typing import Annotated, TypeAlias, TypeVar

import msgspec
from msgspec import Meta

from driftward.config.common import Section
from driftward.config.kafka import KafkaSettings
from driftward.config.narrative import NarrativeSettings
from driftward.config.notifications import Webhook
from driftward.config.retention import Retention
from driftward.config.scan import ScanSettings
from driftward.config.wearable import WearableSettings
from driftward.errors import InputError

AnyMonitorSettings: TypeAlias = WearableSettings | ScanSettings
Settings = TypeVar("Settings", WearableSettings, ScanSettings)
Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")]


def _default_monitors() -> dict[str, AnyMonitorSettings]:
    return {"wearable": WearableSettings(), "scan": ScanSettings()}


class Config(Section, frozen=True):
    broker: str = "localhost:9092"
    db: str = "driftward.db"
    topic_prefix: Name = "driftward"
    kafka: KafkaSettings = KafkaSettings()
    monitors: Annotated[dict[Name, AnyMonitorSettings], Meta(min_length=1)] = msgspec.field(
        default_factory=_default_monitors
    )
    webhooks: dict[Name, Webhook] = msgspec.field(default_factory=dict)
    narrative: NarrativeSettings | None = None
    retention: Retention = Retention()

    def __post_init__(self) -> None:
        topics = [self.labels_topic, self.alarms_topic, self.rejects_topic]
        for topic in map(self.topic_of, self.monitors):
            if topic in topics:
                raise ValueError(f"topic {topic!r} is used twice: give each monitor its own")
            topics.append(topic)
        for name, webhook in self.webhooks.items():
            if unknown := set(webhook.monitors or ()) - self.monitors.keys():
                raise ValueError(f"webhook {name!r} names an unknown monitor, {min(unknown)!r}")

    def monitors_of(self, kind: type[Settings], named: str | None) -> dict[str, Settings]:
        """Those of this kind, in their order, or only the one that is named."""
        fitting = {name: each for name, each in self.monitors.items() if isinstance(each, kind)}
        if named is not None and named not in fitting:
            others = f"; there are: {', '.join(fitting)}" if fitting else ""
            raise InputError(f"There is no {kind.kind} monitor {named!r}{others}.")
        return {name: each for name, each in fitting.items() if named in (None, name)}

    def topic_of(self, monitor: str) -> str:
        return self.monitors[monitor].topic or f"{self.topic_prefix}.{monitor}"

    @property
    def labels_topic(self) -> str:
        return f"{self.topic_prefix}.labels"

    @property
    def alarms_topic(self) -> str:
        return f"{self.topic_prefix}.alarms"

    @property
    def rejects_topic(self) -> str:
        return f"{self.topic_prefix}.rejects"

    @property
    def consumer_group(self) -> str:
        return f"{self.topic_prefix}-worker"
