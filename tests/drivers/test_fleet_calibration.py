"""Calibration of a fleet in which no device has enough labels alone."""

import numpy as np
from scipy.special import expit

from driftward.records.cases import Label, Prediction
from driftward.records.model import WeeklyCalibration
from driftward.store import forgetting, reviews, rows
from tests.support.alarms import stored
from tests.support.fleets import MONITOR, Verdicts, moment


def cases(weeks, drift_from=8, devices=150):
    """Two a week for each device, labelled eight days later."""
    predictions, labels = [], []
    for week in weeks:
        rng = np.random.default_rng(week)
        for number, log_odds in enumerate(rng.normal(-1.5, 1.2, 2 * devices).tolist()):
            device, event, day = f"w-{number % devices}", f"e-{week}-{number}", 7 * week + 1
            truth = int(rng.random() < expit(log_odds + 1.2 * (week >= drift_from)))
            predictions.append(
                Prediction(moment(day), MONITOR, device, event, expit(log_odds), None)
            )
            labels.append(Label("wearable", device, event, "", moment(day + 8), truth))
    return predictions, labels


def write(database, records):
    with database.write() as connection:
        rows.write(connection, records)


def fleet_with(database, weeks, **shape):
    write(database, [record for part in cases(range(weeks), **shape) for record in part])
    return Verdicts(database, {"w-0": {}}).advance(7 * weeks + 7)


def weeks_of(database):
    return sorted(stored(database, WeeklyCalibration, source_id="fleet"), key=lambda row: row.week)


def test_the_fleet_alarms_in_the_first_week_that_shows_it(database):
    fleet = fleet_with(database, weeks=12)
    (message,) = fleet.judge()
    assert (message.source_id, message.kind) == ("fleet", "calibration_drift")
    assert message.time == moment(7 * 10)
    weeks = weeks_of(database)
    assert [week.status for week in weeks] == ["too_few", *["stable"] * 7, *["drifted"] * 4]
    assert {week.labels for week in weeks} == {300}
    assert fleet.judge() == []
    assert weeks_of(database) == weeks


def test_labels_may_come_long_after_their_events_or_before_them(database):
    predictions, labels = cases(range(12))
    fleet, half = Verdicts(database, {"w-0": {}}), len(labels) // 2
    write(database, [*predictions[:half], *labels[half:]])
    assert fleet.advance(42).judge() == []
    write(database, labels[:half])
    assert fleet.judge() == []
    write(database, predictions[half:])
    (message,) = fleet.advance(91).judge()
    assert message.time == moment(7 * 10)


def test_a_change_that_a_review_accepted_does_not_alarm_again(sqlite):
    fleet = fleet_with(sqlite, weeks=11)
    (message,) = fleet.judge()
    with sqlite.write() as connection:
        reviews.resolve(connection, message.alarm_id, by="Desk", reason="Flu.", new_baseline=True)
    assert fleet_with(sqlite, weeks=16).judge() == []
    assert weeks_of(sqlite)[-1].status == "stable"


def test_a_handful_of_devices_is_no_fleet(sqlite):
    assert fleet_with(sqlite, weeks=12, devices=4).judge() == []
    assert {week.status for week in weeks_of(sqlite)} == {"too_few"}


def test_a_forgotten_device_s_labels_leave_the_figures(sqlite):
    fleet = fleet_with(sqlite, weeks=4)
    fleet.judge()
    with sqlite.write() as connection:
        forgetting.reset(connection, None, "w-7")
    fleet.judge()
    assert {week.labels for week in weeks_of(sqlite)} == {298}
