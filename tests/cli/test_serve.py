import re
import socket
from datetime import timedelta
from importlib.resources import files

import httpx

from driftward.records.alarms import Alarm
from driftward.store.database import open_database
from driftward.store.reviews import snooze
from tests.support.alarms import raise_alarm, stored
from tests.support.commands import run
from tests.support.processes import Process
from tests.support.workers import DRIFTWARD


def test_it_serves_on_loopback_shows_a_given_backtest_and_ends_snoozes(tmp_path):
    own = tmp_path / "own.json"
    own.write_bytes((files("driftward.backtest") / "results" / "clinics.json").read_bytes())
    with open_database(str(tmp_path / "driftward.db"), create=True) as database:
        alarm = raise_alarm(database)
        with database.write() as connection:
            snooze(connection, alarm.alarm_id, timedelta(microseconds=1), by="Engineer")
        server = Process([DRIFTWARD, "serve", "--port", "0", "--backtest", own], tmp_path / "log")
        try:
            found = server.wait_for(lambda: re.search(r"http://\S+", server.log), "its address")
            assert found[0].startswith("http://127.0.0.1:")
            page = httpx.get(f"{found[0]}/backtests", timeout=60, trust_env=False)
            assert "Read from own.json" in page.text
            server.wait_for(lambda: stored(database, Alarm, state="escalated"), "the snooze to end")
        finally:
            server.terminate()
    assert "Traceback" not in server.log


def test_what_cannot_be_served_is_refused_in_one_line(tmp_path):
    db = tmp_path / "some.db"
    open_database(str(db), create=True).close()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, named in [
            (["--host", "0.0.0.0"], "DRIFTWARD_TOKEN"),
            (["--db", tmp_path / "absent.db"], "driftward demo"),
            (["--db", db, "--backtest", db], "not the output"),
            (["--db", db], "--port"),
        ]:
            result = run("serve", "--port", taken.getsockname()[1], *flags)
            assert (result.code, len(result.err.splitlines())) == (2, 1), result.err
            assert named in result.err
