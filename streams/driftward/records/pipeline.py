"""The pipeline's own bookkeeping."""

from datetime import datetime
from typing import Annotated, Any

from driftward.records.base import Kind, MonitorName, Record, SourceId, doc

Topic = Annotated[str, doc("The Kafka topic")]
Partition = Annotated[int, doc("Its partition")]


class MonitorRow(Record):
    """Each monitor, with the settings that it last ran with."""

    table = "monitors"
    key = ("monitor",)

    monitor: MonitorName
    kind: Annotated[Kind, doc("wearable or scan")]
    settings: Annotated[dict[str, Any], doc("Its part of the configuration, with the defaults")]


class Reject(Record):
    """A message that was not used. Its payload is on the rejects topic, and never here."""

    table = "rejects"
    key = ("topic", "partition", "kafka_offset", "reason")
    indexes = (("rejected_at",),)

    topic: Topic
    partition: Partition
    kafka_offset: Annotated[int, doc("The message's offset")]
    reason: Annotated[str, doc("The kind of fault")]
    detail: Annotated[str, doc("The fault itself")]
    rejected_at: Annotated[datetime, doc("Arrival time")]


class Offset(Record):
    """How far each partition has been read. Kafka's own committed offsets only mirror this."""

    table = "offsets"
    key = ("topic", "partition")

    topic: Topic
    partition: Partition
    epoch: Annotated[int, doc("Drawn anew by each claim; a worker with another cannot write")]
    next_offset: Annotated[int, doc("Every message before this one is done with")]
    read_offset: Annotated[int, doc("Every message before this one was read and routed")]
    end_offset: Annotated[int, doc("The partition's end, when last seen")]
    frontier: Annotated[int, doc("All that was sent up to then has been read, in epoch ms")]
    topic_id: Annotated[str | None, doc("Kafka's id for the topic, to notice a new one")]
    updated_at: Annotated[datetime, doc("When its worker last wrote")]


class Owner(Record):
    """The partition that each source belongs to, and how far its stored state has come."""

    table = "owners"
    key = ("monitor", "source_id")

    monitor: MonitorName
    source_id: SourceId
    partition: Annotated[int | None, doc("NULL for a source that only files have fed")]
    next_offset: Annotated[int, doc("Its state holds its messages before this offset")]
    revision: Annotated[int, doc("Drawn anew by each change of its state")]
    arrived_at: Annotated[datetime | None, doc("When its latest message was read")]


class StatePart(Record):
    """One part of a source's windows and monitors: Zstandard over MessagePack."""

    table = "source_state"
    key = ("monitor", "source_id", "part")

    monitor: MonitorName
    source_id: SourceId
    part: Annotated[str, doc("The part's name")]
    data: Annotated[bytes, doc("Its content")]


class Parked(Record):
    """Messages that came without their source's key or on another partition, on their way home."""

    table = "parked"
    key = ("monitor", "source_id", "from_partition", "last_offset")
    indexes = (("monitor", "home"),)

    monitor: MonitorName
    source_id: SourceId
    from_partition: Annotated[int, doc("Where they arrived")]
    last_offset: Annotated[int, doc("The offset of the last of them there")]
    home: Annotated[int, doc("The source's own partition")]
    first_sent: Annotated[int, doc("When the earliest was sent, in epoch ms")]
    parked_at: Annotated[datetime, doc("Arrival time")]
    data: Annotated[bytes, doc("The messages")]


class Outgoing(Record):
    """An alarm message that has yet to reach the alarm topic."""

    table = "outbox"
    key = ("alarm_id", "sequence")

    alarm_id: Annotated[str, doc("The alarm")]
    sequence: Annotated[int, doc("The message's number")]
    monitor: MonitorName
    source_id: SourceId
    time: Annotated[datetime, doc("Its event time")]
    queued_at: Annotated[datetime, doc("When it was written")]
    message: Annotated[str, doc("Its JSON")]
