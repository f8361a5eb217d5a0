"""Events that come one at a time, held for a moment so that each source's share a message."""

import threading
from collections import defaultdict

from driftward.kafka.producer import Delivery
from driftward.kafka.screening import Screen

_SECONDS_HELD = 0.05


class Outbox:
    """A timer posts what is waiting. Its failure is raised by the next `add` or `flush`."""

    def __init__(self, screen: Screen, delivery: Delivery) -> None:
        self._screen, self._delivery = screen, delivery
        self._lock = threading.Lock()  # It also holds the sender back while Kafka is slow.
        self._waiting: dict[str | None, list[bytes]] = defaultdict(list)
        self._failure: Exception | None = None

    def add(self, monitor: str | None, payload: bytes) -> None:
        """A sound event of this monitor or, with none, a sound label."""
        with self._lock:
            self._raise_failure()
            if not self._waiting:
                threading.Timer(_SECONDS_HELD, self._post).start()
            self._waiting[monitor].append(payload)

    def flush(self) -> None:
        self._post()
        with self._lock:
            self._raise_failure()
            self._delivery.wait()

    def _post(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, defaultdict(list)
            try:
                for monitor, payloads in waiting.items():
                    self._delivery.send(self._screen.of(monitor, payloads).messages)
            except Exception as error:
                self._failure = error

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise failure
