"""The Faust app: an agent for each input topic, which hands whole fetches to the pipeline."""

from collections.abc import AsyncIterable, Callable
from typing import Any

import faust

from driftward import limits
from driftward.config.deployment import Config
from driftward.kafka.connection import bootstrap_servers, sasl_password, tls_context
from driftward.kafka.topics import input_topics
from driftward.worker.batches import Batch
from driftward.worker.faust_adapter import App, BatchSchema


def build_app(config: Config) -> App:
    timeout = config.kafka.session_timeout
    return App(
        config.consumer_group,
        broker=[f"kafka://{server}" for server in bootstrap_servers(config)],
        broker_credentials=_credentials(config),
        broker_client_id="driftward",
        broker_session_timeout=timeout,
        broker_heartbeat_interval=min(timeout / 4, 1),
        broker_request_timeout=max(timeout, 40),
        broker_rebalance_timeout=30,
        consumer_auto_offset_reset="none",
        consumer_max_fetch_size=limits.MESSAGE_BYTES // 4,  # A larger message still comes, alone.
        consumer_metadata_max_age_ms=5_000,  # so that added partitions are soon taken up
        stream_buffer_maxsize=256,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        table_standby_replicas=0,  # Round-robin: nothing of ours is co-partitioned.
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )


def add_agents(app: App, config: Config, take: Callable[[Batch], None]) -> None:
    async def hand_over(batches: AsyncIterable[Any]) -> None:
        async for batch in batches:
            take(batch)

    for name in input_topics(config):
        app.agent(app.topic(name, schema=BatchSchema(), acks=False), name=name)(hand_over)


def _credentials(config: Config) -> Any:
    settings, context = config.kafka, tls_context(config.kafka)
    if settings.sasl:
        # Given to the app instead of here, the context would be ignored, and the link plaintext.
        return faust.SASLCredentials(
            username=settings.username,
            password=sasl_password(),
            mechanism=settings.sasl,
            ssl_context=context,
        )
    return context and faust.SSLCredentials(context)
