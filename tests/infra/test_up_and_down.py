import os
import socket
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from dotenv import dotenv_values

from infra.servers import env_file
from infra.servers.cache import cached
from infra.servers.stack import Stack
from tests.support.servers import execute, skipping_if_unavailable

ROOT = Path(__file__).resolve().parents[2]


def test_the_block_overrides_the_users_lines_and_gives_them_back(tmp_path):
    env = tmp_path / ".env"
    env.write_text("DRIFTWARD_DB=mine.db\nOTHER=1")
    env_file.write_block(env, {"DRIFTWARD_DB": "first"})
    env_file.write_block(env, {"DRIFTWARD_DB": "second"})
    assert dotenv_values(env) == {"DRIFTWARD_DB": "second", "OTHER": "1"}

    env_file.remove_block(env)
    assert env.read_text() == "DRIFTWARD_DB=mine.db\nOTHER=1\n"


def test_an_interrupted_install_starts_again(tmp_path, monkeypatch):
    monkeypatch.setattr("infra.servers.cache.cache_root", lambda: tmp_path)

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("tool", interrupted)
    folder = cached("tool", lambda folder: (folder / "whole").touch())

    assert cached("tool", interrupted) == folder
    assert [file.name for file in folder.glob("[!.]*")] == ["whole"]


@pytest.mark.servers
def test_down_stops_the_servers_and_up_resumes_with_their_data(tmp_path):
    stack, env = Stack(tmp_path, kafka_port=0, timescale_port=0), tmp_path / ".env"
    try:
        with skipping_if_unavailable():
            stack.up()
        before = dotenv_values(env)
        execute(before["DRIFTWARD_DB"], "CREATE TABLE kept AS SELECT 7")

        Stack(tmp_path).down()
        assert not env.exists()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(before["DRIFTWARD_BROKER"].split(":"))

        stack.up()
        assert dotenv_values(env) == before
        with psycopg.connect(before["DRIFTWARD_DB"]) as connection:
            assert connection.execute("TABLE kept").fetchall() == [(7,)]
    finally:
        stack.wipe()
    assert not stack.folder.exists()


@pytest.mark.parametrize(
    ("ci", "exit_code", "words"), [("", 0, "DID NOT RUN"), ("true", 1, "error")]
)
def test_a_machine_without_java_says_so_and_ci_fails(ci, exit_code, words):
    test = "tests/infra/test_fixtures.py::test_the_broker_returns_what_it_was_given"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test],
        cwd=ROOT,
        env={**os.environ, "PATH": "", "CI": ci, "DRIFTWARD_TEST_BROKER": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == exit_code
    assert words in done.stdout
    assert "install Java 17" in done.stdout
