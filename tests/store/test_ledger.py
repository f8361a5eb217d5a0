"""Finding a source's labelled cases in the database."""

import re
from datetime import UTC, datetime, timedelta

from driftward.records.cases import Label, Scan
from driftward.store import rows
from driftward.store.database import open_database
from driftward.store.ledger import labelled_cases

START = datetime(2026, 1, 5, tzinfo=UTC)
SCANS = 2_000


def graded_scans(clinic):
    for hour in range(SCANS):
        time, scan_id = START + timedelta(hours=hour), f"s-{hour}"
        yield Scan(time, "scan", clinic, scan_id, 0.1, True, None, None, {})
        yield Label("scan", clinic, scan_id, "", time, 1)


def test_a_clinic_too_new_for_the_planner_has_no_scan_tried_with_every_label(timescale_url):
    with open_database(timescale_url, create=True) as database, database.write() as connection:
        rows.write(connection, graded_scans("old"))
        connection.exec_driver_sql("ANALYZE")
        rows.write(connection, graded_scans("new"))

        query = labelled_cases(Scan, "scan", "new", START)
        text = query.compile(connection, compile_kwargs={"literal_binds": True})
        plan = "\n".join(connection.exec_driver_sql(f"EXPLAIN ANALYZE {text}").scalars())

        assert len(rows.fetch(connection, Scan, query)) == SCANS
    assert sum(map(int, re.findall(r"Rows Removed by [\w ]+: (\d+)", plan))) < SCANS / 10
