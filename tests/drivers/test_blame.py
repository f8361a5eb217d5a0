"""Which cohort an incident names."""

import numpy as np
import pytest

from tests.support.fleets import Verdicts, mixed_cohorts


def blamed(fleet, day=40):
    return [m.cohort for m in fleet.advance(day).judge() if m.state == "raised"]


def busy(database, cohorts):
    """A fleet that spends its whole alert budget on false alarms."""
    return Verdicts(database, cohorts).add_false_alarms(days=60)


def confounded(devices, seed):
    """Skin tone V has firmware 4.2 nine times in ten, and the others one time in ten."""
    rng, cohorts = np.random.default_rng(seed), mixed_cohorts(devices, seed)
    for cohort in cohorts.values():
        is_new = rng.random() < (0.9 if cohort["skin_tone"] == "V" else 0.1)
        cohort["firmware"] = "4.2" if is_new else "4.1"
    return cohorts


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("cause", [{"skin_tone": "V"}, {"firmware": "4.2"}])
def test_a_field_that_only_goes_with_the_cause_is_not_blamed(sqlite, cause, seed):
    fleet = busy(sqlite, confounded(300, seed))
    assert blamed(fleet.strike(fleet.having(**cause), day=20, over=6)) == [cause]


def test_fields_that_cannot_be_told_apart_are_both_named_in_one_incident(sqlite):
    cohorts = {f"w-{i}": {"batch": str(i % 3), "firmware": f"4.{i % 3}"} for i in range(60)}
    fleet = Verdicts(sqlite, cohorts)
    (message,) = fleet.strike(fleet.having(batch="2"), day=20).advance(30).judge()
    assert "batch 2" in message.summary
    assert "firmware 4.2, so the data cannot say which" in message.summary
    assert message.evidence["alternatives"] == [{"firmware": "4.2"}]


def test_a_fault_that_needs_two_fields_names_both(sqlite):
    fleet, cause = busy(sqlite, mixed_cohorts(900)), {"firmware": "4.2", "skin_tone": "VI"}
    assert blamed(fleet.strike(fleet.having(**cause), day=20, over=2)) == [cause]


def test_two_faults_at_once_are_two_incidents(sqlite):
    fleet = busy(sqlite, mixed_cohorts(300))
    fleet.strike(fleet.having(firmware="4.2"), day=20)
    fleet.strike(fleet.having(skin_tone="V"), day=21, rule="level:spo2")
    assert blamed(fleet) == [{"firmware": "4.2"}, {"skin_tone": "V"}]


def test_one_fault_that_shows_in_several_ways_is_one_incident(sqlite):
    fleet = Verdicts(sqlite, mixed_cohorts(300))
    struck = fleet.having(firmware="4.2")
    fleet.strike(struck, day=20).strike(struck[:30], day=26, rule="level:spo2")
    assert blamed(fleet) == [{"firmware": "4.2"}]
    assert fleet.incidents()[0].incident.rules == ["level:heart_rate", "level:spo2"]


def test_a_small_cohort_whose_alarms_all_differ_is_still_seen(sqlite):
    fleet = Verdicts(sqlite, {f"w-{i}": {"skin_tone": "V" if i < 6 else "II"} for i in range(60)})
    for number, device in enumerate(fleet.having(skin_tone="V")):
        fleet.strike([device], day=20, rule=f"level:feature_{number}")
    assert blamed(fleet) == [{"skin_tone": "V"}]


def test_a_cohort_too_small_to_show_is_not_blamed(sqlite):
    fleet = Verdicts(sqlite, {f"w-{i}": {"skin_tone": "V" if i < 4 else "II"} for i in range(200)})
    assert blamed(fleet.strike(fleet.having(skin_tone="V"), day=20)) == []


def test_a_change_in_every_cohort_is_one_incident_that_blames_none(sqlite):
    fleet = busy(sqlite, mixed_cohorts(300))
    (message,) = fleet.strike(fleet.cohorts, day=20).advance(40).judge()
    assert (message.source_id, message.kind, message.cohort) == ("fleet", "input_drift", {})
    assert "No cohort stands out." in message.summary


def test_a_fault_in_the_only_firmware_names_it_without_blame(sqlite):
    fleet = Verdicts(sqlite, {f"w-{i}": {"firmware": "4.2"} for i in range(60)})
    (message,) = fleet.strike(fleet.cohorts, day=20).advance(40).judge()
    assert "They have firmware 4.2, but too few devices differ" in message.summary


def test_a_rollout_blames_the_new_firmware_and_a_rollback_not_the_old(sqlite):
    fleet = busy(sqlite, {f"w-{i}": {"firmware": "4.1"} for i in range(300)}).advance(15)
    updated = list(fleet.cohorts)[:100]
    fleet.move(updated, day=16, firmware="4.2")
    fleet.strike(updated, day=18, lasts=12).advance(23)
    fleet.move(updated, day=24, firmware="4.3")
    assert blamed(fleet, day=50) == [{"firmware": "4.2"}]


def test_a_cohort_that_syncs_late_does_not_make_the_others_look_ill(sqlite):
    fleet = Verdicts(sqlite, mixed_cohorts(300)).advance(19)
    prompt = fleet.having(firmware="4.1") + fleet.having(firmware="4.3")
    messages = fleet.strike(fleet.cohorts, day=20, over=1).advance(21, prompt).judge()
    assert [message.cohort for message in messages] == [{}]


def test_devices_that_a_firmware_silences_are_an_incident(sqlite):
    fleet = Verdicts(sqlite, mixed_cohorts(300)).advance(19)
    dead = fleet.having(firmware="4.2")[:40]
    fleet.strike(dead, day=21, rule="silence", over=1).advance(22, fleet.cohorts.keys() - dead)
    messages = fleet.store_alarms(22, dead).judge()
    assert [message.cohort for message in messages] == [{"firmware": "4.2"}]


@pytest.mark.parametrize("devices", [40, 300])
def test_a_year_of_false_alarms_raises_no_incident(sqlite, devices):
    fleet = Verdicts(sqlite, mixed_cohorts(devices)).add_false_alarms(days=365)
    assert fleet.advance(364).judge() == []
