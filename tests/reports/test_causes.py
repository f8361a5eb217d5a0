"""Each simulated fault's report ranks its true cause first."""

from datetime import date, timedelta

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.drivers.fleet import judge_fleet
from driftward.events.rows import concatenate
from driftward.monitors.judge import Monitor
from driftward.records.cases import Label
from driftward.reports.rendering import as_html, as_markdown
from driftward.simulate.clinics import START, Site, simulate_clinics
from driftward.simulate.wearables import Fleet, Injection
from driftward.store.database import open_database
from driftward.store.rows import write
from driftward.times import DAY, WEEK, to_datetime
from tests.support.alarms import MONDAY, WEARABLE, feed
from tests.support.clinics import CUTOFF, scans, validation

FIRST_DAY = date(2026, 1, 5)


def device_with(fault):
    return Fleet(1, 34, every=15, faults=(Injection(fault, 24.4),)).device(0)


def watch_clinic(database, fault, change=lambda scans, since_onset: None):
    network = simulate_clinics(sites=(Site("leeds", 0, 0, fault, 5),), weeks=9)
    (clinic,) = network.clinics
    change(clinic.scans, clinic.scans.time >= START + 4 * WEEK)
    monitor = Monitor("scan", ScanSettings(cutoff=network.cutoff), network.validation)
    feed(database, "leeds", clinic.scans, monitor)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("fever", "A change in the wearer's health"),
        ("noise", "The sensor, or how it is worn"),
        ("stuck", "A fault in the equipment or its data feed"),
    ],
)
def test_a_device_fault(database, incident_of, fault, cause):
    feed(database, "w-1", device_with(fault).rows)
    incident = incident_of(database, "w-1")
    assert incident.causes[0].title == cause
    assert abs(incident.onset - (FIRST_DAY + timedelta(24))).days <= 1
    assert incident.plots
    assert "device_age_days" not in str(incident.causes)


@pytest.mark.parametrize(("updated_on", "is_blamed"), [(24.4, True), (3, False)])
def test_a_firmware_update_is_blamed_only_at_the_onset(db_url, incident_of, updated_on, is_blamed):
    events = device_with("noise").rows
    updated = events.time >= MONDAY + updated_on * DAY
    events.fields["cohort"] = np.where(updated, '{"fw":"5.0"}', '{"fw":"4.9"}').astype(object)
    with open_database(db_url, create=True) as database:
        feed(database, "w-1", events)
        causes = incident_of(database, "w-1").causes
    assert ("fw went from 4.9 to 5.0 on 2026-01-29" in causes[0].evidence) is is_blamed
    assert any("cohort field" in cause.title for cause in causes) is is_blamed


def test_a_cohorts_incident_and_one_of_its_devices(database, incident_of):
    fault = Injection("stuck", 20, cohort={"firmware": "4.2"})
    devices = list(Fleet(24, 24, every=30, faults=(fault,)))
    for device in devices:
        feed(database, device.id, device.rows)
    judge_fleet(database, "wearable", WEARABLE.settings)
    shared = incident_of(database, "cohort:firmware=4.2")
    assert shared.causes[0].title == "Something particular to this cohort"
    assert as_markdown(shared).startswith("# Cohort drift: cohort firmware=4.2\n")
    assert len(shared.plots) == 1
    member = next(device for device in devices if device.onsets)
    assert shared.alarm.alarm_id in incident_of(database, member.id).causes[0].evidence


def test_a_shift_in_the_models_scores(database, incident_of):
    fleet = Fleet(1, 55, every=15, scores=True, faults=(Injection("score_shift", 35),))
    feed(database, "w-1", fleet.device(0).rows)
    incident = incident_of(database, "w-1", kind="prediction_drift")
    assert incident.causes[0].title == "A new model, threshold or preprocessing"
    assert "Mean score" in incident.plots[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raised_cutoff", "The referral cut-off was raised"),
        ("worn_camera", "Equipment that is wearing or drifting"),
        ("other_population", "A shift in the population, or a change of equipment or protocol"),
    ],
)
def test_a_clinic_fault(database, incident_of, fault, cause):
    watch_clinic(database, fault)
    incident = incident_of(database, "leeds")
    assert incident.causes[0].title == cause
    assert abs(incident.onset - (FIRST_DAY + timedelta(weeks=4))).days <= 7
    if fault != "raised_cutoff":  # Under drift, no catch rate may be stated.
        assert incident.unverified[0].startswith("The catch rate.")
        assert not any("catch rate" in figure.label.lower() for figure in incident.figures)


