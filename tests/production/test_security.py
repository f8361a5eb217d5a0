"""The pipeline on servers that demand TLS and credentials."""

import pytest
from sqlalchemy import make_url

from driftward.errors import UnreachableError
from driftward.store.database import open_database
from tests.support.commands import run
from tests.support.load import Load
from tests.support.secure_servers import USERNAME, SecureKafka, SecureTimescale
from tests.support.servers import skipping_if_unavailable
from tests.support.workers import Deployment

pytestmark = pytest.mark.servers

ONE_DEVICE = Load(devices=1, days=14, interval=10)


@pytest.fixture(scope="module")
def kafka():
    with skipping_if_unavailable(), SecureKafka.temporary() as kafka:
        yield kafka


@pytest.fixture
def deployment(kafka, timescale_url, tmp_path):
    client = {
        "bootstrap.servers": kafka.mutual_tls_address,
        "security.protocol": "SSL",
        "ssl.ca.location": str(kafka.ca_file),
        "ssl.certificate.location": str(kafka.cert_file),
        "ssl.key.location": str(kafka.key_file),
    }
    with Deployment(kafka.address, timescale_url, tmp_path, client=client) as deployment:
        yield deployment


def sasl(kafka, mechanism="SCRAM-SHA-512"):
    return {"tls": True, "ca_file": kafka.ca_file, "sasl": mechanism, "username": USERNAME}


@pytest.mark.parametrize("method", ["SCRAM-SHA-512", "PLAIN", "mutual TLS"])
def test_events_go_in_and_alarms_and_rejects_come_out(kafka, deployment, method):
    if method == "mutual TLS":
        deployment.broker = kafka.mutual_tls_address
        files = {name: getattr(kafka, name) for name in ("ca_file", "cert_file", "key_file")}
        deployment.configure({"tls": True, **files})
    else:
        deployment.configure(sasl(kafka, method))
    deployment.send([(b"w-0", b'{"heart_rate": 987654'), *ONE_DEVICE.singles()])

    worker = deployment.start_worker(DRIFTWARD_KAFKA_PASSWORD=kafka.password)
    deployment.wait_until_caught_up()

    assert {alarm["source_id"] for alarm in deployment.published("alarms")} == {"w-0"}
    assert len(deployment.published("rejects")) == 1
    told = worker.get("/metrics").text + worker.log
    for secret in (kafka.password, make_url(deployment.db).password, "987654"):
        assert secret not in told


def refusal(deployment, password):
    worker = deployment.start_worker(DRIFTWARD_KAFKA_PASSWORD=password)
    assert worker.exit_code() == 1
    assert password not in worker.log
    (line,) = worker.log.splitlines()
    return line


def test_a_wrong_password_is_named_in_one_line(kafka, deployment):
    deployment.configure(sasl(kafka))
    assert "password" in refusal(deployment, "not-the-right-one")


def test_a_broker_whose_certificate_is_not_trusted_is_refused(kafka, deployment):
    deployment.configure({"tls": True, "sasl": "PLAIN", "username": USERNAME})
    assert "certificate" in refusal(deployment, kafka.password)


def test_send_takes_the_same_settings(kafka, deployment, monkeypatch, tmp_path):
    deployment.configure(sasl(kafka, "SCRAM-SHA-256"))
    monkeypatch.setenv("DRIFTWARD_KAFKA_PASSWORD", kafka.password)
    file = tmp_path / "readings.csv"
    file.write_text("device_id,time,heart_rate\nw-1,2026-01-05T08:00:00Z,62\n")

    code, _, error = run(
        "send", file, "--broker", kafka.address, "--config", deployment.config_file
    )

    assert code == 0, error
    assert [message["device_id"] for message in deployment.published("wearable")] == ["w-1"]


def test_the_databases_certificate_is_verified(kafka):
    with skipping_if_unavailable(), SecureTimescale.temporary() as timescale:
        url = f"{timescale.url()}?sslmode=verify-full&sslrootcert="
        with (
            open_database(f"{url}{timescale.ca_file}", create=True) as database,
            database.read() as connection,
        ):
            assert connection.connection.pgconn.ssl_in_use
        with pytest.raises(UnreachableError, match="certificate verify failed"):
            open_database(f"{url}{kafka.ca_file}")
