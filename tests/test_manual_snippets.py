"""The Python in the manual's pages runs, and does what the pages say."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from driftward.client import AlarmEvent
from tests.support.consuming import events_on, labels_on
from tests.support.manual import blocks
from tests.support.workers import Deployment


def test_the_readme_ingests_subscribes_and_queries(broker, timescale_url, tmp_path, monkeypatch):
    produce, subscribe = blocks("README.md", "python")
    (sql,) = blocks("README.md", "sql")
    monkeypatch.chdir(tmp_path)
    Path(".env").write_text(f"DRIFTWARD_BROKER={broker}\n")
    with Deployment(broker, timescale_url, tmp_path) as deployment:
        deployment.start_worker().wait_until_ready()
        subscriber = deployment.start(sys.executable, "-c", subscribe)

        exec(produce.replace("driftward.wearable", deployment.topic()), {})

        deployment.wait_for(lambda: "warning w-17 Heart rate" in subscriber.log, "the alarm")
        deployment.wait_until_stored(21 * 1440)
        weeks = deployment.query(sql)
    assert [week["status"] for week in weeks] == ["warming_up", "drifted", "drifted"]


def test_comparing_two_tables(capsys):
    (snippet,) = blocks("docs/compare.md", "python")

    exec(snippet, {})

    summary, pulse, spo2, psi, level = capsys.readouterr().out.splitlines()
    assert f"print(result)  # {summary}\n" in snippet
    assert pulse.startswith("pulse drifted ")
    assert spo2.startswith("spo2 stable ")
    assert psi == pulse.split()[-1]
    assert level != "none"


def test_producing_and_subscribing(broker, tmp_path, monkeypatch, capsys):
    (snippet,) = blocks("docs/ingest.md", "python")
    now = datetime.now(UTC)
    alarm = AlarmEvent("a", 1, "raised", "scan", "leeds", "harm", "warning", now, "Misses.", {}, {})
    with Deployment(broker, "", tmp_path, kafka={"partitions": 1}) as deployment:
        monkeypatch.setenv("DRIFTWARD_BROKER", broker)
        monkeypatch.setenv("DRIFTWARD_CONFIG", str(deployment.config_file))
        deployment.send([(b"leeds", msgspec.json.encode(alarm))], to="alarms")

        exec(snippet.replace("idle_seconds=5", "idle_seconds=0"), {})

        ((_, _, reading),) = events_on(deployment)
        ((_, _, scan),) = events_on(deployment, "scan")
        (label,) = labels_on(deployment)
    assert reading == {"heart_rate": 62, "steps": 0}
    assert (scan["id"], scan["score"], label.case_id, label.label) == ("s-1", 0.83, "s-1", 1)
    assert capsys.readouterr().out == "warning leeds Misses.\n"
