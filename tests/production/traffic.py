"""The events that every production test sends, and what an undisturbed run makes of them."""

import csv
import json
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from tests.support.load import START, Load

CLINICS, WEEKS, SCANS_A_WEEK = 6, 12, 40
SMALL = Load(devices=21, days=14, interval=10)


def _cases(random, size, faithful=True):
    """Scores that are calibrated, unless the model has lost touch with the truth."""
    scores = random.beta(0.5, 1.2, size).round(4)
    labels = random.random(size) < (scores if faithful else 1 - scores)
    return zip(
        scores.tolist(), random.normal(size=size).round(3).tolist(), labels.tolist(), strict=True
    )


def scan_monitor(folder):
    """Configuration for the default monitors, with a validation set so that labels matter."""
    validation = folder / "validation.csv"
    with validation.open("w", newline="") as file:
        rows = [(*case, int(label)) for *case, label in _cases(np.random.default_rng(0), 1000)]
        csv.writer(file).writerows([("score", "sharpness", "label"), *rows])
    return (
        '[monitors.wearable]\nkind = "wearable"\n'
        f'[monitors.scan]\nkind = "scan"\nreference = "{validation}"\ncutoff = 0.2\n'
    )


def scans_and_labels():
    """Only the labels show that the model fails at the first clinic."""
    random, scans, labels = np.random.default_rng(1), [], []
    for week in range(WEEKS):
        for clinic in range(CLINICS):
            cases = _cases(random, SCANS_A_WEEK, faithful=clinic > 0)
            for number, (score, sharpness, label) in enumerate(cases):
                time = START + timedelta(weeks=week, hours=4 * number)
                case = {"clinic_id": f"clinic-{clinic}", "scan_id": f"s-{week}-{number}"}
                scans.append(_message(case, time, score=score, values={"sharpness": sharpness}))
                labels.append(_message(case, time + timedelta(days=10), label=int(label)))
    return scans, labels


def _message(case, time, **fields):
    return case["clinic_id"].encode(), json.dumps(
        {**case, "time": time.isoformat(), **fields}
    ).encode()


def send_everything(deployment, load, **producer_settings):
    # Labels go first: one that arrives after its week was decided counts only from the next.
    scans, labels = scans_and_labels()
    deployment.send(labels, to="labels", **producer_settings)
    deployment.send(scans, to="scan", **producer_settings)
    deployment.send(load.singles(), **producer_settings)


@dataclass(frozen=True)
class Outcome:
    tables: dict
    alarms: dict  # by (alarm_id, sequence), since the topic may repeat a message

    @classmethod
    def of(cls, deployment, load):
        """Let the running workers finish, and see what they left."""
        deployment.wait_until_caught_up(timeout=600)
        deployment.wait_until_stored(load.readings)
        deployment.wait_until_stored(CLINICS * WEEKS * SCANS_A_WEEK, feature="sharpness")
        alarms = {(each["alarm_id"], each["sequence"]): each for each in deployment.published()}
        for worker in deployment.processes:
            assert "failed with" not in worker.log, worker.log  # an error that nothing expected
        return cls(deployment.tables(), alarms)

    def assert_same_as(self, expected):
        for table, rows in expected.tables.items():
            assert_same_rows(table, self.tables[table], rows)
        assert_same_rows("the alarm topic", self.alarms.values(), expected.alarms.values())


def assert_same_rows(where, actual, expected):
    actual, expected = Counter(map(repr, actual)), Counter(map(repr, expected))
    surplus, lacking = sorted(actual - expected), sorted(expected - actual)
    assert not surplus + lacking, (
        f"{where} has {len(surplus)} rows too many, such as {surplus[:1]}, "
        f"and lacks {len(lacking)}, such as {lacking[:1]}"
    )


def undisturbed(deployment, load):
    send_everything(deployment, load)
    deployment.start_worker()
    outcome = Outcome.of(deployment, load)
    stored = {(row["alarm_id"], row["sequence"]) for row in outcome.tables["alarm_events"]}
    assert stored == outcome.alarms.keys()
    assert {alarm["monitor"] for alarm in outcome.alarms.values()} == {"wearable", "scan"}
    return outcome
