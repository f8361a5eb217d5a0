"""Partitions: who may write for each, and how far it has been read."""

from collections.abc import Collection, Iterable, Mapping

import sqlalchemy as sa

from driftward.errors import FencedError
from driftward.records.pipeline import Offset
from driftward.store import rows
from driftward.store.schema import table

Partition = tuple[str, int]  # a topic, and a number


def lock_offsets(
    connection: sa.Connection, wanted: Collection[Partition]
) -> dict[Partition, Offset]:
    columns = table(Offset).c.topic, table(Offset).c.partition
    query = rows.select(Offset).where(rows.among(connection, columns, [*map(tuple, wanted)]))
    return by_partition(rows.fetch(connection, Offset, query.order_by(*columns).with_for_update()))


def by_partition(offsets: Iterable[Offset]) -> dict[Partition, Offset]:
    return {(offset.topic, offset.partition): offset for offset in offsets}


def advance(connection: sa.Connection, offsets: Mapping[Partition, Offset]) -> None:
    """Write these, unless another worker has claimed any of them since."""
    stored = lock_offsets(connection, offsets)
    for partition, offset in offsets.items():
        if partition not in stored or stored[partition].epoch != offset.epoch:
            raise FencedError(f"Another worker has claimed {offset.topic}[{offset.partition}].")
    rows.write(connection, offsets.values())
