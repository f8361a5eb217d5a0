from datetime import UTC, datetime, timedelta

import pytest

from driftward.config.wearable import WearableSettings
from driftward.events.decoding import Decoder
from driftward.records.pipeline import Offset
from driftward.store import rows
from driftward.worker import parking
from driftward.worker.shards import EventShard, Stray


@pytest.mark.parametrize(("seconds_parked", "released"), [(5, set()), (60, {"sound", "stuck"})])
def test_a_producer_with_old_stamps_holds_others_back_only_for_a_while(
    sqlite, seconds_parked, released
):
    now = datetime.now(UTC)
    offset = Offset("topic", 0, 0, 0, 0, 0, frontier=2_000, topic_id=None, updated_at=now)
    shard = EventShard(offset, "wearable", Decoder(WearableSettings()))
    shard.strays |= {"sound": [Stray(1_000, 0, b"{}")], "stuck": [Stray(0, 1, b"{}")]}
    sound, stuck = (parking.park(shard, source_id, home=0) for source_id in shard.strays)
    sound.parked_at -= timedelta(seconds=seconds_parked)
    stuck.parked_at += timedelta(minutes=1)  # It is still landing, however slowly this test runs.

    with sqlite.write() as connection:
        rows.write(connection, [offset, sound, stuck])

        assert parking.releasable(connection, shard).keys() == released
