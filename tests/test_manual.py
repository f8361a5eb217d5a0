"""The README and the docs say what runs."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import pytest

from driftward.config.loading import load_config
from tests.support.commands import run
from tests.support.workers import Deployment, query

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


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


def test_every_query_in_the_docs_runs(timescale_url, tmp_path):
    lines = [f"w-1,{1772409600 + 3_600 * hour},{62 + hour % 5}" for hour in range(300)]
    (tmp_path / "a.csv").write_text("\n".join(["device_id,time,heart_rate", *lines]))
    assert run("replay", tmp_path / "a.csv", "--db", timescale_url).code == 0
    queries = [sql for page in PAGES for sql in blocks(page, "sql") if sql.startswith("SELECT")]

    results = [query(timescale_url, sql) for sql in queries]

    assert any(results)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_configuration_loads_and_each_link_leads_somewhere(page, tmp_path):
    for toml in blocks(page, "toml"):
        (tmp_path / "a.toml").write_text(toml)
        assert load_config(tmp_path / "a.toml").monitors
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_each_command_in_the_docs_has_the_flags_that_it_is_shown_with():
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"(?:^|`)driftward ((?:backtest )?[a-z]+)([^`\n|#]*)", text, re.M)
    helps = {command: run(*command.split(), "--help") for command in dict(shown)}

    for command, arguments in shown:
        assert helps[command].code == 0, command
        for flag in re.findall(r"--[a-z-]+", arguments):
            assert flag in helps[command].out, f"{command} {flag}"


def test_the_sample_events_fit_their_schemas():
    topics = ["wearable", "wearable", "scan", "labels", "labels"]
    for topic, sample in zip(topics, blocks("docs/events.md", "json"), strict=True):
        schema = json.loads((ROOT / "schemas" / f"{topic}.schema.json").read_text())
        jsonschema.validate(json.loads(sample), schema)
