"""Makes aiokafka hand over Kafka's record batches whole, through its private names.

Left alone it makes thousands of records at once, which have left the CPU's cache when they are
routed. A whole batch makes each record only as it is asked for.
"""

from collections.abc import Iterator
from typing import Any

from aiokafka.consumer.fetcher import FetchResult, PartitionRecords
from aiokafka.errors import CorruptRecordException

from driftward.worker.batches import KafkaRecord

_RECORDS_AT_ONCE = 10_000  # for each partition; a compressed fetch may hold far more


def fetch_whole_batches() -> None:
    """From now on a fetch gives, in place of each partition's records, iterators over them."""
    PartitionRecords._unpack_records = _committed_batches
    FetchResult.getall = _next_batches


def _next_batches(result: Any, _most_records: object) -> list[Iterator[KafkaRecord]]:
    if not result.check_assignment(result._topic_partition) or not result.has_more():
        return []
    fetch, batches = result._partition_records, []
    enough = fetch.next_fetch_offset + _RECORDS_AT_ONCE
    for batch in fetch._records_iterator:
        batches.append(iter(batch))  # That decompresses it, so a fault stops the consumer.
        if fetch.next_fetch_offset >= enough:
            break
    result._update_position()
    if fetch.next_fetch_offset < enough:
        result._partition_records = None
    return batches


def _committed_batches(fetch: Any) -> Iterator[Any]:
    """The first may begin before the offset that was asked for."""
    while (batch := fetch._records.next_batch()) is not None:
        if not batch.validate_crc():
            raise CorruptRecordException(f"A batch of {fetch._tp} fails its checksum")
        fetch.next_fetch_offset = batch.next_offset
        if not batch.is_transactional or _holds_committed_records(fetch, batch):
            yield batch


def _holds_committed_records(fetch: Any, batch: Any) -> bool:
    """The broker says where each aborted transaction starts. Its producer's next marker ends it."""
    fetch._consume_aborted_up_to(batch.base_offset)
    if batch.is_control_batch:
        fetch._aborted_producers.discard(batch.producer_id)
        return False
    return batch.producer_id not in fetch._aborted_producers
