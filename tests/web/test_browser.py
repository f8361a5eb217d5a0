"""The console in real Chromium."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from driftward.config.scan import ScanSettings
from driftward.config.sites import Place
from driftward.monitors.judge import Monitor
from driftward.records.reviews import Review
from driftward.simulate.clinics import SITES, simulate_clinics
from driftward.web.access import Access
from tests.support.alarms import feed, raise_alarm, stored
from tests.support.console import TOKEN, serving

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextlib.contextmanager
def visiting(browser, database, **options):
    """The overview. Whatever is done there must log no error and ask no other server."""
    errors, requests = [], []
    with serving(database) as address, browser.new_context(base_url=address, **options) as context:
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto("/")
        yield page
    assert errors == []
    assert [url for url in requests if not url.startswith(f"{address}/")] == []


def test_finding_the_worn_camera_pricing_it_and_resolving_it(browser, demo_database):
    with visiting(browser, demo_database) as page:
        page.get_by_role("searchbox").fill("ivy")
        page.keyboard.press("Enter")
        expect(page.locator(".alarms li")).to_have_count(1)
        page.get_by_role("link", name="Input drift · ivy-gate").click()
        page.get_by_role("link", name="Open the clinic").click()

        week = page.get_by_role("row", name="9 Mar 2026")
        expect(week.locator(".badge")).to_have_text("Pull the model")
        page.get_by_label("A review, slider").press("End")
        expect(week.locator(".badge")).to_have_text("Cannot verify")
        expect(week).to_contain_text("was: pull the model")

        page.get_by_role("link", name="Input drift", exact=True).click()
        page.get_by_label("Your name").fill("Clinic lead")
        page.get_by_label("Reason or note").fill("The camera was replaced.")
        page.get_by_label("Right", exact=True).check()
        page.get_by_role("button", name="Resolve").click()
        expect(page.locator("#history")).to_contain_text("The camera was replaced.")
        page.goto("/?q=ivy")
        expect(page.locator("#alarms")).to_contain_text("No alarm matches")
    (review,) = stored(demo_database, Review)
    assert (review.source_id, review.verdict, review.new_baseline) == ("ivy-gate", "right", False)


def test_the_overview_updates_itself_and_keeps_what_is_typed(browser, sqlite):
    with visiting(browser, sqlite) as page:
        page.clock.install()
        page.reload()
        page.get_by_role("searchbox").fill("half a wor")
        raise_alarm(sqlite, "w-late")
        page.clock.run_for(5_000)
        expect(page.locator(".alarms")).to_contain_text("w-late")
        expect(page.get_by_role("searchbox")).to_have_value("half a wor")
        expect(page.get_by_role("searchbox")).to_be_focused()


def test_a_clinic_on_the_globe_opens(browser, sqlite):
    scans = simulate_clinics(sites=SITES[:1], weeks=2).clinics[0].scans
    feed(
        sqlite,
        "quito",
        scans,
        Monitor("scan", ScanSettings(sites={"quito": Place(0, -78)})),
    )
    with visiting(browser, sqlite, reduced_motion="reduce") as page:
        page.goto("/clinics", wait_until="networkidle")
        page.locator("canvas").click()  # The globe starts out facing its only clinic.
        expect(page.get_by_role("heading", level=1)).to_have_text("quito")


def test_the_globe_turns_by_itself_and_by_key(browser, demo_database):
    picture = "document.querySelector('canvas').toDataURL()"
    with visiting(browser, demo_database) as page:
        page.goto("/clinics", wait_until="networkidle")
        first = page.evaluate(picture)
        page.wait_for_function(f"first => {picture} != first", arg=first)
        page.get_by_role("button", name="Pause").click()
        paused = page.evaluate(picture)
        page.locator("canvas").press("ArrowLeft")
        assert page.evaluate(picture) != paused


def test_every_page_fits_a_phone(browser, demo_database):
    clinic = "monitor=demo-clinics&source_id=ivy-gate"
    with visiting(browser, demo_database, viewport={"width": 360, "height": 740}) as page:
        alarm = page.get_by_role("link", name="Acute change · w-0000").get_attribute("href")
        for address in [
            *("/", "/clinics", "/devices", "/cohorts", "/backtests", "/pipeline", alarm),
            *(f"/clinic?{clinic}", f"/clinic/drift?{clinic}", f"{alarm}/report"),
            "/device?monitor=demo-wearables&source_id=w-0001",
        ]:
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_signing_in_then_snoozing(browser, sqlite):
    alarm = raise_alarm(sqlite)
    with serving(sqlite, Access(TOKEN)) as address, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}/alarms/{alarm.alarm_id}")
        page.get_by_label("token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Snooze for").click()
        expect(page.locator(".problem")).to_contain_text("needs the reviewer's name")
        page.get_by_label("Your name").fill("Engineer")
        page.get_by_role("button", name="Snooze for").click()
        expect(page.locator("#heading")).to_contain_text("Snoozed until")
        page.get_by_role("button", name="Sign out").click()
        # A list waits for the new page; one text would fail at once on the old page's headings.
        expect(page.get_by_role("heading")).to_have_text(["Sign in"])
