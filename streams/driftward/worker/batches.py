"""What the consumer hands over."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from driftward.store.offsets import Partition as Partition


class KafkaRecord(Protocol):
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int | None: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


class Batch(NamedTuple):
    """All of a partition's committed records from offset `start` up to `end`; perhaps none."""

    partition: Partition
    start: int
    end: int
    records: Iterable[KafkaRecord]  # to be read once; some from before `start` may come first
    topic_end: int | None  # the partition's own end, as the broker last gave it
