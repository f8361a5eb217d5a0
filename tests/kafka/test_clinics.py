import json

import pandas as pd

from driftward.simulate.clinics import SITES, simulate_clinics
from tests.support.clinics import write_network
from tests.support.commands import run
from tests.support.workers import Deployment, query

WEEKS = """
    SELECT source_id, decision, estimate, harm, caught, missed
    FROM weekly_performance JOIN weekly_evidence_internal USING (monitor, source_id, week)
    ORDER BY source_id, week
"""


def split_in_time(path, moment):
    table = pd.read_csv(path, dtype=str)
    halves = path.with_stem(f"early_{path.stem}"), path.with_stem(f"late_{path.stem}")
    table[table.time < moment].to_csv(halves[0], index=False)
    table[table.time >= moment].to_csv(halves[1], index=False)
    return halves


def test_sent_scans_and_grades_raise_the_alarms_of_a_replay_across_a_restart(
    broker, timescale_url, tmp_path
):
    network = simulate_clinics(sites=(SITES[0], *SITES[-2:]), weeks=16)
    network.clinics[0].grades.label[:] = 1  # misses that only the grades can show
    toml = write_network(network, tmp_path)
    files = tmp_path / "scans.csv", tmp_path / "grades.csv"
    early, late = zip(*(split_in_time(file, "2026-02-18") for file in files), strict=True)

    with Deployment(broker, timescale_url, tmp_path, toml=toml) as deployment:
        config = "--config", deployment.config_file
        for half in early, late:
            worker = deployment.start_worker().wait_until_ready()
            assert run("send", *half, "--broker", broker, *config).code == 0
            deployment.wait_until_caught_up()
            worker.kill()
        streamed = {(m["alarm_id"], m["sequence"]): m for m in deployment.published()}

    replayed = run("replay", *files, "--db", tmp_path / "replay.db", "--json", *config)
    expected = [json.loads(line) for line in replayed.out.splitlines()]
    assert streamed == {(m["alarm_id"], m["sequence"]): m for m in expected}
    assert {(m["source_id"], m["kind"]) for m in expected} >= {
        ("alder-bay", "harm"),
        ("ivy-gate", "input_drift"),
        ("juniper-sands", "harm"),
    }
    assert query(timescale_url, WEEKS) == query(str(tmp_path / "replay.db"), WEEKS)
