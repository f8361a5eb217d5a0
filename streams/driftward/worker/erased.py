"""Turning away an erased person's messages. Their rejects say where each was, and no more."""

from driftward.events.refusals import Reason
from driftward.store.barring import DETAIL, Bar
from driftward.worker.shards import EventShard, Rejected


def turn_away(shard: EventShard, source_id: str) -> None:
    """Reject all that has been read of this source and not yet stored."""
    offsets = [stray.offset for stray in shard.strays.pop(source_id, ())]
    if inbox := shard.inboxes.get(source_id.encode()):
        offsets += inbox.offsets
        shard.finish(inbox, shard.position)
    shard.rejected += (
        Rejected(shard.partition, offset, None, None, Reason.ERASED, DETAIL) for offset in offsets
    )


def censored(rejected: Rejected, bar: Bar) -> Rejected:
    """A message may hold an erased person and be rejected for some other fault."""
    if rejected.reason is Reason.ERASED:
        return rejected._replace(key=None, payload=None)
    if bar.is_named_in(rejected.key, rejected.payload):
        detail = "withheld, since it may hold an erased id: read it at its offset"
        return rejected._replace(key=None, payload=None, detail=detail)
    return rejected
