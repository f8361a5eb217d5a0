"""How long the engine works in a round, and how long the worker reads before the next.

Nothing is read while the engine works, so with live traffic the two take short turns.
"""

from collections.abc import Sequence

from driftward.monitors.judge import Urgency
from driftward.worker.scheduling import is_far_behind
from driftward.worker.shards import EventShard

LONG_TURN = 0.4  # seconds
_SHORT_TURN = 0.1
_LONG_READING, _READING, _SHORT_READING = 0.4, 0.1, 0.05
_NO_PAUSE = 0.002  # Heartbeats and signals still get through.


def seconds_of_work(shards: Sequence[EventShard], now: float, *, is_quiet: bool) -> float:
    return LONG_TURN if is_quiet or _is_catching_up(shards, now) else _SHORT_TURN


def seconds_of_pause(
    shards: Sequence[EventShard], now: float, *, is_quiet: bool, has_more: bool
) -> float:
    if not has_more:
        return _LONG_READING if _is_catching_up(shards, now) else _READING
    is_urgent = any(each > Urgency.CALM for shard in shards for each in shard.closing.values())
    return _NO_PAUSE if is_urgent or is_quiet else _SHORT_READING


def _is_catching_up(shards: Sequence[EventShard], now: float) -> bool:
    return any(is_far_behind(shard, now) for shard in shards)
