"""What a worker does beside the pipeline. Each job has its own thread, so none delays another."""

import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from driftward.config.deployment import Config
from driftward.drivers.fleet import FleetKeeper
from driftward.drivers.progress import warmup_lines
from driftward.drivers.silence import listen
from driftward.errors import DriftwardError, UnreachableError, UnstorableError
from driftward.notifications.courier import Courier
from driftward.store.database import Database
from driftward.store.retention import apply_retention
from driftward.store.reviews import wake_snoozed
from driftward.store.status import monitor_statuses
from driftward.worker.health import Health
from driftward.worker.logs import log_fault

log = logging.getLogger(__name__)


@dataclass
class Job:
    name: str
    seconds_between: float
    work: Callable[[], object]
    wake: threading.Event = field(default_factory=threading.Event)

    def start(self, health: Health) -> None:
        threading.Thread(target=self._repeat, args=(health,), name=self.name, daemon=True).start()

    def _repeat(self, health: Health) -> None:
        while True:
            self.wake.wait(self.seconds_between)
            self.wake.clear()
            try:
                self.work()
            except (UnreachableError, UnstorableError) as error:
                health.failed(self.name, error)
            except Exception as error:
                log_fault(f"The {self.name} failed", error)
                health.failed(self.name, DriftwardError(f"The {self.name} does not work"))
            else:
                health.works(self.name)


def database_jobs(database: Database, config: Config) -> Iterator[Job]:
    """Every worker runs these. One that must run once for the fleet takes a lock of its own."""
    yield Job("warm-up log", 5, _warmup_logger(database))
    yield Job("snooze timer", 1, lambda: wake_snoozed(database))
    for name, webhook in config.webhooks.items():
        yield Job(f"webhook {name}", 0.5, Courier(database, name, webhook).deliver_due)
    if keep := config.retention.period:
        retention = Job("retention", 3_600, lambda: apply_retention(database, keep))
        retention.wake.set()  # A worker that is restarted often must prune too.
        yield retention
    yield Job("fleet job", 3, FleetKeeper(database, config))
    yield Job("silence job", 5, lambda: listen(database, config))


def _warmup_logger(database: Database) -> Callable[[], None]:
    logged: dict[str, object] = {}

    def log_changes() -> None:
        with database.read() as connection:
            statuses = monitor_statuses(connection)
        for status in statuses:
            progress = [source.warmup_done for source in status.nearest_to_ready[:1]]
            if progress != logged.get(status.monitor, []):
                logged[status.monitor] = progress
                # No ids: a log is beyond the reach of `erase`.
                for line in warmup_lines(status, name_sources=False) if progress else ():
                    log.info("%s", line)
                if not progress and status.sources:
                    log.info("%s: every source has warmed up, and is judged", status.monitor)

    return log_changes
