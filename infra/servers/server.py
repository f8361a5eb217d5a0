"""What both servers share: a folder, a port that survives restarts, and one process."""

import fcntl
import os
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Self

from infra.servers.cache import UnavailableError

HOST = "127.0.0.1"
PATIENCE_SECONDS = 180


def free_port(preferred: int = 0) -> int:
    try:
        listener = socket.create_server((HOST, preferred))
    except OSError:
        listener = socket.create_server((HOST, 0))
    with listener:
        return int(listener.getsockname()[1])


class Server(ABC):
    """Everything about a server is in its folder, so another process can find and stop it."""

    ready_line: ClassVar[str]
    stop_signal: ClassVar[signal.Signals]
    crash_signal: ClassVar[signal.Signals]
    user: int | None = None

    def __init__(
        self, folder: Path, settings: Mapping[str, object] | None = None, *, port: int = 0
    ) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.settings = dict(settings or {})
        self._pid_file = folder / "pid"
        self._child: subprocess.Popen[bytes] | None = None
        self.port = int(self.remembered("port", str(free_port(port))))

    @classmethod
    @contextmanager
    def temporary(cls, settings: Mapping[str, object] | None = None) -> Iterator[Self]:
        """A running server that leaves nothing behind."""
        # Not under TMPDIR, which the user that PostgreSQL runs as may be unable to enter.
        with TemporaryDirectory(prefix="driftward-", dir="/tmp") as folder:
            server = cls(Path(folder), settings)
            try:
                server.start()
                yield server
            finally:
                server.stop(server.crash_signal)

    @abstractmethod
    def prepare(self) -> list[str | Path]:
        """Install the program and create its data if need be. Returns the command to run."""

    def remembered(self, name: str, first_value: str) -> str:
        file = self.folder / name
        if not file.exists():
            file.write_text(first_value)
        return file.read_text()

    @property
    def running(self) -> bool:
        # The server inherits a lock on its pid file. Unlike a pid, a lock cannot go stale.
        with self._pid_file.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def start(self, *, detach: bool = False) -> None:
        """Start the server unless it runs already, and return when it takes connections."""
        if self.running:
            return
        command = self.prepare()
        with self._pid_file.open("w") as pid_file, self.log.open("w") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                user=self.user,
                pass_fds=[pid_file.fileno()],
                start_new_session=detach,
            )
            pid_file.write(str(self._child.pid))
        self._wait_until_ready()

    def stop(self, how: signal.Signals | None = None) -> None:
        if self.running:
            os.kill(int(self._pid_file.read_text()), how or self.stop_signal)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.running:
            if time.monotonic() > deadline:
                raise UnavailableError(f"{type(self).__name__} does not stop; see {self.log}")
            time.sleep(0.05)
        if self._child:
            self._child.wait()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.ready_line not in (output := self.log.read_text(errors="replace")):
            if not self.running or time.monotonic() > deadline:
                self.stop(self.crash_signal)
                raise UnavailableError(f"{type(self).__name__} did not start: {output[-1500:]}")
            time.sleep(0.05)
