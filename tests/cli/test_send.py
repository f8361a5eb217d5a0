"""`send` and `simulate`, against a real broker."""

import pytest

from driftward.config.scan import ScanSettings
from driftward.files.reference import read_reference
from driftward.simulate.wearables import Fleet, Injection
from infra.servers.server import HOST, free_port
from tests.support.commands import run
from tests.support.consuming import events_on, first_key, labels_on
from tests.support.files import events_of, read, write
from tests.support.workers import Deployment

READINGS = (
    "device_id,time,heart_rate,activity,firmware,id\n"
    "007,2026-03-02 08:15:00.000250,62.5,rest,4.20,a\n"
    "007,1969-03-02 08:14:00,,,,\n"
    "é,2026-07-02 08:14:00,71,run,4.3,b\n"
)
MORE_READINGS = "device_id,time,spo2\n007,2026-03-02 08:16:00,97\n"
SCANS = (
    "clinic_id,time,score,referred,label,embedding_0,embedding_1\n"
    "leeds,2026-03-02,0.8,yes,1,0.1,0.3\n"
    "leeds,2026-03-02,,,,,\n"
)
LONDON = """
monitors.wearable = { kind = "wearable", timezone = "Europe/London", fields = { time = "ts" } }
monitors.scan = { kind = "scan" }
"""


@pytest.fixture
def deployment(broker, tmp_path):
    with Deployment(broker, "", tmp_path, kafka={"partitions": 2}, toml=LONDON) as deployment:
        yield deployment


def on(deployment):
    return "--broker", deployment.broker, "--config", deployment.config_file


def test_the_worker_decodes_what_replay_would_have_read(deployment):
    readings = [write(READINGS, "a.csv"), write(MORE_READINGS, "b.csv")]
    scans = write(SCANS, "c.csv")
    result = run("send", *readings, scans, "--cohort", "firmware", *on(deployment))
    assert "Sent 6 events and 1 label" in result.out
    config = deployment.config
    assert events_on(deployment) == read(*readings, config=config, cohort=("firmware",)).events
    assert events_on(deployment, "scan") == read(scans).events
    assert labels_on(deployment) == read(scans).labels
    assert first_key(deployment, "scan") == b"leeds"


def test_no_broker_is_one_line():
    result = run("send", write(MORE_READINGS), "--broker", f"{HOST}:{free_port()}")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Cannot use Kafka" in result.err


def test_simulate_sends_the_fleet_with_its_faults(deployment):
    size = ["--devices", 2, "--days", 3, "--every", 60]
    result = run("simulate", *size, "--fault", "offset@1", *on(deployment))
    assert "w-0001: offset from 2026-01-06" in result.out
    fleet = Fleet(2, 3, 60, faults=(Injection("offset", 1),))
    assert events_on(deployment) == [e for one in fleet for e in events_of(one.id, one.rows)]


@pytest.mark.parametrize("fault", ["feverish", "fever@42", "fever:2", "fever:colour=red"])
def test_simulate_refuses_a_fault_that_it_cannot_make(fault):
    assert run("simulate", "--fault", fault).code == 2


def test_the_simulated_clinics_golden_set_is_a_reference(tmp_path):
    assert "cutoff = " in run("simulate", "--golden", tmp_path / "golden.csv").out
    reference = read_reference(tmp_path / "golden.csv", ScanSettings())
    assert set(reference.rows.fields) == {"score", "embedding"}
    assert set(reference.labels) == {0, 1}
    assert run("simulate", "--golden", tmp_path / "golden.csv").code == 2  # never overwritten
