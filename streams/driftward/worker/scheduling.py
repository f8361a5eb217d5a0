"""Which sources the engine takes next.

A source costs about a millisecond each time, however few events it has. So its messages wait: for
seconds in a small fleet, for under a minute in a large one, and not at all when they close a pane.
A fleet may share one midnight, so the panes that are likeliest to alarm go first.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, takewhile

from driftward.engine import Engine
from driftward.worker.inbox import Inbox
from driftward.worker.shards import EventShard

MOST_BYTES_HELD = 384 * 2**20
_SECONDS_FOR_EACH_WAITING_SOURCE = 0.005
_LONGEST_WAIT = 45.0
_OVERDUE = 60.0  # seconds, after which nothing may overtake an inbox
_FULL_INBOX = 4 * 2**20  # bytes
_SECONDS_UNTIL_FAR_BEHIND = 10

Due = tuple[EventShard, Inbox]


def is_far_behind(shard: EventShard, now: float) -> bool:
    """By then an alarm is late anyway, and speed matters more."""
    return shard.position < shard.end and now - shard.caught_up_at > _SECONDS_UNTIL_FAR_BEHIND


def must_stop_reading(shards: Sequence[EventShard]) -> bool:
    """The engine has not kept up with the inboxes that were too full, or is made to wait."""
    too_large = any(shard.largest_inbox > 16 * _FULL_INBOX for shard in shards)
    return too_large or sum(shard.bytes_held for shard in shards) > 1.1 * MOST_BYTES_HELD


def due_inboxes(
    shards: Sequence[EventShard], engines: Mapping[str, Engine], now: float, *, everything: bool
) -> Iterator[Due]:
    """The most urgent first. Take only as many as a round can use: the rest cost nothing."""
    for shard in shards:
        if not is_far_behind(shard, now):
            _note_closing(shard, engines[shard.monitor])
    closing = [(shard, inbox) for shard in shards for inbox in shard.closing]
    closing.sort(key=lambda due: (-due[0].closing[due[1]], due[1].since))
    overdue = takewhile(lambda due: due[1].since < now - _OVERDUE, _ripe(shards, now, True))
    given = set()
    for shard, inbox in chain(overdue, closing, _ripe(shards, now, everything), _full(shards)):
        if inbox not in given:
            given.add(inbox)
            yield shard, inbox


def _note_closing(shard: EventShard, engine: Engine) -> None:
    grown = [each for each in shard.grown if each.source_id in engine and each not in shard.closing]
    shard.grown.clear()
    times = shard.decoder.last_times([inbox.last_payload() for inbox in grown])
    for inbox, time in zip(grown, times.tolist(), strict=True):
        watch = engine.peek(inbox.source_id)
        if watch.would_close(time, len(inbox.offsets)):
            shard.closing[inbox] = watch.urgency


def _ripe(shards: Sequence[EventShard], now: float, everything: bool) -> Iterator[Due]:
    sources = Counter[str]()
    for shard in shards:
        sources[shard.monitor] += len(shard.inboxes)

    def waited(shard: EventShard) -> Iterator[Due]:
        wait = min(sources[shard.monitor] * _SECONDS_FOR_EACH_WAITING_SOURCE, _LONGEST_WAIT)
        before = now - (_LONGEST_WAIT if is_far_behind(shard, now) else wait)
        for inbox in shard.inboxes.values():
            if inbox.since > before and not everything:
                return
            yield shard, inbox

    return heapq.merge(*map(waited, shards), key=lambda due: due[1].since)


def _full(shards: Sequence[EventShard]) -> Iterator[Due]:
    """Those that are large and, once too much waits, the fullest tenth."""
    for shard in shards:
        if shard.largest_inbox >= _FULL_INBOX:
            yield from (
                (shard, each) for each in shard.inboxes.values() if each.size >= _FULL_INBOX
            )
    if sum(shard.bytes_held for shard in shards) > MOST_BYTES_HELD:
        waiting = [(shard, inbox) for shard in shards for inbox in shard.inboxes.values()]
        yield from heapq.nlargest(len(waiting) // 10 + 1, waiting, key=lambda due: due[1].size)
