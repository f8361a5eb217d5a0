"""What a worker has read from a partition and not yet stored.

Kafka is the journal. A source's messages wait in its inbox, so that the engine gets many at once.
The partition's stored offset stays at the oldest waiting message, and each source's state notes
its own offset, so that after a crash each message counts once.
"""

import time
from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import dropwhile, islice
from typing import NamedTuple

from driftward.events.decoding import Decoder
from driftward.events.labels import decode_labels
from driftward.events.refusals import Reason, RefusedError
from driftward.monitors.judge import Urgency
from driftward.records.cases import Label
from driftward.records.pipeline import Offset
from driftward.worker.batches import Batch, KafkaRecord, Partition
from driftward.worker.inbox import Inbox

# A producer sends to each partition apart, so its messages may land this far out of step.
GRACE_MS = 1_000
_RECORDS_AT_ONCE = 64  # so that they stay in the CPU's cache


class Rejected(NamedTuple):
    partition: Partition
    offset: int
    key: bytes | None
    payload: bytes | None
    reason: Reason
    detail: str


class Stray(NamedTuple):
    """A message that must go through the database to reach its source's partition."""

    sent: int  # epoch ms
    offset: int
    payload: bytes


class Shard:
    def __init__(self, stored: Offset) -> None:
        self.stored = stored
        self.partition: Partition = (stored.topic, stored.partition)
        self.position = stored.next_offset  # of the next record to read
        self.end = max(stored.end_offset, self.position)
        self.frontier = 0
        self.caught_up_at = 0.0
        self.rejected: list[Rejected] = []

    def next_offset(self, done: Container[object]) -> int:
        """Where to start again after a crash, once these inboxes are stored."""
        return self.position

    def take(self, batch: Batch, now: float) -> bool:
        """False if records were lost on the way, as Faust may do around a rebalance."""
        if batch.start > self.position:
            return False
        unread = dropwhile(lambda record: record.offset < self.position, batch.records)
        last = None
        while records := list(islice(unread, _RECORDS_AT_ONCE)):
            self._route(records, now)
            last = records[-1]
            self.position = last.offset + 1  # The next record may turn out unreadable.
        self.position = max(self.position, batch.end)
        self.end = max(self.end, batch.topic_end or 0, self.position)
        if batch.topic_end is not None and self.position >= batch.topic_end:
            self.caught_up_at = now
        if batch.topic_end is not None and self.position >= self.end:
            self.frontier = int(now * 1_000) - GRACE_MS
        elif last:
            self.frontier = sent_at(last, now) - 1
        return True

    def _route(self, records: Sequence[KafkaRecord], now: float) -> None:
        raise NotImplementedError

    def _is_new(self, record: KafkaRecord) -> bool:
        return record.offset >= self.stored.read_offset

    def _reject(self, record: KafkaRecord, refused: RefusedError) -> None:
        if self._is_new(record):
            message = self.partition, record.offset, record.key, record.value
            self.rejected.append(Rejected(*message, refused.reason, refused.detail))


class LabelShard(Shard):
    def __init__(self, stored: Offset) -> None:
        super().__init__(stored)
        self.labels: list[Label] = []

    def _route(self, records: Sequence[KafkaRecord], now: float) -> None:
        for record in records:
            try:
                self.labels += decode_labels(record.value)
            except RefusedError as refused:
                self._reject(record, refused)


class EventShard(Shard):
    def __init__(self, stored: Offset, monitor: str, decoder: Decoder) -> None:
        super().__init__(stored)
        self.monitor, self.decoder = monitor, decoder
        self.inboxes: dict[bytes | None, Inbox] = {}  # by key, oldest first; none is empty
        self.grown: set[Inbox] = set()  # since the scheduler last looked
        self.closing: dict[Inbox, Urgency] = {}  # those that end a pane
        self.bytes_held = self.largest_inbox = 0  # as of the last `take_stock`
        self.strays: dict[str, list[Stray]] = defaultdict(list)
        self.cleared = self.position  # The labels sent before earlier offsets are all stored.

    def next_offset(self, done: Container[object]) -> int:
        firsts = [
            self._first_uncleared(inbox) if inbox in done else inbox.offsets[0]
            for inbox in self.inboxes.values()
        ]
        return min(firsts, default=self.position)

    def take_stock(self) -> None:
        """Compress what waits, and measure it."""
        inboxes = self.inboxes.values()
        for inbox in inboxes:
            inbox.compress()
        self.bytes_held = sum(inbox.bytes_held for inbox in inboxes)
        self.largest_inbox = max((inbox.size for inbox in inboxes), default=0)

    def send_away(self, inbox: Inbox) -> None:
        """Its source turns out to belong to another partition."""
        new = inbox.between(self.stored.read_offset, self.position)
        for offset, payload in zip(inbox.offsets[new], inbox.payloads[new], strict=True):
            self.strays[inbox.source_id].append(Stray(inbox.sent, offset, payload))
        self.finish(inbox, self.position)

    def finish(self, inbox: Inbox, end: int) -> None:
        """Let go of its messages before this offset."""
        inbox.drop_before(end)
        key = inbox.source_id.encode()
        del self.inboxes[key]
        self.closing.pop(inbox, None)
        self.grown.discard(inbox)
        if inbox.offsets:  # What is left has only just come.
            self.inboxes[key], inbox.since = inbox, time.time()
            self.grown.add(inbox)

    def _first_uncleared(self, inbox: Inbox) -> int:
        uncleared = inbox.offsets[inbox.between(self.cleared, self.position)]
        return uncleared[0] if uncleared else self.position

    def _route(self, records: Sequence[KafkaRecord], now: float) -> None:
        find_inbox, read_header = self.inboxes.get, self.decoder.read_header
        for record in records:
            if (inbox := find_inbox(record.key)) is not None:
                payload: bytes = record.value  # type: ignore[assignment]
                try:
                    if str(read_header(payload).source) == inbox.source_id:
                        inbox.add(record.offset, payload)
                        self.grown.add(inbox)
                        continue
                except (ValueError, TypeError, RecursionError):
                    pass
            self._route_slowly(record, now)

    def _route_slowly(self, record: KafkaRecord, now: float) -> None:
        try:
            pieces, skipped = self.decoder.split(record.value, record.key)
        except RefusedError as refused:
            pieces, skipped = [], refused
        if skipped:
            self._reject(record, skipped)
        for source_id, payload in pieces:
            if record.key == source_id.encode():
                if record.key not in self.inboxes:
                    self.inboxes[record.key] = Inbox(source_id, now, sent_at(record, now))
                self.inboxes[record.key].add(record.offset, payload)
                self.grown.add(self.inboxes[record.key])
            elif self._is_new(record):
                self.strays[source_id].append(Stray(sent_at(record, now), record.offset, payload))


def sent_at(record: KafkaRecord, now: float) -> int:
    return min(record.timestamp or 0, int(now * 1_000))
