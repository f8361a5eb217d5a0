"""Which sources the engine takes next.

A source costs about a millisecond each time, however few events it has. So its messages wait: for
seconds in a small fleet, for under a minute in a large one, and not at all when they close a pane.
A fleet may share one midnight, so the panes that are likeliest to alarm go first.

A backlog's time and room grow with the fleet. Were they fixed, a large fleet's turns would leave no
time for reading, and so grow ever shorter.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, takewhile

from driftward.engine import Engine
from driftward.worker.inbox import Inbox
from driftward.worker.shards import EventShard

_LEAST_ROOM, _ROOM_FOR_EACH_SOURCE = 384 * 2**20, 32 * 2**10  # bytes, for all that waits
_SECONDS_FOR_EACH_SOURCE, _SECONDS_FOR_EACH_IN_A_BACKLOG = 0.005, 0.01
_LONG_WAIT = 45.0  # the longest for live traffic, and the shortest for a backlog
_SECONDS_UNTIL_OVERDUE = 15.0  # past that, after which nothing may overtake an inbox
_FULL_INBOX = 4 * 2**20  # bytes
_SECONDS_UNTIL_FAR_BEHIND = 10

Due = tuple[EventShard, Inbox]


def is_far_behind(shard: EventShard, now: float) -> bool:
    """By then an alarm is late anyway, and speed matters more."""
    return shard.position < shard.end and now - shard.caught_up_at > _SECONDS_UNTIL_FAR_BEHIND


def must_stop_reading(shards: Sequence[EventShard]) -> bool:
    """The engine has not kept up with the inboxes that were too full, or is made to wait."""
    too_large = any(shard.largest_inbox > 16 * _FULL_INBOX for shard in shards)
    return too_large or _share_of_room(shards) > 1.1


def has_room(shards: Sequence[EventShard]) -> bool:
    """No inbox is due for its size."""
    return all(each.largest_inbox < _FULL_INBOX for each in shards) and _share_of_room(shards) <= 1


def waiting_sources(shards: Sequence[EventShard]) -> int:
    return sum(len(shard.inboxes) for shard in shards)


def due_inboxes(
    shards: Sequence[EventShard], engines: Mapping[str, Engine], now: float, *, everything: bool
) -> Iterator[Due]:
    """The most urgent first. Take only as many as a round can use: the rest cost nothing."""
    for shard in shards:
        if not is_far_behind(shard, now):
            _note_closing(shard, engines[shard.monitor])
    closing = [(shard, inbox) for shard in shards for inbox in shard.closing]
    closing.sort(key=lambda due: (-due[0].closing[due[1]], due[1].since))
    overdue = _waited(
        shards, lambda shard: now - _longest_wait(shard, shards, now) - _SECONDS_UNTIL_OVERDUE
    )
    ripe = _waited(
        shards, lambda shard: math.inf if everything else now - _wait(shard, shards, now)
    )
    given = set()
    for shard, inbox in chain(overdue, closing, ripe, _full(shards)):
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


def _longest_wait(shard: EventShard, shards: Sequence[EventShard], now: float) -> float:
    if not is_far_behind(shard, now):
        return _LONG_WAIT
    return max(waiting_sources(shards) * _SECONDS_FOR_EACH_IN_A_BACKLOG, _LONG_WAIT)


def _wait(shard: EventShard, shards: Sequence[EventShard], now: float) -> float:
    if is_far_behind(shard, now):
        return _longest_wait(shard, shards, now)
    alike = [each for each in shards if each.monitor == shard.monitor]
    return min(waiting_sources(alike) * _SECONDS_FOR_EACH_SOURCE, _LONG_WAIT)


def _waited(shards: Sequence[EventShard], since: Callable[[EventShard], float]) -> Iterator[Due]:
    """The inboxes that have waited at least since their shard's moment, the oldest first."""

    def of_shard(shard: EventShard) -> Iterator[Due]:
        moment = since(shard)
        for inbox in takewhile(lambda inbox: inbox.since <= moment, shard.inboxes.values()):
            yield shard, inbox

    return heapq.merge(*map(of_shard, shards), key=lambda due: due[1].since)


def _share_of_room(shards: Sequence[EventShard]) -> float:
    room = max(waiting_sources(shards) * _ROOM_FOR_EACH_SOURCE, _LEAST_ROOM)
    return sum(shard.bytes_held for shard in shards) / room


def _full(shards: Sequence[EventShard]) -> Iterator[Due]:
    """Those that are large and, once too much waits, the fullest tenth."""
    for shard in shards:
        if shard.largest_inbox >= _FULL_INBOX:
            yield from (
                (shard, each) for each in shard.inboxes.values() if each.size >= _FULL_INBOX
            )
    if _share_of_room(shards) > 1:
        waiting = [(shard, inbox) for shard in shards for inbox in shard.inboxes.values()]
        yield from heapq.nlargest(len(waiting) // 10 + 1, waiting, key=lambda due: due[1].size)
