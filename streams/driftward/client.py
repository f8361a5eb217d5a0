"""For Python programs: send events and labels, and subscribe to alarms.

Both take the broker, topics and credentials from the same places as the commands do.
"""

from collections.abc import Generator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeAlias

import msgspec

from driftward.config.loading import load_config
from driftward.errors import InputError
from driftward.kafka.outbox import Outbox
from driftward.kafka.producer import Publisher
from driftward.kafka.screening import Screen
from driftward.kafka.subscribing import alarm_messages
from driftward.records.alarms import AlarmEvent

__all__ = ["AlarmEvent", "Producer", "subscribe"]

Time: TypeAlias = datetime | str | float
Values: TypeAlias = Mapping[str, float | str | None]


class Producer:
    """Each call checks its event at once, and raises `InputError` if the worker would reject it.

    Leaving the `with` block, or `flush`, waits until Kafka has acknowledged every event.
    """

    def __init__(self, broker: str | None = None, *, config: str | Path | None = None) -> None:
        settings = load_config(config, broker=broker)
        self._screen = Screen(settings)
        # A request to the broker costs as much as dozens of messages.
        self._publisher = Publisher(settings, linger_ms=50)
        self._outbox = Outbox(self._screen, self._publisher.delivery())
        self._is_closed = False

    def send_reading(
        self,
        device_id: str,
        values: Values,
        *,
        time: Time | None = None,
        cohort: Mapping[str, str] | None = None,
        score: float | None = None,
        flagged: bool | None = None,
        event_id: str | None = None,
        monitor: str = "wearable",
    ) -> None:
        """`time` is now by default. A NaN among the values is sent as a missing one."""
        payload = _encode(
            time,
            device_id=device_id,
            values=values,
            cohort=cohort,
            score=score,
            flagged=flagged,
            id=event_id,
        )
        self._send(monitor, payload)

    def send_scan(
        self,
        clinic_id: str,
        scan_id: str,
        *,
        time: Time | None = None,
        score: float | None = None,
        referred: bool | None = None,
        values: Values | None = None,
        embedding: Sequence[float] | None = None,
        subject_id: str | None = None,
        model_version: str | None = None,
        cohort: Mapping[str, str] | None = None,
        monitor: str = "scan",
    ) -> None:
        payload = _encode(
            time,
            clinic_id=clinic_id,
            scan_id=scan_id,
            score=score,
            referred=referred,
            values=values,
            embedding=embedding,
            subject_id=subject_id,
            model_version=model_version,
            cohort=cohort,
        )
        self._send(monitor, payload)

    def label_scan(
        self, clinic_id: str, scan_id: str, label: int, *, time: Time | None = None
    ) -> None:
        """`time` is when the truth became known."""
        payload = _encode(time, clinic_id=clinic_id, scan_id=scan_id, label=label)
        self._send(None, payload)

    def label_reading(
        self, device_id: str, event_id: str, label: int, *, time: Time | None = None
    ) -> None:
        payload = _encode(time, device_id=device_id, id=event_id, label=label)
        self._send(None, payload)

    def flush(self) -> None:
        self._outbox.flush()

    def close(self) -> None:
        self._is_closed = True
        with self._publisher:
            self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, monitor: str | None, payload: bytes) -> None:
        if self._is_closed:
            raise InputError("The event was not sent: the producer is closed.")
        if refusal := self._screen.refusal_of(monitor, payload):
            raise InputError(f"The event was not sent: {refusal.detail}.")
        self._outbox.add(monitor, payload)


def subscribe(
    broker: str | None = None,
    *,
    config: str | Path | None = None,
    group: str | None = None,
    idle_seconds: float | None = None,
) -> Generator[AlarmEvent, None, None]:
    """Each alarm message once, from the topic's start or from where `group` left off.

    It waits for more for ever, or until none has come for `idle_seconds`.
    """
    settings = load_config(config, broker=broker)
    return alarm_messages(settings, group=group, idle_seconds=idle_seconds)


def _encode(time: Time | None, **fields: object) -> bytes:
    given = {name: value for name, value in fields.items() if value is not None}
    return _encoder.encode({"time": datetime.now(UTC) if time is None else time, **given})


def _plain(value: Any) -> object:
    """NumPy's and pandas' own types, and any mapping."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"The event was not sent: JSON cannot hold a {type(value).__name__}.")


_encoder = msgspec.json.Encoder(enc_hook=_plain)
