from datetime import UTC, datetime

import msgspec
from kafka.cluster import ClusterMetadata
from kafka.consumer.subscription_state import SubscriptionState

from driftward.client import AlarmEvent, subscribe
from tests.support.workers import Deployment

ALARM = AlarmEvent("a", 1, "raised", "m", "w", "input_drift", "info", datetime.now(UTC), "", {}, {})


def test_a_group_forms_only_once_its_partitions_are_known(broker, tmp_path, monkeypatch):
    """One that is given none at first may never ask again."""
    refresh, assign = ClusterMetadata.refresh_metadata, SubscriptionState.assign_from_subscribed
    sizes = []

    async def refresh_slowly(cluster, *args):
        if cluster._topics:  # Joining takes far less.
            await cluster._manager._net.sleep(0.5)
        await refresh(cluster, *args)

    def note(subscription, partitions):
        sizes.append(len(partitions))
        assign(subscription, partitions)

    monkeypatch.setattr(ClusterMetadata, "refresh_metadata", refresh_slowly)
    monkeypatch.setattr(SubscriptionState, "assign_from_subscribed", note)
    with Deployment(broker, "", tmp_path, kafka={"partitions": 1}) as deployment:
        deployment.send([(b"w", msgspec.json.encode(ALARM))], to="alarms")
        config, group = deployment.config_file, deployment.prefix

        assert list(subscribe(broker, config=config, group=group, idle_seconds=0)) == [ALARM]

    assert sizes[0] == 1
