"""Which partition a source belongs to: that of its first keyed message, or else Kafka's choice."""

from itertools import filterfalse

from aiokafka.partitioner import murmur2

from driftward.worker.erased import turn_away
from driftward.worker.shards import EventShard
from driftward.worker.station import Station


def settle_homes(shard: EventShard, station: Station, partitions: int) -> None:
    """Afterwards every source with waiting messages has a home, and every inbox is in its own."""
    station.forget_erased()
    here, home_of = shard.partition[1], station.homes.get
    unknown = (each for each in shard.strays if each not in station.homes)
    proposals = {each: (murmur2(each.encode()) & 0x7FFFFFFF) % partitions for each in unknown}
    unsettled = [each for each in shard.inboxes.values() if home_of(each.source_id) != here]
    proposals |= {each.source_id: here for each in unsettled}
    station.settle_homes(proposals)
    for source_id in filterfalse(station.homes.__contains__, proposals):
        turn_away(shard, source_id)
    for inbox in unsettled:
        if station.homes.get(inbox.source_id, here) != here:
            shard.send_away(inbox)
