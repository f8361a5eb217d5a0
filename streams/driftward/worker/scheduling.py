"""Which sources the engine takes next.

A source costs about a millisecond each time, however few events it has. So its messages wait: for
seconds in a small fleet, for under a minute in a large one, and not at all when they close a pane.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence

from driftward.engine import Engine
from driftward.worker.shards import EventShard, Inbox

MOST_BYTES_WAITING = 384 * 2**20
_SECONDS_FOR_EACH_WAITING_SOURCE = 0.005
_LONGEST_WAIT = 45.0
_FULL_INBOX = 2**20  # bytes
_FAR_BEHIND = 20_000  # messages; by then an alarm is late anyway, and speed matters more


def due_inboxes(
    shards: Sequence[tuple[EventShard, Engine]], now: float, *, everything: bool
) -> list[tuple[EventShard, Inbox]]:
    """The most urgent first."""
    sources, behind = Counter[str](), Counter[str]()
    for shard, _ in shards:
        sources[shard.monitor] += len(shard.inboxes)
        behind[shard.monitor] += shard.end - shard.position
    closing: list[tuple[EventShard, Inbox]] = []
    ripe: list[tuple[EventShard, Inbox]] = []
    for shard, engine in shards:
        wait = _LONGEST_WAIT
        if behind[shard.monitor] < _FAR_BEHIND:
            wait = min(sources[shard.monitor] * _SECONDS_FOR_EACH_WAITING_SOURCE, wait)
            closing += ((shard, inbox) for inbox in _closing(shard, engine))
        ripe += (
            (shard, inbox)
            for inbox in shard.inboxes.values()
            if everything or inbox.since <= now - wait or len(inbox.data) >= _FULL_INBOX
        )
    ripe.sort(key=lambda each: each[1].since)
    return list(dict.fromkeys([*closing, *ripe, *_overflowing([shard for shard, _ in shards])]))


def _overflowing(shards: Sequence[EventShard]) -> list[tuple[EventShard, Inbox]]:
    """The fullest tenth, once too much waits."""
    if sum(shard.bytes_waiting for shard in shards) <= MOST_BYTES_WAITING:
        return []
    waiting = [(shard, inbox) for shard in shards for inbox in shard.inboxes.values()]
    return heapq.nlargest(len(waiting) // 10 + 1, waiting, key=lambda each: len(each[1].data))


def _closing(shard: EventShard, engine: Engine) -> Iterator[Inbox]:
    known = [inbox for inbox in shard.inboxes.values() if inbox.source_id in engine]
    times = shard.decoder.last_times([inbox.last_payload for inbox in known])
    if times is None:
        return
    for inbox, time in zip(known, times.tolist(), strict=True):
        if engine.peek(inbox.source_id).would_close(time, len(inbox.offsets)):
            yield inbox
