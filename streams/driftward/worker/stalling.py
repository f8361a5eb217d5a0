"""Which of a worker's partitions are getting nowhere."""

from collections.abc import Iterable, Mapping

from driftward.worker.batches import Partition
from driftward.worker.scheduling import is_far_behind
from driftward.worker.shards import EventShard, Shard


class StallWatch:
    """In a large fleet's backlog a stored offset stands still for minutes, with nothing amiss."""

    def __init__(self) -> None:
        self.engine_has_worked = False  # since the last look
        self._stored: dict[Partition, int] = {}
        self._read: dict[Partition, int] = {}

    def stuck(
        self, assigned: Iterable[Partition], shards: Mapping[Partition, Shard], now: float
    ) -> set[Partition]:
        """Those with messages to store, and no progress since the last look."""
        moving = {each for each, shard in shards.items() if self._moves(shard, now)}
        self._stored = {each: shard.stored.next_offset for each, shard in shards.items()}
        self._read = {each: shard.position for each, shard in shards.items()}
        self.engine_has_worked = False
        return set(assigned) - moving

    def _moves(self, shard: Shard, now: float) -> bool:
        stored = shard.stored.next_offset
        if stored >= shard.end or stored != self._stored.get(shard.partition):
            return True
        if not isinstance(shard, EventShard):
            return False
        gathers = is_far_behind(shard, now) and shard.position != self._read[shard.partition]
        return gathers or (self.engine_has_worked and bool(shard.inboxes))
