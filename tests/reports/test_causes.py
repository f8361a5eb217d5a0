"""Each simulated fault's report ranks its true cause first."""

from datetime import date, timedelta

import numpy as np
import pytest

from driftward.config.scan import ScanSettings
from driftward.drivers.fleet import judge_fleet
from driftward.monitors.judge import Monitor
from driftward.reports.rendering import as_html, as_markdown
from driftward.simulate.clinics import START, Site, simulate_clinics
from driftward.simulate.wearables import Fleet, Injection
from driftward.store.database import open_database
from driftward.times import DAY, WEEK
from tests.support.alarms import MONDAY, WEARABLE, feed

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
