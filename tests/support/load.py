"""A seeded fleet as Kafka messages, cheap enough to make millions of."""

import itertools
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np
from confluent_kafka import Producer

START = datetime(2026, 1, 5, tzinfo=UTC)
FEATURES = ("heart_rate", "spo2", "skin_temperature", "steps")
QUIET_DAYS = 8  # enough for a device to be judged

# librdkafka's names for the two ways in which clients map a key to a partition.
JAVA_HASHING, LIBRDKAFKA_HASHING = "murmur2_random", "consistent_random"

_SINGLE = (
    b'{"device_id":"%b","time":"%b","values":'
    b'{"heart_rate":%d,"spo2":%d,"skin_temperature":%.2f,"steps":%d}}'
)


@dataclass(frozen=True)
class Load:
    """Devices that report in step. One in ten gains 15 bpm, soon after the quiet days."""

    devices: int
    days: int
    interval: int  # minutes between one device's readings

    def __str__(self):
        return (
            f"{self.devices:,} devices, {len(FEATURES)} features, a reading every "
            f"{self.interval} min for {self.days} days ({self.readings:,} readings)"
        )

    @property
    def readings_a_day(self):
        return 24 * 60 // self.interval

    @property
    def readings(self):
        return self.devices * self.days * self.readings_a_day

    @property
    def keys(self):
        return [b"w-%d" % device for device in range(self.devices)]

    def times(self, day):
        minutes = range(0, 24 * 60, self.interval)
        return [START + timedelta(days=day, minutes=minute) for minute in minutes]

    def values(self, day):
        """For each feature, an array with a row for each time and a column for each device."""
        random = np.random.default_rng(day)
        shape = (self.readings_a_day, self.devices)
        device = np.arange(self.devices)
        rhythm = -np.cos(np.linspace(0, 2 * np.pi, shape[0], endpoint=False))[:, None]
        steps = random.integers(10, 110, shape) * (random.random(shape) < 0.15 + 0.12 * rhythm)
        resting = 56 + device % 17 + random.normal(0, 1, self.devices)
        resting += 15 * ((device % 10 == 0) & (day >= QUIET_DAYS + device % 3))
        heart_rate = resting + 4 * rhythm + 0.3 * steps + random.normal(0, 3, shape)
        spo2 = np.minimum(random.normal(97, 1, shape), 100)
        temperature = random.normal(33.5 - 0.4 * rhythm, 0.3, shape).round(2)
        return heart_rate.round().astype(int), spo2.round().astype(int), temperature, steps

    def rounds(self, days=None):
        """For each time in turn, that time and a single event from every device."""
        keys = self.keys
        for day in days or range(self.days):
            for time, *values in zip(self.times(day), *self.values(day), strict=True):
                stamp = itertools.repeat(_iso(time).encode())
                rows = zip(keys, stamp, *(each.tolist() for each in values), strict=False)
                yield time, [(row[0], _SINGLE % row) for row in rows]

    def singles(self, days=None):
        for _, messages in self.rounds(days):
            yield from messages

    def columns(self, days=None, readings=60):
        """The same readings, several to a message."""
        for day in days or range(self.days):
            times, values = list(map(_iso, self.times(day))), self.values(day)
            for first in range(0, len(times), readings):
                rows = slice(first, first + readings)
                lists = zip(*(each[rows].T.tolist() for each in values), strict=True)
                for key, columns in zip(self.keys, lists, strict=True):
                    named = dict(zip(FEATURES, columns, strict=True))
                    event = {"device_id": key.decode(), "time": times[rows], "values": named}
                    yield key, msgspec.json.encode(event)


def _iso(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


class Sender:
    """A librdkafka producer that keeps order and loses nothing while the broker restarts."""

    def __init__(self, settings):
        self._failures = []
        self.producer = Producer(
            {
                "partitioner": JAVA_HASHING,
                "enable.idempotence": True,
                "enable.metrics.push": False,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._failures.append(error),
                "reconnect.backoff.max.ms": 500,
                **settings,
            }
        )

    def enqueue(self, topic, messages):
        for key, value in messages:
            try:
                self.producer.produce(topic, value, key)
            except BufferError:
                self.flush()
                self.producer.produce(topic, value, key)

    def flush(self):
        unsent = self.producer.flush(120)
        assert not unsent, f"the broker did not take {unsent} messages"
        assert not self._failures, self._failures[0]

    def send(self, topic, messages):
        self.enqueue(topic, messages)
        self.flush()
