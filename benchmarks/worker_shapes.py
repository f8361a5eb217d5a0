"""The worker on streams that it was not tuned on, each from its first event, warm-up included."""

import argparse
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import msgspec
import numpy as np

from benchmarks.harness.consumers import PATIENCE_SECONDS, Cost, fill_numbas_cache
from benchmarks.harness.report import show
from benchmarks.harness.rig import Rig, running_servers
from tests.support.load import FEATURES, START, Load

Event = dict[str, Any]
Message = tuple[bytes | None, bytes]


@dataclass(frozen=True)
class Stream:
    events: Callable[[], Iterable[Event]]
    topic: str = "wearable"
    keyed: bool = True
    per_wave: int | None = None  # Each wave is stored before the next is sent.

    def waves(self) -> Iterator[list[Message]]:
        messages = map(self._message, self.events())
        while wave := list(itertools.islice(messages, self.per_wave)):
            yield wave

    def _message(self, event: Event) -> Message:
        source = event.get("device_id") or event["clinic_id"]
        return source.encode() if self.keyed else None, msgspec.json.encode(event)


def fleet(load: Load, change: Callable[[Event], Event] = lambda event: event) -> Stream:
    return Stream(lambda: (change(msgspec.json.decode(value)) for _, value in load.singles()))


def continuous(event: Event) -> Event:
    noise = RANDOM.random(len(FEATURES)).tolist()
    return event | {"values": {name: event["values"][name] - noise.pop() for name in FEATURES}}


def wide(event: Event) -> Event:
    more = RANDOM.normal(50, 5, len(MORE_FEATURES)).round(1).tolist()
    return event | {"values": event["values"] | dict(zip(MORE_FEATURES, more, strict=True))}


def flat_and_local(event: Event) -> Event:
    return {"device_id": event["device_id"], "time": event["time"].rstrip("Z"), **event["values"]}


def scored(event: Event) -> Event:
    return event | {"id": event["time"], "score": RANDOM.random(), "cohort": {"firmware": "4.2"}}


def out_of_order(load: Load) -> Iterator[Event]:
    """Each event is delayed by up to a day."""
    events = list(fleet(load).events())
    delays = RANDOM.integers(0, load.devices * load.readings_a_day, len(events))
    return (events[at] for at in np.argsort(np.arange(len(events)) + delays))


def scans(clinics: int = 20, weeks: int = 10, a_week: int = 100) -> Iterator[Event]:
    for number, clinic in itertools.product(range(weeks * a_week), range(clinics)):
        yield {
            "clinic_id": f"c-{clinic}",
            "scan_id": f"s-{number}",
            "time": START + timedelta(weeks=number / a_week),
            "score": RANDOM.random(),
            "values": {"sharpness": RANDOM.normal(0.7, 0.1)},
            "embedding": RANDOM.normal(0, 1, 768).round(6).tolist(),
        }


RANDOM = np.random.default_rng(9)
MORE_FEATURES = [f"channel_{number}" for number in range(200 - len(FEATURES))]
USUAL = Load(devices=50, days=14, interval=1)
STREAMS = {
    "50 devices for two weeks": fleet(USUAL),
    "10 devices for ten weeks": fleet(Load(devices=10, days=70, interval=1)),
    "10,000 devices, every 2 hours": fleet(Load(devices=10_000, days=9, interval=120)),
    "Continuous values": fleet(USUAL, continuous),
    "200 features": fleet(Load(devices=10, days=14, interval=2), wide),
    "Out of order": Stream(lambda: out_of_order(USUAL)),
    "Flat, with local times": fleet(USUAL, flat_and_local),
    "With id, score and cohort": fleet(replace(USUAL, devices=20), scored),
    "Without keys": replace(fleet(replace(USUAL, devices=20)), keyed=False),
    "Each event stored before its device's next": replace(
        fleet(Load(devices=2_000, days=1, interval=180)), per_wave=2_000
    ),
    "Scans with 768-wide embeddings": Stream(scans, topic="scan"),
}


def measure(rig: Rig, stream: Stream) -> Cost:
    with rig.deployment() as deployment:
        worker, events = None, 0
        for wave in stream.waves():
            deployment.send(wave, to=stream.topic)
            worker, events = worker or deployment.start_worker(), events + len(wave)
            deployment.wait_until_caught_up(timeout=PATIENCE_SECONDS)
        assert worker is not None
        assert deployment.scalar("SELECT sum(events) FROM sources") == events
        return Cost.of(worker, events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the streams whose names hold this text")
    only = parser.parse_args().only
    with running_servers() as rig:
        fill_numbas_cache(rig)
        start_up = measure(rig, fleet(Load(devices=1, days=1, interval=5)))
        rows = [
            [name, *(measure(rig, stream) - start_up).figures()]
            for name, stream in STREAMS.items()
            if only in name
        ]
    show(f"Less {start_up.cpu_seconds:.1f} CPU-seconds of start-up", ["", *Cost.HEADINGS], rows)


if __name__ == "__main__":
    main()
