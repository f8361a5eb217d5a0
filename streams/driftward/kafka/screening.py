"""Check events as the worker will, before they are sent, and pack the good ones into messages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from driftward.config.deployment import Config
from driftward.errors import InputError
from driftward.events.decoding import Decoder
from driftward.events.labels import decode_labels
from driftward.events.refusals import Refusal, RefusedError
from driftward.kafka.plain import is_plain_reading
from driftward.kafka.producer import Message

_PACKED_BYTES = 256 * 2**10


class Screened(NamedTuple):
    messages: list[Message]
    refusals: list[Refusal]  # by position among the payloads


class Screen:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._decoders = {name: Decoder(settings) for name, settings in config.monitors.items()}
        self._take_plain_readings = {
            name
            for name, one in config.monitors.items()
            if one.kind == "wearable" and not one.fields
        }

    def of(self, monitor: str | None, payloads: Sequence[bytes]) -> Screened:
        """A monitor's events or, with none, labels."""
        return self._labels(payloads) if monitor is None else self._events(monitor, payloads)

    def refusal_of(self, monitor: str | None, payload: bytes) -> Refusal | None:
        if monitor in self._take_plain_readings and is_plain_reading(payload):
            return None
        return next(iter(self.of(monitor, [payload]).refusals), None)

    def _events(self, monitor: str, payloads: Sequence[bytes]) -> Screened:
        if monitor not in self._decoders:
            raise InputError(f"There is no monitor {monitor!r}, only {', '.join(self._decoders)}.")
        decoder, topic = self._decoders[monitor], self._config.topic_of(monitor)
        positions, pieces, refusals = [], [], []
        for position, payload in enumerate(payloads):
            try:
                own, refused = decoder.split(payload)
            except RefusedError as error:
                own, refused = [], error
            pieces += own
            positions += [position] * len(own)
            if refused:
                refusals.append(Refusal(position, refused.reason, refused.detail))
        runs, undecoded = decoder.decode([payload for _, payload in pieces])
        refusals += [one._replace(position=positions[one.position]) for one in undecoded]
        messages: list[Message] = []
        # What decoded as one run will decode as one message.
        for run in runs:
            messages += _packed(topic, [pieces[at] for at in dict.fromkeys(run.messages.tolist())])
        return Screened(messages, sorted(refusals))

    def _labels(self, payloads: Sequence[bytes]) -> Screened:
        pieces, refusals = [], []
        for position, payload in enumerate(payloads):
            try:
                pieces += [(label.source_id, payload) for label in decode_labels(payload)[:1]]
            except RefusedError as refused:
                refusals.append(Refusal(position, refused.reason, refused.detail))
        return Screened(list(_packed(self._config.labels_topic, pieces)), refusals)


def _packed(topic: str, pieces: list[tuple[str, bytes]]) -> Iterator[Message]:
    """Each source's payloads as arrays, in order: a message costs far more than an event."""
    groups: dict[str, list[list[bytes]]] = defaultdict(list)
    room: dict[str, int] = defaultdict(int)
    for source_id, payload in pieces:
        if len(payload) > room[source_id]:
            groups[source_id].append([])
            room[source_id] = _PACKED_BYTES
        groups[source_id][-1].append(payload)
        room[source_id] -= len(payload)
    for source_id, own in groups.items():
        for group in own:
            yield Message(topic, source_id, group[0] if len(group) == 1 else _array(group))


def _array(payloads: list[bytes]) -> bytes:
    items = (one[1:-1] if one.startswith(b"[") else one for one in map(bytes.strip, payloads))
    return b"[" + b",".join(items) + b"]"
