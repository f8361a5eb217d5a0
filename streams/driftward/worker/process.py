"""A worker's life, from its first connection to its exit."""

import asyncio
import gc
import logging
import signal
import threading
import time
from contextlib import suppress
from typing import Any

from driftward.config.deployment import Config
from driftward.errors import DriftwardError, StateError, UnreachableError
from driftward.kafka.topics import admin_client, ensure_topics, input_topics
from driftward.monitors.judge import Monitor
from driftward.store.database import Database, open_database
from driftward.worker.app import add_agents, build_app
from driftward.worker.health import Health, serve_health
from driftward.worker.jobs import Job, database_jobs
from driftward.worker.pipeline import Pipeline
from driftward.worker.publishing import Publisher
from driftward.worker.rehearsal import rehearse
from driftward.worker.rounds import Rounds
from driftward.worker.setup import start_monitors, survey_topics

log = logging.getLogger(__name__)

_SECONDS_TO_LEAVE = 3


def run_worker(config: Config, metrics_host: str, metrics_port: int | None) -> None:
    """Until SIGTERM or Ctrl-C. The caller must end the process, since Faust's threads may hang."""
    database = open_database(config.db, create=True)
    ensure_topics(config)
    database.limit_idle_transactions(max(2 * config.kafka.session_timeout, 10))
    with admin_client(config) as admin:
        health = Health()
        monitors = _wait_until_set_up(database, config, admin, health)
        worker = _Worker(config, database, admin, monitors, health)
        port = serve_health(health, metrics_host, metrics_port)
        log.info("Reading %s from %s.", ", ".join(input_topics(config)), config.broker)
        log.info("Writing to %s; alarms go to %s.", database.name, config.alarms_topic)
        log.info("Metrics and health checks are at http://%s:%d/metrics.", metrics_host, port)
        # Waiting messages are many and form no cycles, so collecting often only costs time.
        gc.freeze()
        gc.set_threshold(100_000, 20, 100)
        asyncio.new_event_loop().run_until_complete(worker.run())


def _wait_until_set_up(
    database: Database, config: Config, admin: Any, health: Health
) -> list[Monitor]:
    """Both services have answered once, so a failure now is an outage and not a wrong address."""
    while True:
        try:
            survey_topics(database, config, admin)
            monitors = start_monitors(database, config)
        except UnreachableError as error:
            health.failed("set-up", error)
            time.sleep(1)
        else:
            health.works("set-up")
            return monitors


class _Worker:
    def __init__(
        self,
        config: Config,
        database: Database,
        admin: Any,
        monitors: list[Monitor],
        health: Health,
    ) -> None:
        self._config, self._database, self._admin = config, database, admin
        self._monitors, self._health = monitors, health
        publisher = Publisher(config)
        self._outbox = Job("outbox", 0.5, lambda: publisher.publish_alarms(database))
        self._survey = Job("broker check", 3, self._check_topics)
        self._pipeline = Pipeline(
            config, database, self._monitors, publisher, self._outbox.wake.set
        )
        self._stopping = asyncio.Event()
        self._fatal: DriftwardError | None = None

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        for ending in signal.SIGTERM, signal.SIGINT:
            self._loop.add_signal_handler(ending, self._stopping.set)
        threading.Thread(target=rehearse, args=(self._monitors,), daemon=True).start()
        app = build_app(self._config)
        rounds = Rounds(self._config, self._pipeline, app.consumer, self._health)
        app.consumer.on_out_of_range(self._survey.wake.set)
        add_agents(app, self._config, rounds.take)

        async def on_assigned(*_: object, **__: object) -> None:
            assigned = {(topic, number) for topic, number in app.consumer.assignment()}
            await rounds.assigned(assigned)
            log.info("Ready, with %d partition(s).", len(assigned))

        async def on_revoked(*_: object, **__: object) -> None:
            await rounds.checkpoint()

        app.on_rebalance_complete.connect(on_assigned)
        app.on_partitions_revoked.connect(on_revoked)
        for job in self._outbox, self._survey, *database_jobs(self._database, self._config):
            job.start(self._health)

        async def run_faust() -> None:
            await app.start()
            await app.wait_until_stopped()

        tasks = map(asyncio.ensure_future, (run_faust(), rounds.forever(), self._stopping.wait()))
        ended, _ = await asyncio.wait(list(tasks), return_when=asyncio.FIRST_COMPLETED)
        if self._stopping.is_set() and not self._fatal:
            await rounds.checkpoint()
            with suppress(UnreachableError):
                self._outbox.work()
        await asyncio.wait([asyncio.ensure_future(app.stop())], timeout=_SECONDS_TO_LEAVE)
        for task in ended:
            task.result()
        if self._fatal or not self._stopping.is_set():
            raise self._fatal or UnreachableError(f"The consumer stopped: {app.crash_reason!r}")
        log.info("Stopped.")

    def _check_topics(self) -> None:
        try:
            partitions = survey_topics(self._database, self._config, self._admin)
        except StateError as error:
            self._fatal = error
            self._loop.call_soon_threadsafe(self._stopping.set)
            return
        # The broker's own word on each end shows a consumer that has stalled without an error.
        for facts in partitions:
            if shard := self._pipeline.shards.get(facts[:2]):
                shard.end = max(shard.end, facts.end_offset)
