"""Liveness and readiness, and the small server that gives them with the metrics."""

import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from driftward.errors import InputError
from driftward.worker import metrics
from driftward.worker.batches import Partition

log = logging.getLogger(__name__)

DEFAULT_PORT = 9464
SECONDS_UNTIL_STALLED = 120


class Health:
    """A worker that waits out an outage is alive, since a restart would not help it."""

    def __init__(self) -> None:
        self.in_group = False
        self._outages: dict[str, str] = {}
        self._observed = time.monotonic()
        self._stuck_since: dict[Partition, float] = {}
        metrics.ready.set_function(lambda: float(self.why_unready is None))

    def observe(self, stuck: set[Partition]) -> None:
        """These partitions have messages to store, and have not moved since the last call."""
        now = time.monotonic()
        self._stuck_since = {each: self._stuck_since.get(each, now) for each in stuck}
        if self.in_group:
            self._observed = now

    def failed(self, part: str, error: Exception) -> None:
        if part not in self._outages:
            log.warning("%s. Retrying.", str(error).rstrip("."))
        self._outages[part] = str(error)
        self._observed, self._stuck_since = time.monotonic(), {}

    def works(self, part: str) -> None:
        if self._outages.pop(part, None):
            log.info("The %s works again.", part)

    @property
    def why_stalled(self) -> str | None:
        idle = time.monotonic() - min([self._observed, *self._stuck_since.values()])
        return f"no progress for {idle:.0f} s" if idle > SECONDS_UNTIL_STALLED else None

    @property
    def why_unready(self) -> str | None:
        if failing := list(self._outages):
            return f"failing: {', '.join(failing)}"
        return self.why_stalled if self.in_group else "joining its group"


def serve_health(health: Health, host: str, port: int | None) -> int:
    """On a thread of its own. Without a port, the usual one, or any if that is taken."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            faults = {"/healthz": health.why_stalled, "/readyz": health.why_unready}
            if self.path == "/metrics":
                self._answer(200, generate_latest(), CONTENT_TYPE_LATEST)
            elif self.path in faults:
                fault = faults[self.path]
                self._answer(503 if fault else 200, f"{fault or 'ok'}\n".encode(), "text/plain")
            else:
                self.send_error(404)

        def _answer(self, status: int, body: bytes, content_type: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Probes would drown the log."""

    try:
        server = ThreadingHTTPServer((host, DEFAULT_PORT if port is None else port), Handler)
    except OSError as error:
        if port is None:
            return serve_health(health, host, 0)
        raise InputError(f"Cannot serve metrics on {host}:{port}: {error.strerror}.") from None
    threading.Thread(target=server.serve_forever, name="health", daemon=True).start()
    return server.server_port
