"""Calibration: its figures, its rule, and one device through the real engine."""

import numpy as np
import pytest
from scipy.special import expit, logit

from driftward.alarms.book import AlarmBook, AlarmBookState
from driftward.engine import Engine
from driftward.monitors.ledger import MemoryLedger
from driftward.monitors.model.calibration import follow_calibration, note_uncalibrated
from driftward.monitors.model.reliability import tally
from driftward.records.alarms import AlarmEvent
from driftward.records.model import WeeklyCalibration
from driftward.simulate.wearables import Fleet, Injection
from driftward.times import DAY, to_micros
from tests.support.alarms import WEARABLE


def calibrated(scores):
    return scores


def commoner(scores):
    return expit(logit(scores) + 1.5)


def sharper(scores):
    return expit(4 * logit(scores))


def meaningless(scores):
    return np.full(len(scores), scores.mean())


def follow(truths, labels=150, mean=lambda week: -1, bad_days=0.0):
    """Each of `truths` gives one week's true chances. Returns the messages and the tallies."""
    rng, records, weeks = np.random.default_rng(0), [], []
    book = AlarmBook("m", "s", AlarmBookState(), records.append, dict)
    for week, truth in enumerate(truths):
        scores, days = expit(rng.normal(mean(week), 1.5, labels)), rng.integers(7, size=labels)
        chances = expit(logit(truth(scores)) + rng.normal(0, bad_days, 7)[days])
        weeks.append(tally(7 * week, scores, (rng.random(labels) < chances).astype(float), days))
        weeks[-1].status = follow_calibration(book, weeks, week, budget=0.04)
        note_uncalibrated(book, weeks, week, budget=0.04)
    messages = [record for record in records if isinstance(record, AlarmEvent)]
    return [(to_micros(m.time), m.state, m.severity) for m in messages], weeks


def test_the_figures_are_the_textbook_ones():
    scores, labels = (
        np.array([0.005, 0.095, 0.3, 0.3, 1.0, 7, np.nan]),
        np.array([0, 1, 0, 1, 1, 1, 1]),
    )
    row = tally(4, scores, labels.astype(float), np.zeros(7, int)).record("m", "s")
    assert (row.labels, row.positives, row.expected) == (5, 3, pytest.approx(1.7))
    assert row.brier == pytest.approx((0.005**2 + 0.905**2 + 0.3**2 + 0.7**2) / 5)
    assert row.calibration_error == pytest.approx((abs(1 - 0.1) + abs(1 - 0.6)) / 5)
    assert row.reliability[2] == {
        "low": 0.3,
        "high": 0.4,
        "labels": 2,
        "score": 0.3,
        "observed": 0.5,
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [(calibrated, commoner), (calibrated, meaningless), (calibrated, lambda scores: 1 - scores)],
)
def test_a_change_in_what_scores_mean_alarms_until_it_ends(before, after):
    (raised, resolved), _ = follow([before] * 8 + [after] * 4 + [before] * 8)
    assert raised in [(8, "raised", "warning"), (9, "raised", "warning")]
    assert resolved[1] == "resolved"
    assert 12 < resolved[0] <= 17


def test_a_model_that_never_was_calibrated_is_noted_and_can_still_drift():
    messages, _ = follow([sharper] * 12 + [meaningless] * 2)
    assert [message[1:] for message in messages] == [("raised", "info"), ("raised", "warning")]
    assert messages[1][0] == 12


def test_a_model_that_becomes_calibrated_does_not_warn():
    messages, _ = follow([commoner] * 8 + [calibrated] * 8)
    assert "warning" not in [severity for *_, severity in messages]


def test_sicker_wearers_with_higher_scores_are_no_drift():
    assert follow([calibrated] * 20, mean=lambda week: -2.5 if week < 10 else 0)[0] == []


def test_labels_that_come_in_runs_are_not_counted_as_independent():
    assert follow([calibrated] * 30, labels=700, bad_days=0.8)[0] == []


def test_a_few_labels_never_read_as_stable():
    assert {week.status for week in follow([calibrated] * 10, labels=3)[1]} == {"too_few"}


def test_a_device_alarms_only_once_the_labels_are_known():
    device = Fleet(1, 80, 60, faults=(Injection("miscalibration", 42),), scores=True).device(0)
    engine = Engine(WEARABLE, MemoryLedger(device.labels))
    engine.absorb(device.id, device.rows)
    changes = engine.settle()
    (message,) = [each for each in changes.alarms if each.kind == "calibration_drift"]
    assert 3 < (to_micros(message.time) - device.onsets["miscalibration"]) / DAY <= 35
    assert message.evidence["brier"] > message.evidence["reference_brier"]
    weeks = {row.week: row for row in changes.of(WeeklyCalibration)}
    known = [label for label in device.labels if (label.time.date() - max(weeks)).days < 7]
    assert sum(row.labels for row in weeks.values()) == len(known)