def test_a_changed_case_mix_is_named_and_a_steady_one_is_not(db_url, incident_of):
    def add_cohorts(scans, since_onset):
        random = np.random.default_rng(0)
        old = random.random(len(scans)) < np.where(since_onset, 0.7, 0.2)
        sexes = random.choice(["f", "m"], len(scans))
        texts = [
            f'{{"age":"{65 if o else 40}+","sex":"{s}"}}' for o, s in zip(old, sexes, strict=True)
        ]
        scans.fields["cohort"] = np.array(texts, object)

    with open_database(db_url, create=True) as database:
        watch_clinic(database, "other_population", add_cohorts)
        incident = incident_of(database, "leeds")
    assert incident.causes[0].title == "A shift in the population"
    assert incident.causes[0].evidence.startswith("age is 65+ on")
    assert "sex is" not in as_html(incident)


def test_a_version_that_starts_with_the_week_is_dated_to_it_and_named_once(database, incident_of):
    def release(scans, since_onset):
        scans.time[since_onset.argmax()] = START + 4 * WEEK
        scans.fields["model_version"] = np.where(since_onset, "3.0", "2.1").astype(object)

    watch_clinic(database, "none", release)
    incident = incident_of(database, "leeds")
    assert incident.onset == incident.week == FIRST_DAY + timedelta(weeks=4)
    assert [cause.title for cause in incident.causes] == [
        "A model version was deployed without a reference"
    ]


def test_skewed_grades_are_not_put_down_to_the_equipment(database, incident_of):
    rows = concatenate([scans(np.random.default_rng(week), 200, week) for week in (1, 2)])
    referred, known = rows[rows.fields["referred"] == 1].fields, to_datetime(START + 6 * DAY)
    graded = zip(referred["id"], map(int, referred["truth"]), strict=True)
    with database.write() as connection:
        write(connection, [Label("scan", "leeds", id, "", known, label) for id, label in graded])
    feed(database, "leeds", rows, Monitor("scan", ScanSettings(cutoff=CUTOFF), validation()))
    (cause,) = incident_of(database, "leeds").causes
    assert cause.evidence.startswith("100% of the graded scans were referred")


def test_an_escalated_alarm_shows_the_week_of_its_evidence(database, incident_of):
    rng = np.random.default_rng(0)
    weeks = [scans(rng, 90, week, features=20) for week in range(1, 6)]
    weeks[1].values[0] += 1.5
    weeks[3].values += 3
    monitor = Monitor("scan", ScanSettings(cutoff=CUTOFF), validation(features=20))
    feed(database, "leeds", concatenate(weeks), monitor)
    incident = incident_of(database, "leeds")
    assert incident.onset == FIRST_DAY + timedelta(weeks=1)
    assert incident.week == FIRST_DAY + timedelta(weeks=3)
    assert {movement.status for movement in incident.movements} == {"drifted"}
    assert sum(figure.label.startswith("Distance") for figure in incident.figures) == 12


@pytest.mark.parametrize("kind", ["harm", "performance"])
def test_misses_that_only_the_grades_show(database, incident_of, kind):
    rng = np.random.default_rng(0)
    rows = concatenate([scans(rng, 90, week) for week in range(1, 6)])
    known = to_datetime(START + 2 * WEEK)
    with database.write() as connection:
        write(connection, [Label("scan", "leeds", s, "", known, 1) for s in rows.fields["id"][:90]])
    feed(database, "leeds", rows, Monitor("scan", ScanSettings(cutoff=CUTOFF), validation()))
    incident = incident_of(database, "leeds", kind=kind)
    caught = int(rows.fields["referred"][:90].sum())
    assert incident.causes[0].title.startswith("Cases that the model does not see")
    assert incident.causes[0].evidence.endswith(f"but grades show {caught / 90:.0%}.")
    assert (f"caught: {caught} of 90." in incident.alarm.summary) is (kind == "harm")
