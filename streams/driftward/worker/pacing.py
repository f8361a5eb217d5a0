"""How long the engine works in a round, and how long the worker reads before the next.

Nothing is read while the engine works, so with live traffic the two take short turns.
"""

from collections.abc import Sequence

from driftward.monitors.judge import Urgency
from driftward.worker.scheduling import has_room, is_far_behind, waiting_sources
from driftward.worker.shards import EventShard

LONG_TURN = 0.4  # seconds
_SHORT_TURN = 0.1
_READING, _SHORT_READING = 0.1, 0.05
_SECONDS_FOR_EACH_SOURCE, _LONGEST_TURN = 50e-6, 2.0
_NO_PAUSE = 0.002  # Heartbeats and signals still get through.


def seconds_of_work(shards: Sequence[EventShard], now: float, *, is_quiet: bool) -> float:
    if _is_catching_up(shards, now):
        return _turn_in_a_backlog(shards)
    return LONG_TURN if is_quiet else _SHORT_TURN


def seconds_of_pause(
    shards: Sequence[EventShard], now: float, *, is_quiet: bool, has_more: bool
) -> float:
    if not has_more:
        return _turn_in_a_backlog(shards) if _is_catching_up(shards, now) else _READING
    is_urgent = any(each > Urgency.CALM for shard in shards for each in shard.closing.values())
    if is_urgent or is_quiet:
        return _NO_PAUSE
    # Less reading would make each source's next turn shorter, and so the backlog dearer.
    gathers = _is_catching_up(shards, now) and has_room(shards)
    return _turn_in_a_backlog(shards) if gathers else _SHORT_READING


def _turn_in_a_backlog(shards: Sequence[EventShard]) -> float:
    """Each round looks at every inbox, which must stay a small part of it."""
    return min(max(waiting_sources(shards) * _SECONDS_FOR_EACH_SOURCE, LONG_TURN), _LONGEST_TURN)


def _is_catching_up(shards: Sequence[EventShard], now: float) -> bool:
    return any(is_far_behind(shard, now) for shard in shards)
