"""Real worker processes on a broker and a database, and what they leave in both."""

import json
import os
import sys
from pathlib import Path

import httpx
import sqlalchemy

from driftward.config.loading import load_config
from infra.servers.server import HOST, free_port
from tests.support.load import Sender
from tests.support.processes import Process, wait_for
from tests.support.servers import unique_name
from tests.support.topics import Topics

DRIFTWARD = Path(sys.executable).with_name("driftward")

RESULT_TABLES = (
    "weekly_drift",
    "weekly_performance",
    "weekly_evidence_internal",
    "daily_levels",
    "drift_scores",
    "labels",
    "alarm_events",
    "alarms",
    "baselines",
    "scans",
    "sources",
)


def query(db, sql):
    """The rows, as dicts, from what `--db` would name."""
    is_url = "://" in db
    url = db.replace("postgresql:", "postgresql+psycopg:") if is_url else f"sqlite:///{db}"
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        return [dict(row) for row in connection.execute(sqlalchemy.text(sql)).mappings()]


def dump_tables(db, tables=RESULT_TABLES):
    """Each table's rows in a fixed order, to compare with another run's."""
    return {table: sorted(query(db, f"SELECT * FROM {table}"), key=repr) for table in tables}


class Worker(Process):
    def __init__(self, command, log_file, env):
        self._port = free_port()
        super().__init__([*command, "--metrics-port", str(self._port)], log_file, env)

    def get(self, path):
        return httpx.get(f"http://{HOST}:{self._port}{path}", trust_env=False)

    def status(self, path):
        try:
            return self.get(path).status_code
        except httpx.TransportError:
            return None

    def wait_until_ready(self):
        self.wait_for(lambda: self.status("/readyz") == 200, "the worker to be ready", interval=0.3)
        return self


class Deployment:
    """Topics under a prefix of their own, a database, and any number of workers.

    `kafka` is the configuration's table of that name, `toml` is more of that file, and `client`
    holds the librdkafka settings with which the test itself reaches the broker.
    """

    def __init__(self, broker, db, folder, *, kafka=None, toml="", client=None):
        self.broker, self.db = broker, db
        self.prefix = unique_name()
        self.folder = folder / self.prefix
        self.folder.mkdir()
        self.configure(kafka, toml)
        self.client = {"bootstrap.servers": broker, "log_level": 0, **(client or {})}
        self.topics = Topics(self.client)
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
        self.topics.delete(*self.topics.names(self.prefix))

    def configure(self, kafka=None, toml=""):
        """Write the file that processes started from now on will read."""
        kafka = {"session_timeout": 3, **(kafka or {})}
        lines = [f"kafka.{key} = {json.dumps(value, default=str)}" for key, value in kafka.items()]
        self.config_file = self.folder / "driftward.toml"
        self.config_file.write_text("\n".join([f'topic_prefix = "{self.prefix}"', *lines, toml]))
        self.config = load_config(self.config_file)

    def topic(self, name="wearable"):
        """The topic's full name. It is created if no worker has done so."""
        topic = f"{self.prefix}.{name}"
        if topic not in self.topics.names(topic):
            self.topics.create(topic, self.config.kafka.partitions)
        return topic

    def send(self, messages, to="wearable", **settings):
        """Produce (key, value) pairs."""
        Sender(self.client | settings).send(self.topic(to), messages)

    def start(self, *command, kind=Process, **variables):
        """Any program, with this deployment's settings in its environment."""
        settings = {
            "DRIFTWARD_BROKER": self.broker,
            "DRIFTWARD_DB": self.db,
            "DRIFTWARD_CONFIG": str(self.config_file),
        }
        log_file = self.folder / f"process-{len(self.processes)}.log"
        self.processes.append(kind(command, log_file, {**os.environ, **settings, **variables}))
        return self.processes[-1]

    def start_worker(self, *flags, **variables):
        return self.start(DRIFTWARD, "worker", *flags, kind=Worker, **variables)

    def query(self, sql):
        return query(self.db, sql)

    def scalar(self, sql):
        """The query's one value, or 0 if it is NULL or no worker has made the table yet."""
        try:
            (row,) = self.query(sql)
        except sqlalchemy.exc.DBAPIError as error:
            if "does not exist" in str(error) or "no such table" in str(error):
                return 0
            raise
        return next(iter(row.values())) or 0

    def wait_for(self, condition, what, **patience):
        """Like `wait_for`, but fails at once, with its log, if a process ends unbidden."""

        def holds():
            for process in self.processes:
                process.check()
            return condition()

        return wait_for(holds, what, **patience)

    def wait_for_members(self, count):
        group = self.config.consumer_group
        self.wait_for(lambda: self.topics.members(group) == count, f"{count} workers", interval=0.3)

    def backlog(self):
        """Messages on the input topics whose results are not yet committed."""
        inputs = [*map(self.config.topic_of, self.config.monitors), self.config.labels_topic]
        done = self.scalar("SELECT sum(next_offset) FROM offsets")
        return sum(sum(self.topics.ends(topic).values()) for topic in inputs) - done

    def wait_until_caught_up(self, **patience):
        """Until every message is committed and no alarm waits to be sent."""
        self.wait_for(self._caught_up, "the workers to catch up", **{"interval": 0.25, **patience})

    def _caught_up(self):
        waiting = "SELECT (SELECT count(*) FROM parked) + (SELECT count(*) FROM outbox)"
        return self.backlog() <= 0 and not self.scalar(waiting)

    def wait_until_stored(self, readings, feature="heart_rate", timeout=120):
        """Until `weekly_drift` counts that many readings, the running weeks' included."""
        sql = f"SELECT sum(n) FROM weekly_drift WHERE feature = '{feature}'"
        self.wait_for(
            lambda: self.scalar(sql) >= readings,
            f"{readings} readings",
            timeout=timeout,
            interval=0.25,
        )
        assert (counted := self.scalar(sql)) == readings, f"{counted} readings, not {readings}"

    def tables(self):
        return dump_tables(self.db)

    def published(self, name="alarms"):
        return [json.loads(value) for value in self.topics.read(f"{self.prefix}.{name}")]
