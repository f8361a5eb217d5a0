"""Which sources the engine takes next.

A source costs about a millisecond each time, however few events it has. So its messages wait: for
seconds in a small fleet, for under a minute in a large one, and not at all when they close a pane.
"""

from collections.abc import Iterator, Sequence

from driftward.engine import Engine
from driftward.worker.shards import EventShard, Inbox

MOST_BYTES_WAITING = 384 * 2**20
_SECONDS_FOR_EACH_WAITING_SOURCE = 0.005
_LONGEST_WAIT = 45.0
_FULL_INBOX = 4_096
_FAR_BEHIND = 50_000  # messages; by then an alarm is late anyway, and speed matters more


def due_inboxes(
    shards: Sequence[tuple[EventShard, Engine]], now: float, *, everything: bool
) -> list[tuple[EventShard, Inbox]]:
    """The most urgent first."""
    waiting = [(shard, inbox) for shard, _ in shards for inbox in shard.inboxes.values()]
    waiting.sort(key=lambda each: each[1].since)
    oldest = now - min(len(waiting) * _SECONDS_FOR_EACH_WAITING_SOURCE, _LONGEST_WAIT)
    held = sum(shard.bytes_waiting for shard, _ in shards)
    overflow = len(waiting) // 10 + 1 if held > MOST_BYTES_WAITING else 0
    due = [
        (shard, inbox)
        for rank, (shard, inbox) in enumerate(waiting)
        if everything
        or inbox.since <= oldest
        or rank < overflow
        or len(inbox.offsets) >= _FULL_INBOX
    ]
    if sum(shard.end - shard.position for shard, _ in shards) < _FAR_BEHIND:
        closing = [(shard, inbox) for shard, engine in shards for inbox in _closing(shard, engine)]
        due = list(dict.fromkeys(closing + due))
    return due


def _closing(shard: EventShard, engine: Engine) -> Iterator[Inbox]:
    known = [inbox for inbox in shard.inboxes.values() if inbox.source_id in engine]
    times = shard.decoder.last_times([inbox.last_payload for inbox in known])
    if times is None:
        return
    for inbox, time in zip(known, times.tolist(), strict=True):
        if engine.peek(inbox.source_id).would_close(time, len(inbox.offsets)):
            yield inbox
