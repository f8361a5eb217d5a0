"""PostgreSQL with TimescaleDB, behind a generated password."""

import os
import pwd
import secrets
import signal
from pathlib import Path

from infra.servers.cache import run
from infra.servers.debian import Bundle
from infra.servers.server import HOST, Server

POSTGRES = Bundle(
    "timescaledb",
    packages=("postgresql-17-timescaledb",),
    programs=tuple(
        f"usr/lib/postgresql/17/bin/{name}"
        for name in ("postgres", "initdb", "psql", "pg_dump", "pg_restore")
    ),
)

SUPERUSER = "driftward"

DEFAULTS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "shared_preload_libraries": "timescaledb",
    "timescaledb.telemetry_level": "off",
    "timezone": "UTC",
    "jit": "off",
    "max_locks_per_transaction": 1024,  # A commit locks each chunk that it touches.
}


class Timescale(Server):
    ready_line = "database system is ready to accept connections"
    stop_signal = signal.SIGINT
    crash_signal = signal.SIGQUIT
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None

    @property
    def password(self) -> str:
        return self.remembered("password", secrets.token_hex(16))

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{SUPERUSER}:{self.password}@{HOST}:{self.port}/{database}"

    def prepare(self) -> list[str | Path]:
        if not (self.data / "PG_VERSION").exists():
            self._create_cluster()
        settings = {**DEFAULTS, "port": self.port, **self.settings}
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [POSTGRES.program("postgres"), "-D", self.data, *options]

    def _create_cluster(self) -> None:
        password_file = self.folder / "initdb-password"
        password_file.write_text(self.password)
        if self.user is not None:
            os.chown(self.folder, self.user, -1)
        run(
            POSTGRES.program("initdb"),
            f"--pgdata={self.data}",
            f"--username={SUPERUSER}",
            f"--pwfile={password_file}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
            user=self.user,
        )
        password_file.unlink()
