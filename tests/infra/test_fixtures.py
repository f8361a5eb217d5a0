import psycopg
import pytest
from kafka import KafkaConsumer, KafkaProducer

from tests.support.servers import execute, unique_name


def test_the_broker_returns_what_it_was_given(broker):
    topic = unique_name()
    producer = KafkaProducer(bootstrap_servers=broker)
    producer.send(topic, b"hello").get(timeout=30)
    producer.close()
    consumer = KafkaConsumer(
        topic, bootstrap_servers=broker, auto_offset_reset="earliest", consumer_timeout_ms=30_000
    )
    assert next(consumer).value == b"hello"
    consumer.close()


def test_the_database_makes_hypertables(timescale_url):
    execute(
        timescale_url,
        "CREATE EXTENSION timescaledb",
        "CREATE TABLE readings (time timestamptz NOT NULL)",
        "SELECT create_hypertable('readings', 'time')",
    )
    with psycopg.connect(timescale_url) as connection:
        found = connection.execute(
            "SELECT hypertable_name FROM timescaledb_information.hypertables"
        )
        assert found.fetchall() == [("readings",)]


def test_the_plain_database_allows_tables_but_not_the_extension(plain_postgres_url):
    execute(plain_postgres_url, "CREATE TABLE readings (time timestamptz)")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        execute(plain_postgres_url, "CREATE EXTENSION timescaledb")
