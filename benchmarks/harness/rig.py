"""Real servers for a benchmark, and a fresh deployment on them for each measurement."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from driftward.config.kafka import KafkaSettings
from tests.support.servers import any_broker, any_postgres, fresh_database
from tests.support.workers import Deployment


@dataclass(frozen=True)
class Rig:
    broker: str
    postgres: str
    folder: Path

    @contextmanager
    def deployment(self) -> Iterator[Deployment]:
        # The product's default, which tests shorten.
        kafka = {"session_timeout": KafkaSettings().session_timeout}
        with (
            fresh_database(self.postgres) as db,
            Deployment(self.broker, db, self.folder, kafka=kafka) as deployment,
        ):
            yield deployment


@contextmanager
def running_servers() -> Iterator[Rig]:
    with any_broker() as broker, any_postgres() as postgres, TemporaryDirectory() as folder:
        yield Rig(broker, postgres, Path(folder))
