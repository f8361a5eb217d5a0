"""Each deployment file, put before the program that will read it."""

import json
import re
import shutil
import stat
import sys
from pathlib import Path

import pytest
import yaml
from dotenv import dotenv_values

from driftward.config.loading import load_config
from infra.servers import UnavailableError
from infra.servers.cache import run
from infra.servers.debian import Bundle
from tests.support.servers import skipping_if_unavailable

ROOT = Path(__file__).resolve().parents[2]
INFRA = ROOT / "infra"

VALIDATORS = Bundle(
    "validators",
    packages=("docker-compose", "promtool", "cloud-init"),
    programs=("usr/libexec/docker/cli-plugins/docker-compose", "usr/bin/promtool"),
)


@pytest.fixture(scope="module")
def validators():
    with skipping_if_unavailable():
        VALIDATORS.root()
    return VALIDATORS


@pytest.fixture
def clone(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / "infra").mkdir()
    shutil.copy(INFRA / "passwords.sh", tmp_path / "infra")
    return tmp_path


def composed(validators, clone):
    compose = validators.program("docker-compose")
    return json.loads(run(compose, "--project-directory", clone, "config", "--format=json"))


def test_compose_has_no_default_password(validators, clone):
    with pytest.raises(UnavailableError, match=r"run infra/passwords\.sh first"):
        composed(validators, clone)


def test_every_service_restarts_has_a_health_check_and_stays_on_loopback(validators, clone):
    run(clone / "infra" / "passwords.sh")
    services = composed(validators, clone)["services"]

    assert {"kafka", "timescaledb", "worker", "console", "grafana"} <= services.keys()
    for service in services.values():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        for mount in service["volumes"]:
            if mount["type"] == "bind":
                assert (ROOT / Path(mount["source"]).relative_to(clone)).exists()


def test_passwords_are_private_distinct_and_made_once(clone):
    env = clone / ".env"
    env.write_text("MINE=kept")
    run(clone / "infra" / "passwords.sh")
    first = dotenv_values(env)
    run(clone / "infra" / "passwords.sh")

    assert dotenv_values(env) == first
    assert first["MINE"] == "kept"
    assert len(set(first.values())) == len(first)
    assert f":{first['POSTGRES_PASSWORD']}@" in first["DRIFTWARD_DB"]
    assert stat.S_IMODE(env.stat().st_mode) == 0o600


def test_the_containers_configuration_is_the_default():
    assert load_config(INFRA / "config" / "driftward.toml") == load_config()


def test_prometheus_accepts_its_configuration(validators):
    config = INFRA / "prometheus" / "prometheus.yml"
    assert "SUCCESS" in run(validators.program("promtool"), "check", "config", config)


def test_alerts_fire_on_faults_alone(validators):
    cases = Path(__file__).with_name("alert_cases.yml")
    assert "SUCCESS" in run(validators.program("promtool"), "test", "rules", cases)


def test_the_operations_page_answers_every_alert():
    rules = yaml.safe_load((INFRA / "prometheus" / "alerts.yml").read_text())["groups"][0]["rules"]
    answered = re.findall(r"^\| `(Driftward\w+)`", (ROOT / "docs/operations.md").read_text(), re.M)
    assert answered == [rule["alert"] for rule in rules]


def test_cloud_init_accepts_its_file(validators):
    packages = validators.root() / "usr/lib/python3/dist-packages"
    script = f"import site; site.addsitedir({str(packages)!r}); import cloudinit.config.schema as s"
    output = run(sys.executable, "-c", f"{script}; s.main()", "-c", INFRA / "cloud-init.yml")
    assert "Valid schema" in output
