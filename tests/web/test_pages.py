import re
from datetime import UTC, datetime, timedelta
from html import escape, unescape

import msgspec
import numpy as np

from driftward.cells import category
from driftward.config.scan import ScanSettings
from driftward.config.sites import Place
from driftward.config.wearable import WearableSettings
from driftward.drivers.fleet import judge_fleet
from driftward.events.reference import Reference
from driftward.events.refusals import FIXES, Reason
from driftward.events.rows import Rows
from driftward.monitors.judge import Monitor
from driftward.records.fleet_jobs import ArrivalHabit
from driftward.records.pipeline import Offset, Reject
from driftward.simulate.clinics import SITES, simulate_clinics
from driftward.store import rows
from driftward.times import HOUR
from tests.support.alarms import MONDAY, WEARABLE, feed, raise_alarm
from tests.support.console import WORN_CAMERA, client_of

AWKWARD = "<i>a/b</i> \"c\" & 'd' {{7}} ?#%"


def crawl(client):
    """Every page that links lead to, by address. Of each list, one selection is enough."""
    pages, waiting = {}, ["/"]
    while waiting:
        if (address := waiting.pop()) not in pages:
            answer = client.get(address)
            assert answer.status_code == 200, address
            pages[address] = answer.text
            if not address.startswith(("/?", "/api/")):
                waiting += map(unescape, re.findall(r'<a [^>]*href="(/[^"]*)"', answer.text))
    return pages


def hourly(days, name, values, **more):
    time = MONDAY + np.arange(24 * days) * HOUR
    return Rows(time, (name,), np.resize(np.array(values, float), (1, len(time))), **more)


def test_an_empty_database_says_what_to_do(database):
    pages = crawl(client_of(database))
    assert "No events yet" in pages["/"]
    assert pages.keys() >= {"/clinics", "/devices", "/cohorts", "/backtests", "/pipeline"}


def test_users_text_stays_text_on_every_page(database):
    client = client_of(database)
    cohort = np.full(24 * 12, msgspec.json.encode({AWKWARD: AWKWARD}).decode(), object)
    texts = {category(AWKWARD): AWKWARD, category("walk"): "walk"}
    for source_id in AWKWARD, "..":
        feed(
            database,
            source_id,
            hourly(12, AWKWARD, [*texts], texts=texts, fields={"cohort": cohort}),
        )
    judge_fleet(database, "wearable", WEARABLE.settings)
    validation, cutoff, (clinic,) = simulate_clinics(sites=SITES[2:3], weeks=3)
    settings = ScanSettings(cutoff=cutoff, sites={AWKWARD: Place(10, 20), "unseen": Place(0, 0)})
    feed(database, AWKWARD, clinic.scans, Monitor("scan", settings, validation))
    alarm = raise_alarm(database, AWKWARD)
    client.post(f"/api/alarms/{alarm.alarm_id}/ack", json={"by": AWKWARD, "note": AWKWARD})

    pages = {address: text for address, text in crawl(client).items() if "/api/" not in address}
    pages["searched"] = client.get("/", params={"q": AWKWARD, AWKWARD: AWKWARD, "path": 1}).text
    pages["failed"] = client.get("/device", params={"monitor": AWKWARD, "source_id": "x"}).text
    assert not [address for address, text in pages.items() if "<i>" in text]
    showing = {address.partition("?")[0] for address, text in pages.items() if "&lt;i&gt;" in text}
    assert showing >= {"/", "/device", "/clinics", "/clinic", "/clinic/drift", "/cohorts", "failed"}
    assert "in the reference" in pages["/device?monitor=wearable&source_id=.."]


def test_sources_with_little_to_show_have_pages_that_say_why(sqlite):
    feed(sqlite, "new", hourly(1, "heart_rate", [60])[:1])
    feed(sqlite, "blank", hourly(9, "heart_rate", [np.nan]))
    from_file = Reference(hourly(9, "heart_rate", [60, 61]), np.full(24 * 9, np.nan))
    feed(sqlite, "filed", from_file.rows, Monitor("bench", WearableSettings(), from_file))
    scans = simulate_clinics(sites=SITES[:1], weeks=1).clinics[0].scans
    feed(sqlite, "unreferenced", scans[:3], Monitor("scan", ScanSettings()))
    pages = crawl(client_of(sqlite))
    assert "Warming up" in pages["/device?monitor=wearable&source_id=new"]
    assert "the reference is a file" in pages["/device?monitor=bench&source_id=filed"]
    assert "without a reference" in pages["/clinic?monitor=scan&source_id=unreferenced"]
    assert "<canvas" not in pages["/clinics"]


def test_a_missing_worker_and_rejects_are_shown(sqlite):
    long_ago = datetime.now(UTC) - timedelta(minutes=5)
    offset = Offset("telemetry", 0, 1, 10, 10, 25, 0, None, long_ago)
    reject = Reject("telemetry", 0, 7, Reason.TOO_LATE, AWKWARD, long_ago)
    with sqlite.write() as connection:
        rows.write(connection, [offset, reject])
    client = client_of(sqlite)
    assert "No worker is reading telemetry" in client.get("/").text
    pipeline = client.get("/pipeline").text
    assert "<i>" not in pipeline
    assert escape("<i>a/b</i>") in pipeline
    assert FIXES[Reason.TOO_LATE] in unescape(pipeline)


def test_a_source_that_fell_silent_among_many_does_not_look_fine(database):
    feed(database, "w-1", hourly(9, "heart_rate", [60, 64, 61]))
    client = client_of(database)
    assert "No open alarm" in client.get("/devices").text
    habit = ArrivalHabit("wearable", "w-1", datetime.now(UTC), 0, 0, [], True, "shared-alarm")
    with database.write() as connection:
        rows.write(connection, [habit])
    assert "No open alarm" not in client.get("/devices").text
    assert "not being watched" in client.get("/device?monitor=wearable&source_id=w-1").text


def test_a_drifted_clinic_shows_no_rate_where_a_sound_one_does(demo):
    def row(text, heading):
        return re.search(rf'<th scope="row">[^\n]*{heading}.*?</tr>', text, re.DOTALL)[0]

    listing, weeks = demo.get("/clinics").text, demo.get("/clinic", params=WORN_CAMERA).text
    for drifted in row(listing, "ivy-gate"), row(weeks, "4 May 2026"):
        assert "cannot verify" in drifted
        assert "%" not in drifted
    assert "%" in row(listing, "alder-bay")
    assert "%" in row(weeks, "12 Jan 2026")
