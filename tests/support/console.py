"""The demo's database, and the console on any database: in this process, or on a real port."""

import contextlib
import shutil
import socket
import threading
from functools import cache

import uvicorn
from fastapi.testclient import TestClient

from driftward.config.deployment import Config
from driftward.web.access import Access
from driftward.web.app import create_app
from driftward.web.backtests import load_backtests
from tests.support.commands import run

TOKEN = "a-token-that-is-long-enough"
WORN_CAMERA = {"monitor": "demo-clinics", "source_id": "ivy-gate"}
OPEN_ACCESS = Access()

_NO_BROKER = socket.socket()  # It holds a port and never listens.
_NO_BROKER.bind(("127.0.0.1", 0))


@cache
def demo_run(session_folder):
    """The folder in which a bare `driftward demo` ran, once for all tests, and its result."""
    folder = session_folder / "demo"
    folder.mkdir()
    with contextlib.chdir(folder):
        return folder, run("demo")


def copy_of_the_demo(tmp_path_factory):
    folder, result = demo_run(tmp_path_factory.getbasetemp())
    assert result.code == 0, result.err
    return str(shutil.copy(folder / "driftward.db", tmp_path_factory.mktemp("copy")))


@cache
def _backtests():
    return load_backtests([])


def _app(database, access):
    # Not the default address, at which the developer may have a real broker.
    config = Config(broker=f"127.0.0.1:{_NO_BROKER.getsockname()[1]}")
    return create_app(database, config, access, _backtests())


def client_of(database, access=OPEN_ACCESS):
    return TestClient(_app(database, access), base_url="http://localhost:8000")


@contextlib.contextmanager
def serving(database, access=OPEN_ACCESS):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(_app(database, access), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
