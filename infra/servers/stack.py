"""One checkout's pair of servers, which outlive the command that starts them."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from infra.servers import Kafka, Timescale, env_file
from infra.servers.cache import cache_root
from infra.servers.timescale import POSTGRES

DATABASE = "driftward"


class Stack:
    def __init__(self, checkout: Path, kafka_port: int = 9092, timescale_port: int = 5432) -> None:
        self.env = checkout / ".env"
        self.folder = cache_root() / "up" / hashlib.sha256(bytes(checkout)).hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.kafka = Kafka(self.folder / "kafka", port=kafka_port)
        self.timescale = Timescale(self.folder / "timescale", port=timescale_port)

    def up(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda server: server.start(detach=True), (self.kafka, self.timescale)))
        self._create_database()
        addresses = {
            "DRIFTWARD_BROKER": self.kafka.address,
            "DRIFTWARD_DB": self.timescale.url(DATABASE),
        }
        env_file.write_block(self.env, addresses)
        print(f"Kafka is on {self.kafka.address} and TimescaleDB on port {self.timescale.port}.")
        print(f"Their addresses are in .env, and their data and logs in {self.folder}.")
        print(f"A matching psql, pg_dump and pg_restore are in {POSTGRES.program('psql').parent}.")
        print("Next: .venv/bin/driftward worker")

    def down(self) -> None:
        self._stop()
        print("The servers are stopped. `make up` resumes with their data; `make wipe` deletes it.")

    def wipe(self) -> None:
        self._stop()
        shutil.rmtree(self.folder)
        print("The servers are stopped and their data is deleted.")

    def _stop(self) -> None:
        self.kafka.stop()
        self.timescale.stop()
        env_file.remove_block(self.env)

    def _create_database(self) -> None:
        with psycopg.connect(self.timescale.url(), autocommit=True) as admin:
            found = admin.execute("SELECT FROM pg_database WHERE datname = %s", [DATABASE])
            if not found.rowcount:
                admin.execute(f"CREATE DATABASE {DATABASE}")
