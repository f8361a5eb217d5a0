"""Servers and fresh databases for tests and benchmarks."""

import secrets
from contextlib import contextmanager
from os import environ

import psycopg
import pytest
from sqlalchemy import make_url

from infra.servers import Kafka, Timescale, UnavailableError

UNAVAILABLE = "Cannot run here:"

# Tests kill processes, never the machine, so nothing needs to reach the disk.
QUICK_POSTGRES = {"fsync": "off", "max_connections": 200}


@contextmanager
def any_broker():
    """The address in `DRIFTWARD_TEST_BROKER`, or else that of a temporary Kafka."""
    if address := environ.get("DRIFTWARD_TEST_BROKER"):
        yield address
    else:
        with Kafka.temporary() as kafka:
            yield kafka.address


@contextmanager
def any_postgres(settings=None):
    """The superuser's URL in `DRIFTWARD_TEST_DB`, or else that of a temporary TimescaleDB."""
    if url := environ.get("DRIFTWARD_TEST_DB"):
        yield url
    else:
        with Timescale.temporary(settings) as timescale:
            yield timescale.url()


@contextmanager
def skipping_if_unavailable():
    """Where a server or tool cannot run the test is skipped, loudly. In CI it fails."""
    try:
        yield
    except UnavailableError as error:
        give_up = pytest.fail if environ.get("CI") == "true" else pytest.skip
        give_up(f"{UNAVAILABLE} {error}")


def changed_url(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


def execute(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def unique_name():
    """Fit for a database, a role or a topic prefix."""
    return f"test_{secrets.token_hex(6)}"


@contextmanager
def fresh_database(admin_url):
    """An empty database in which the TimescaleDB extension can be created, but is not yet."""
    name = unique_name()
    execute(admin_url, f"CREATE DATABASE {name} TEMPLATE template0")
    try:
        yield changed_url(admin_url, database=name)
    finally:
        execute(admin_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def plain_database(admin_url):
    """An empty database, as a role that may create tables but no extension."""
    role, password = unique_name(), secrets.token_hex(16)
    execute(admin_url, f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")
    try:
        with fresh_database(admin_url) as url:
            execute(url, f"GRANT ALL ON SCHEMA public TO {role}")
            yield changed_url(url, username=role, password=password)
    finally:
        execute(admin_url, f"DROP ROLE {role}")
