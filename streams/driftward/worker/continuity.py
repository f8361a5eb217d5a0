"""Whether Kafka still holds what the stored offsets point to."""

from collections.abc import Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from driftward.config.deployment import Config
from driftward.errors import StateError
from driftward.kafka.topics import PartitionFacts
from driftward.records.pipeline import Offset, Owner
from driftward.store import rows
from driftward.store.offsets import by_partition
from driftward.store.schema import table
from driftward.store.state import new_revision

_WAY_FORWARD = (
    "To accept that and go on from the oldest message there is, keeping all results, stop every "
    "worker and run `driftward init --skip-lost`."
)


def stored_offsets(connection: sa.Connection) -> dict[tuple[str, int], Offset]:
    """Read these before asking the broker, so that they cannot be ahead of its answer."""
    return by_partition(rows.fetch(connection, Offset))


def check(stored: dict[tuple[str, int], Offset], partitions: Sequence[PartitionFacts]) -> None:
    for facts in partitions:
        offset = stored.get(facts[:2])
        if offset and _is_another_topic(offset, facts):
            raise StateError(
                f"Topic {facts.topic} was recreated or truncated, or this is another cluster: "
                f"the stored offsets do not belong to it. {_WAY_FORWARD}"
            )
        if offset and offset.next_offset < facts.first_offset:
            lost = facts.first_offset - offset.next_offset
            raise StateError(
                f"Kafka's retention deleted {lost:,} messages of "
                f"{facts.topic}[{facts.partition}] before they were stored. {_WAY_FORWARD}"
            )


def add_new_partitions(connection: sa.Connection, partitions: Sequence[PartitionFacts]) -> None:
    rows.write(connection, map(_from_its_start, sorted(partitions)), replace=False)


def skip_lost(
    connection: sa.Connection, config: Config, partitions: Sequence[PartitionFacts]
) -> int:
    """Move each offset that points to nothing to the oldest message. Says how many moved."""
    stored = stored_offsets(connection)
    known = [(stored[facts[:2]], facts) for facts in partitions if facts[:2] in stored]
    recreated = {facts.topic for offset, facts in known if _is_another_topic(offset, facts)}
    moved = [_from_its_start(facts) for facts in partitions if facts.topic in recreated]
    for topic in recreated:
        rows.delete(connection, Offset, topic=topic)
    for monitor in config.monitors:
        if config.topic_of(monitor) in recreated:  # Its sources may now come on any partition.
            owners = sa.update(table(Owner)).filter_by(monitor=monitor)
            connection.execute(
                owners.values(partition=None, next_offset=0, revision=new_revision())
            )
    for offset, facts in known:
        if facts.topic not in recreated and offset.next_offset < facts.first_offset:
            offset.next_offset = facts.first_offset
            moved.append(offset)
    rows.write(connection, moved)
    return len(moved)


def _is_another_topic(offset: Offset, facts: PartitionFacts) -> bool:
    has_new_id = offset.topic_id and facts.topic_id and offset.topic_id != facts.topic_id
    return bool(has_new_id) or offset.read_offset > facts.end_offset


def _from_its_start(facts: PartitionFacts) -> Offset:
    return Offset(
        topic=facts.topic,
        partition=facts.partition,
        epoch=0,
        next_offset=facts.first_offset,
        read_offset=facts.first_offset,
        end_offset=facts.end_offset,
        frontier=0,
        topic_id=facts.topic_id,
        updated_at=datetime.now(UTC),
    )
