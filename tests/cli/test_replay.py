import json
import os
import pty
import subprocess
from contextlib import suppress

import numpy as np
import pytest

from tests.support.commands import run
from tests.support.files import write
from tests.support.workers import DRIFTWARD, dump_tables, query


def heart_rates(days, rise=0, name="w"):
    """One every five minutes, higher in the second half."""
    count = days * 288
    values = np.random.default_rng(0).normal(62, 4, count) + rise * (np.arange(count) > count // 2)
    rows = (f"{name},{1767571200 + 300 * n},{value:.0f}\n" for n, value in enumerate(values))
    return write("device_id,time,heart_rate\n" + "".join(rows))


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "replay.db")


def test_json_is_alarms_alone_and_a_second_run_counts_nothing(db):
    file = heart_rates(days=28, rise=12)
    first = run("replay", file, "--db", db, "--json")
    tables = dump_tables(db, ["weekly_drift", "alarm_events"])
    alarms = [json.loads(line) for line in first.out.splitlines()]
    assert (alarms[0]["state"], alarms[0]["source_id"]) == ("raised", "w")
    assert len(alarms) == len(tables["alarm_events"])
    assert "8,064 rows used, 0 skipped" in first.err

    second = run("replay", file, "--db", db, "--json")
    assert (second.code, second.out) == (0, "")
    assert "already replayed" in second.err
    assert dump_tables(db, ["weekly_drift", "alarm_events"]) == tables


def test_an_alarm_that_escalates_is_counted_at_its_gravest(db):
    week = 7 * 48
    cells = np.random.default_rng(0).normal(size=(9 * week, 10))
    cells[4 * week :, :2] += 3
    cells[6 * week :, 2:] += 3
    header = ",".join(["clinic_id", "time", *(f"f{at}" for at in range(10))])
    rows = (f"a,{1767571200 + 1800 * n},{','.join(map(str, row))}" for n, row in enumerate(cells))
    out = run("replay", write("\n".join([header, *rows])), "--db", db).out
    assert "ESCALATED CRITICAL" in out
    assert "1 alarm raised (1 critical)" in out


def test_a_short_file_says_why_nothing_has_fired(db):
    out = run("replay", heart_rates(days=4), "--db", db).out
    assert "warming up, 3 of 7 days" in out
    assert "--preset quick" in out
    assert "no context channel" in out


def test_a_dry_run_shows_the_roles_and_writes_nothing(db):
    file = write("Id,time,hr,pose\x1b[2J\n7,2026-03-01,60,sit\n")
    flags = [file, "--db", db, "--source", "id", "--context", "pose\x1b[2J", "--dry-run"]
    out = run("replay", *flags).out
    assert "context (categories)" in out
    assert "\x1b" not in out
    assert "no context channel" not in out
    (plan,) = json.loads(run("replay", *flags, "--json").out)
    assert plan["columns"]["Id"] == "source"
    assert not os.access(db, os.F_OK)


def test_labels_in_another_file_are_stored_with_their_scans(db):
    scans = write("clinic_id,scan_id,time,score\nleeds,01,2026-03-02,0.9\n", "scans.csv")
    labels = write("clinic_id,scan_id,time,label\nleeds,01,2026-04-10,1\n", "labels.csv")
    assert run("replay", scans, labels, "--db", db).code == 0
    joined = query(db, "SELECT score, label FROM scans JOIN labels ON scan_id = case_id")
    assert joined == [{"score": 0.9, "label": 1}]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "no row can be used (1 with no time)"),
        (["--map", "score"], "--map takes FIELD=COLUMN"),
        (["--source", "a", "--source-id", "b"], "not both"),
        (["--encoding", "klingon"], "Unknown --encoding"),
        (["--decimal", ";"], "--decimal takes"),
        (["--time-format", "%Q"], "format specifier %Q"),
    ],
)
def test_bad_usage_is_one_line_and_leaves_no_database(db, flags, cause):
    result = run("replay", write("device_id,time,hr\nw,,60\n"), "--db", db, *flags)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
    assert not os.access(db, os.F_OK)


def test_a_terminal_gets_a_progress_bar_and_a_pipe_gets_none_of_it(db):
    screen, terminal = pty.openpty()
    command = [DRIFTWARD, "replay", heart_rates(days=28, rise=12), "--db", db, "--json"]
    settings = {"env": os.environ | {"TERM": "xterm"}, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, stderr=terminal, **settings) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        assert json.loads(child.stdout.readline())["state"] == "raised"
    os.close(screen)
    assert b"Replaying" in shown
