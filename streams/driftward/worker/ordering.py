"""Keeping a source's keyed messages and its parked ones from making each other too late."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import sqlalchemy as sa

from driftward.engine import Engine
from driftward.records.pipeline import Offset
from driftward.worker import parking
from driftward.worker.batches import Partition
from driftward.worker.delivery import Errand
from driftward.worker.scheduling import Due
from driftward.worker.shards import EventShard

_SECONDS_TO_WAIT_FOR_STRAYS = 15


class ParkedFor(NamedTuple):
    """What is parked for the sources of one shard."""

    releases: dict[str, parking.Release]
    unreleased: set[str]  # the sources that have more


def find_parked(
    connection: sa.Connection, shards: Iterable[EventShard]
) -> dict[EventShard, ParkedFor]:
    homes, found = parking.homes_with_parked(connection), {}
    for shard in shards:
        if (shard.monitor, shard.partition[1]) in homes:
            releases = parking.releasable(connection, shard)
            more = parking.unreleased(connection, shard, releases) if shard.inboxes else set()
            found[shard] = ParkedFor(releases, more)
    return found


def with_releases(due: Iterable[Due], parked: Mapping[EventShard, ParkedFor]) -> Iterator[Errand]:
    """Due inboxes and released messages in turn. A source that has both takes both at once."""
    released = (
        Errand(shard, source_id, shard.inboxes.get(source_id.encode()), release)
        for shard, (releases, _) in parked.items()
        for source_id, release in releases.items()
    )
    others = (
        Errand(shard, inbox.source_id, inbox)
        for shard, inbox in due
        if shard not in parked or inbox.source_id not in parked[shard].releases
    )
    return filter(None, chain.from_iterable(zip_longest(others, released)))


def without_overtaking(
    errands: Iterable[Errand],
    parked: Mapping[EventShard, ParkedFor],
    shards: Sequence[EventShard],
    stored: Mapping[Partition, Offset],
    engines: Mapping[str, Engine],
    now: float,
) -> Iterator[Errand]:
    """An inbox waits a while for the messages that its source sent to other partitions."""
    frontiers: dict[str, int] = {}
    for (topic, _), offset in stored.items():
        frontiers[topic] = min(offset.frontier, frontiers.get(topic, offset.frontier))
    elsewhere = {(shard.monitor, source) for shard in shards for source in shard.strays}
    elsewhere |= {(shard.monitor, each) for shard in parked for each in parked[shard].unreleased}
    for errand in errands:
        shard, source_id, inbox = errand.shard, errand.source_id, errand.inbox
        if inbox and now - inbox.since < _SECONDS_TO_WAIT_FOR_STRAYS:
            is_new = source_id not in engines[shard.monitor]
            may_have_strays = is_new and frontiers[shard.partition[0]] < inbox.sent
            if may_have_strays or (shard.monitor, source_id) in elsewhere:
                continue
        yield errand
