"""The partitions that the group gave this worker, and its right to write for them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec.structs import replace

from driftward.records.pipeline import Offset
from driftward.store import rows
from driftward.store.database import Database
from driftward.store.offsets import lock_offsets
from driftward.store.state import new_revision
from driftward.worker.batches import Partition
from driftward.worker.shards import Shard


class Claims:
    """Made anew for each assignment, with an epoch that fences every earlier holder."""

    def __init__(self, assigned: Iterable[Partition] = ()) -> None:
        self.assigned = set(assigned)
        self._epoch = new_revision()
        self._claimed: set[Partition] = set()

    def claim(self, database: Database, partitions: set[Partition]) -> list[Offset]:
        """Each is taken from others only once, so that a worker that froze cannot take it back."""
        with database.write() as connection:
            stored = lock_offsets(connection, partitions)
            lost = {
                each for each in self._claimed & stored.keys() if stored[each].epoch != self._epoch
            }
            mine = {each: replace(stored[each], epoch=self._epoch) for each in stored.keys() - lost}
            rows.write(connection, mine.values())
        self._claimed |= mine.keys()
        self.assigned -= lost
        return list(mine.values())


def progress_of(shard: Shard, next_offset: int) -> Offset:
    read_again = shard.position < shard.stored.read_offset
    return replace(
        shard.stored,
        next_offset=next_offset,
        read_offset=max(shard.position, shard.stored.read_offset),
        end_offset=shard.end,
        frontier=shard.stored.frontier if read_again else shard.frontier,
        updated_at=datetime.now(UTC),
    )
