"""Messages on their way to their source's partition, put back in the order they were sent.

A producer without keys scatters one source over all partitions, and these are not read in step:
taken as they come, days of one would pass before the first minute of another. So such messages
are parked in the database, with the offsets that they were read at, and released only when every
partition has been read past the moment that they were sent.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from driftward.packing import pack, unpack
from driftward.records.pipeline import Offset, Parked
from driftward.store import rows
from driftward.store.schema import table
from driftward.worker.shards import GRACE_MS, EventShard, Stray

_ROWS_PER_RELEASE = 5_000
_LONGEST_LANDING = timedelta(seconds=30)


class Release(NamedTuple):
    """One source's messages that are ready, and what becomes of the rows that they were in."""

    messages: list[tuple[Stray, int]]  # each with the partition that it came from
    emptied: list[Parked]
    remaining: list[Parked]


def park(shard: EventShard, source_id: str, home: int) -> Parked:
    strays = shard.strays[source_id]
    origin = shard.partition[1], max(stray.offset for stray in strays)
    first_sent = min(stray.sent for stray in strays)
    now = datetime.now(UTC)
    return Parked(shard.monitor, source_id, *origin, home, first_sent, now, pack(strays))


def homes_with_parked(connection: sa.Connection) -> set[tuple[str, int]]:
    parked = table(Parked).c
    return set(map(tuple, connection.execute(sa.select(parked.monitor, parked.home).distinct())))


def releasable(connection: sa.Connection, shard: EventShard) -> dict[str, Release]:
    topic, home = shard.partition
    parked, offsets = table(Parked).c, table(Offset).c
    # Read first: whatever was parked behind this frontier is then sure to be seen below.
    frontier = connection.scalar(sa.select(sa.func.min(offsets.frontier)).filter_by(topic=topic))
    frontier = frontier or 0
    if (landed := _landed(connection, shard.monitor)) is not None:
        frontier = min(frontier, landed)
    query = rows.select(Parked, monitor=shard.monitor, home=home)
    waiting = sa.select(parked.first_sent).filter_by(monitor=shard.monitor, home=home)
    last = connection.scalar(waiting.order_by("first_sent").offset(_ROWS_PER_RELEASE).limit(1))
    frontier = frontier if last is None else min(frontier, last)

    releases: dict[str, Release] = defaultdict(lambda: Release([], [], []))
    for row in rows.fetch(connection, Parked, query.where(parked.first_sent <= frontier)):
        release, strays = releases[row.source_id], unpack(row.data, list[Stray])
        release.messages.extend((s, row.from_partition) for s in strays if s.sent <= frontier)
        if later := [stray for stray in strays if stray.sent > frontier]:
            row.first_sent, row.data = min(stray.sent for stray in later), pack(later)
        (release.remaining if later else release.emptied).append(row)
    for release in releases.values():
        release.messages.sort(key=lambda each: (each[0].sent, each[1], each[0].offset))
    return releases


def _landed(connection: sa.Connection, monitor: str) -> int | None:
    """While a producer works off a backlog, what it sent after this moment is still landing."""
    parked, now = table(Parked).c, datetime.now(UTC)
    lately = parked.parked_at > now - timedelta(milliseconds=GRACE_MS)
    landing, overdue = connection.execute(
        sa.select(
            sa.func.min(parked.first_sent).filter(lately),
            sa.func.max(parked.first_sent).filter(parked.parked_at < now - _LONGEST_LANDING),
        ).where(parked.monitor == monitor)
    ).one()
    # One producer whose stamps are always old must not hold the others back for ever.
    return None if landing is None else max(landing - 1, overdue or landing - 1)


def unreleased(
    connection: sa.Connection, shard: EventShard, releases: Mapping[str, Release]
) -> set[str]:
    """The sources that will still have parked messages after these releases."""
    source = table(Parked).c.source_id
    query = sa.select(source, sa.func.count()).group_by(source)
    counts = connection.execute(query.filter_by(monitor=shard.monitor, home=shard.partition[1]))
    emptied = {source_id: len(release.emptied) for source_id, release in releases.items()}
    return {source_id for source_id, count in counts if count > emptied.get(source_id, 0)}


def store_releases(connection: sa.Connection, releases: list[Release]) -> None:
    emptied = [row for release in releases for row in release.emptied]
    keys = [(row.monitor, row.source_id, row.from_partition, row.last_offset) for row in emptied]
    rows.delete_keys(connection, Parked, keys)
    rows.write(connection, (row for release in releases for row in release.remaining))
